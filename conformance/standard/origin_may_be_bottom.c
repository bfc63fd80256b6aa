/* MPI-5.0 5.1.12, "Correct Use of Addresses": an origin or result buffer may be MPI_BOTTOM with a
 * datatype of absolute addresses. */
#include "window.h"

static MPI_Datatype type_at(const int64_t *first, const int64_t *second)
{
    MPI_Aint addresses[2];
    MPI_Datatype type;
    MPI_Get_address(first, &addresses[0]);
    MPI_Get_address(second, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    return type;
}

static void move_by_address(window_t *w)
{
    static int64_t sent[2] = {11, 22}, old[2];
    MPI_Datatype origin = type_at(&sent[1], &sent[0]), result = type_at(&old[1], &old[0]);
    MPI_Aint at = cell_at(w, w->next, 0);
    old[0] = old[1] = 0;
    epoch_open(w, w->next);
    MPI_Put(MPI_BOTTOM, 1, origin, w->next, at, 2, MPI_INT64_T, w->win);
    epoch_close(w, w->next);
    epoch_open(w, w->next);
    MPI_Get_accumulate(MPI_BOTTOM, 1, origin, MPI_BOTTOM, 1, result, w->next, at, 2, MPI_INT64_T,
                       MPI_SUM, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(old, sent, sizeof old);
    CHECK(w->cells[0] == 44 && w->cells[1] == 22);
    MPI_Type_free(&origin);
    MPI_Type_free(&result);
}

static void rule(void)
{
    on_every_window_and_epoch(2 * CELL, move_by_address);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
