/* MPI-5.0 12.2.3, "Window That Allocates Shared Memory": with or without alloc_shared_noncontig,
 * a rank may load and store in another's part, and operations see the same memory. */
#include "window.h"

static void store_next_door(window_t *w)
{
    int unit;
    int64_t *theirs, sent = 200 + w->rank;
    MPI_Aint bytes;
    MPI_Win_shared_query(w->win, w->next, &bytes, &unit, &theirs);
    CHECK(bytes >= w->bytes);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    theirs[0] = 100 + w->rank;
    put_cell(w, &sent, w->next, 2);
    MPI_Win_flush(w->next, w->win);
    MPI_Win_sync(w->win);
    meet(w->comm);
    MPI_Win_sync(w->win);
    CHECK_EQ(w->cells[0], 100 + w->previous);
    CHECK_EQ(read_cell(w, w->next, 0), 100 + w->rank);
    CHECK_EQ(theirs[2], sent);
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    MPI_Info scattered = info_with("alloc_shared_noncontig", "true");
    on_window(WINDOW_SHARED, 3 * CELL, MPI_INFO_NULL, store_next_door);
    on_window(WINDOW_SHARED, 3 * CELL, scattered, store_next_door);
    MPI_Info_free(&scattered);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
