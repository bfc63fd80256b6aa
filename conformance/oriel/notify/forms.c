#include "rules.h"

routine_t form_routine(int form)
{
    return form % 4 + (form & 4 ? RPUT : PUT);
}

#define ORIGIN call->origin, call->count, call->type
#define RESULT call->result, call->result_count, call->result_type
#define TARGET call->rank, call->disp, call->target_count, call->target_type
#define EITHER(name, ...) (is_large ? name##_c(__VA_ARGS__) : name(__VA_ARGS__))

static int call_form(int form, const operation_t *call, int counter, MPI_Request *request)
{
    bool is_large = form >= FORMS / 2;
    MPI_Win win = call->win;
    switch (form_routine(form)) {
    case PUT:
        return EITHER(MPIX_Put_notify, ORIGIN, TARGET, counter, win);
    case GET:
        return EITHER(MPIX_Get_notify, RESULT, TARGET, counter, win);
    case ACCUMULATE:
        return EITHER(MPIX_Accumulate_notify, ORIGIN, TARGET, call->op, counter, win);
    case GET_ACCUMULATE:
        return EITHER(MPIX_Get_accumulate_notify, ORIGIN, RESULT, TARGET, call->op, counter, win);
    case RPUT:
        return EITHER(MPIX_Rput_notify, ORIGIN, TARGET, counter, win, request);
    case RGET:
        return EITHER(MPIX_Rget_notify, RESULT, TARGET, counter, win, request);
    case RACCUMULATE:
        return EITHER(MPIX_Raccumulate_notify, ORIGIN, TARGET, call->op, counter, win, request);
    default:
        return EITHER(MPIX_Rget_accumulate_notify, ORIGIN, RESULT, TARGET, call->op, counter, win,
                      request);
    }
}

int form_start(int form, const operation_t *call, int counter)
{
    MPI_Request request = MPI_REQUEST_NULL;
    check_case("notified %s%s of %d, counter %d", routine_name(form_routine(form)),
               form >= FORMS / 2 ? "_c" : "", call->count, counter);
    int code = call_form(form, call, counter, &request);
    if (code == MPI_SUCCESS)
        code = await(&request);
    else
        CHECK(request == MPI_REQUEST_NULL);
    return code;
}

int put_cell_notify(const window_t *w, const int64_t *value, int rank, MPI_Aint cell, int counter)
{
    return MPIX_Put_notify(value, 1, MPI_INT64_T, rank, cell_at(w, rank, cell), 1, MPI_INT64_T,
                           counter, w->win);
}

MPI_Count value_of(const window_t *w, int counter)
{
    MPI_Count value = -1;
    CHECK_OK(MPIX_Win_get_notify_value(w->win, counter, &value));
    return value;
}

MPI_Count await_value(const window_t *w, int counter, MPI_Count least)
{
    MPI_Count value = -1;
    while (MPIX_Win_get_notify_value(w->win, counter, &value) == MPI_SUCCESS && value < least) {
    }
    return value;
}

void begin(const window_t *w, int counters)
{
    CHECK_OK(MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, counters));
    CHECK_OK(MPI_Win_lock_all(0, w->win));
}

void end(const window_t *w)
{
    CHECK_OK(MPI_Win_unlock_all(w->win));
    meet(w->comm);
}
