/* MPI-5.0 12.3.4, "Accumulate Functions": MPI_ERR_OP is given for a null or user-defined
 * operation, for one that its type lacks, and for MPI_NO_OP where nothing is fetched. */
#include "operation.h"
#include "window.h"

#include <stdio.h>

static void never_called(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
    CHECK(!"a user's operation is never applied");
}

static void give_bad_ops(window_t *w)
{
    const struct {
        MPI_Op op;
        MPI_Datatype type;
    } pairs[] = {
        {MPI_OP_NULL, MPI_INT}, {MPI_BAND, MPI_DOUBLE},          {MPI_MAXLOC, MPI_INT},
        {MPI_SUM, MPI_2INT},    {MPI_MAX, MPI_C_DOUBLE_COMPLEX}, {MPI_SUM, MPI_C_BOOL},
    };
    int64_t result[4] = {0};
    operation_t call = operation_on_cell(w, w->next, 0, result);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    call.op = MPI_NO_OP;
    CHECK_CLASS(operation_start(ACCUMULATE, &call), MPI_ERR_OP);
    CHECK_CLASS(operation_start(RACCUMULATE, &call), MPI_ERR_OP);
    MPI_Op_create(never_called, 1, &call.op);
    check_refused(w, &call, MPI_ERR_OP, routine_has_op, "a user's operation");
    MPI_Op_free(&call.op);
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        char what[32];
        snprintf(what, sizeof what, "pair %d", i);
        call.op = pairs[i].op;
        call.type = call.result_type = call.target_type = pairs[i].type;
        check_refused(w, &call, MPI_ERR_OP, routine_has_op, what);
    }
    epoch_close(w, w->next);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(4 * CELL, give_bad_ops);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
