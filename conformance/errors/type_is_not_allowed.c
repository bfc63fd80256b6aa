/* MPI-5.0 12.3.4, "Accumulate Functions": MPI_ERR_TYPE is given for a null datatype, for an
 * accumulate whose elements differ, for a derived type in an atomic on one element, and for
 * compare-and-swap on floating point. */
#include "operation.h"
#include "window.h"

static bool takes_one_element(routine_t routine)
{
    return !routine_has_counts(routine);
}

static bool accumulates_many(routine_t routine)
{
    return routine_has_op(routine) && routine_has_counts(routine);
}

static void give_bad_types(window_t *w)
{
    const int lengths[] = {1, 1};
    const MPI_Aint offsets[] = {0, 4};
    const MPI_Datatype members[] = {MPI_INT, MPI_FLOAT};
    int64_t result[4] = {0};
    operation_t call = operation_on_cell(w, w->next, 0, result);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    call.target_type = MPI_DATATYPE_NULL;
    check_refused(w, &call, MPI_ERR_TYPE, NULL, "a null target type");
    call.target_type = MPI_DOUBLE;
    CHECK_CLASS(operation_start(COMPARE_AND_SWAP, &call), MPI_ERR_TYPE);
    check_refused(w, &call, MPI_ERR_TYPE, accumulates_many, "integers for doubles");
    call.type = call.result_type = MPI_DATATYPE_NULL;
    check_refused(w, &call, MPI_ERR_TYPE, routine_has_counts, "a null origin type");

    MPI_Type_create_struct(2, lengths, offsets, members, &call.type);
    MPI_Type_commit(&call.type);
    call.result_type = call.target_type = call.type;
    check_refused(w, &call, MPI_ERR_TYPE, accumulates_many, "a mixed struct");
    MPI_Type_free(&call.type);
    MPI_Type_contiguous(2, MPI_INT, &call.target_type);
    MPI_Type_commit(&call.target_type);
    check_refused(w, &call, MPI_ERR_TYPE, takes_one_element, "a derived type");
    MPI_Type_free(&call.target_type);
    epoch_close(w, w->next);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(4 * CELL, give_bad_types);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
