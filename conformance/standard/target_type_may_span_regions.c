/* MPI-5.0 12.2.4, "Window of Dynamically Attached Memory": a displacement is an address, so one
 * datatype may name bytes in several regions, with unattached memory between them. */
#include "window.h"

#include <stdlib.h>

static void put_into_two_regions(window_t *w)
{
    static int64_t far[2];
    const int64_t sent[] = {1, 2, 3, 4};
    int64_t got[4] = {0};
    MPI_Aint *addresses = allocate(w->size * sizeof *addresses);
    MPI_Datatype both;
    far[0] = far[1] = 0;
    MPI_Win_attach(w->win, far, sizeof far);
    gather_addresses(w->comm, far, addresses);
    const MPI_Aint places[] = {cell_at(w, w->next, 0), addresses[w->next]};
    MPI_Type_create_hindexed_block(2, 2, places, MPI_INT64_T, &both);
    MPI_Type_commit(&both);
    epoch_open(w, w->next);
    MPI_Put(sent, 4, MPI_INT64_T, w->next, 0, 1, both, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get_accumulate(sent, 4, MPI_INT64_T, got, 4, MPI_INT64_T, w->next, 0, 1, both, MPI_SUM,
                       w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(got, sent, sizeof got);
    CHECK(w->cells[0] == 2 && w->cells[1] == 4 && far[0] == 6 && far[1] == 8);
    MPI_Win_detach(w->win, far);
    MPI_Type_free(&both);
    free(addresses);
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_ALLOC_MEM, 2 * CELL, MPI_INFO_NULL, put_into_two_regions);
    on_window(WINDOW_DYNAMIC_MALLOC, 2 * CELL, MPI_INFO_NULL, put_into_two_regions);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
