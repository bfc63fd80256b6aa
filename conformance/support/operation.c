#include "operation.h"

operation_t operation_on_cell(const window_t *w, int rank, MPI_Aint cell, int64_t *result)
{
    static const int64_t values[] = {-1, -1, -1, -1}, zero = 0;
    return (operation_t){
        .origin = values,
        .compare = &zero,
        .result = result,
        .count = 1,
        .result_count = 1,
        .target_count = 1,
        .type = MPI_INT64_T,
        .result_type = MPI_INT64_T,
        .target_type = MPI_INT64_T,
        .rank = rank,
        .disp = cell_at(w, rank, cell),
        .op = MPI_SUM,
        .win = w->win,
    };
}

#define ORIGIN call->origin, call->count, call->type
#define RESULT call->result, call->result_count, call->result_type
#define TARGET call->rank, call->disp, call->target_count, call->target_type

int operation_call(routine_t routine, const operation_t *call, MPI_Request *request)
{
    switch (routine) {
    case PUT:
        return MPI_Put(ORIGIN, TARGET, call->win);
    case GET:
        return MPI_Get(RESULT, TARGET, call->win);
    case ACCUMULATE:
        return MPI_Accumulate(ORIGIN, TARGET, call->op, call->win);
    case GET_ACCUMULATE:
        return MPI_Get_accumulate(ORIGIN, RESULT, TARGET, call->op, call->win);
    case FETCH_AND_OP:
        return MPI_Fetch_and_op(call->origin, call->result, call->target_type, call->rank,
                                call->disp, call->op, call->win);
    case COMPARE_AND_SWAP:
        return MPI_Compare_and_swap(call->origin, call->compare, call->result, call->target_type,
                                    call->rank, call->disp, call->win);
    case RPUT:
        return MPI_Rput(ORIGIN, TARGET, call->win, request);
    case RGET:
        return MPI_Rget(RESULT, TARGET, call->win, request);
    case RACCUMULATE:
        return MPI_Raccumulate(ORIGIN, TARGET, call->op, call->win, request);
    default:
        return MPI_Rget_accumulate(ORIGIN, RESULT, TARGET, call->op, call->win, request);
    }
}

int operation_start(routine_t routine, const operation_t *call)
{
    MPI_Request request = MPI_REQUEST_NULL;
    check_case("%s", routine_name(routine));
    int code = operation_call(routine, call, &request);
    return code == MPI_SUCCESS ? await(&request) : code;
}

const char *routine_name(routine_t routine)
{
    static const char *const names[ROUTINES] = {"MPI_Put",          "MPI_Get",
                                                "MPI_Accumulate",   "MPI_Get_accumulate",
                                                "MPI_Fetch_and_op", "MPI_Compare_and_swap",
                                                "MPI_Rput",         "MPI_Rget",
                                                "MPI_Raccumulate",  "MPI_Rget_accumulate"};
    return names[routine];
}

routine_t routine_plain(routine_t routine)
{
    return routine >= RPUT ? routine - RPUT : routine;
}

bool routine_has_counts(routine_t routine)
{
    return routine_plain(routine) <= GET_ACCUMULATE;
}

bool routine_has_op(routine_t routine)
{
    return routine_plain(routine) >= ACCUMULATE && routine != COMPARE_AND_SWAP;
}

routine_t routines_in_epoch(const window_t *w)
{
    return epoch_is_passive(w) ? ROUTINES : RPUT;
}

void check_refused(const window_t *w, const operation_t *call, int class,
                   bool (*applies)(routine_t), const char *what)
{
    for (routine_t routine = 0; routine < routines_in_epoch(w); routine++) {
        if (applies != NULL && !applies(routine))
            continue;
        int code = operation_start(routine, call);
        check_case("%s with %s; wanted class %d", routine_name(routine), what, class);
        CHECK_CLASS(code, class);
    }
}
