/* MPI-5.0 12.2.6, "Window Attributes": a window reports its base, size, unit, flavor and model. */
#include "window.h"

#include <stdlib.h>

static void *attribute(MPI_Win win, int key)
{
    void *value = NULL;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    if (!CHECK(found))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return value;
}

static void check_and_free(MPI_Win win, void *base, MPI_Aint size, int unit, int flavor)
{
    int model = *(int *)attribute(win, MPI_WIN_MODEL);
    CHECK(attribute(win, MPI_WIN_BASE) == base);
    CHECK_EQ(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), size);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_DISP_UNIT), unit);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), flavor);
    CHECK(model == MPI_WIN_UNIFIED || model == MPI_WIN_SEPARATE);
    MPI_Win_free(&win);
}

static void rule(void)
{
    MPI_Aint size = 48 * (world_rank + 1);
    char *block = allocate(size + 4), *base;
    MPI_Win win;
    MPI_Win_create(block + 4, size, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_and_free(win, block + 4, size, 4, MPI_WIN_FLAVOR_CREATE);
    MPI_Win_allocate(size, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    check_and_free(win, base, size, 8, MPI_WIN_FLAVOR_ALLOCATE);
    MPI_Win_allocate_shared(size, 2, MPI_INFO_NULL, node_comm(), &base, &win);
    check_and_free(win, base, size, 2, MPI_WIN_FLAVOR_SHARED);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_and_free(win, MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC);
    free(block);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
