/* MPI-5.0 12.2.4, "Window of Dynamically Attached Memory": a rank attaches and detaches alone,
 * during others' epochs too. An address that is freed and attached again names the new memory. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 12 };

static void use_fresh_region(window_t *w, int round)
{
    int cells = round % 3 == 2 ? 300000 : 500 + round;
    bool from_mpi = round % 4 != 3;
    int64_t *region, *sent = allocate(cells * CELL);
    MPI_Aint *addresses = allocate(w->size * sizeof *addresses);
    if (from_mpi)
        MPI_Alloc_mem(cells * CELL, MPI_INFO_NULL, &region);
    else
        region = allocate(cells * CELL);
    memset(region, 0, cells * CELL);
    fill_pattern(sent, cells * CELL, round);
    MPI_Win_attach(w->win, region, cells * CELL);
    MPI_Win_sync(w->win);
    gather_addresses(w->comm, region, addresses);
    MPI_Put(sent, cells, MPI_INT64_T, w->next, addresses[w->next], cells, MPI_INT64_T, w->win);
    MPI_Win_flush(w->next, w->win);
    meet(w->comm);
    MPI_Win_sync(w->win);
    CHECK_BYTES(region, sent, cells * CELL);
    MPI_Win_detach(w->win, region);
    if (from_mpi)
        MPI_Free_mem(region);
    else
        free(region);
    free(addresses);
    free(sent);
}

static void replace_regions(window_t *w)
{
    static int64_t alone[8];
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < ROUNDS; round++) {
        check_case("round %d", round);
        if (w->rank == round % w->size) {
            MPI_Win_attach(w->win, alone, sizeof alone);
            MPI_Win_detach(w->win, alone);
        }
        use_fresh_region(w, round);
    }
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_MIXED, CELL, MPI_INFO_NULL, replace_regions);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
