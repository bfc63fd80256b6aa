/* MPI-5.0 11.2.4, "Allowing User Functions at MPI Finalization": a delete callback on
 * MPI_COMM_SELF may use and free a window, and make new ones. */
#include "window.h"

#include <stdlib.h>

static MPI_Win old_window;
static int64_t *old_cell;
static bool called;

static int on_finalize(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    int next = (world_rank + 1) % world_size;
    int64_t got = -1;
    MPI_Request request;
    MPI_Win_lock_all(0, old_window);
    MPI_Rget(&got, 1, MPI_INT64_T, next, 0, 1, MPI_INT64_T, old_window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(old_window);
    CHECK_EQ(got, 90 + next);
    CHECK_OK(MPI_Win_free(&old_window));
    free(old_cell);
    on_main_windows(2 * CELL, check_untouched_and_usable);
    called = true;
    return MPI_SUCCESS;
}

static void rule(void)
{
    int key;
    /* Set before any window exists, so that it runs after callbacks that the stack sets itself. */
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    CHECK_OK(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
    old_cell = allocate(2 * CELL);
    *old_cell = 90 + world_rank;
    MPI_Win_create(old_cell, 2 * CELL, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &old_window);
}

int main(int argc, char **argv)
{
    int status = check_run(argc, argv, rule);
    return called ? status : EXIT_FAILURE;
}
