/* Windows work when the ranks of a node cannot share an address table in /dev/shm.
 *
 *   separate_shm refused     the last rank cannot open it
 *   separate_shm split       each rank has a /dev/shm of its own, as in a container */
#include "long_window.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static int rank, size, attempts;
static bool is_split;

static bool is_table(const char *name)
{
    return strstr(name, "oriel-addresses") != NULL;
}

/* The program exports this, so the device gets it first. A file that has no name is not shared. */
int shm_open(const char *name, int flags, mode_t mode)
{
    int (*real)(const char *, int, mode_t);
    *(void **)&real = dlsym(RTLD_NEXT, "shm_open");
    attempts += is_table(name);
    if (is_table(name) && is_split)
        return memfd_create("table", MFD_CLOEXEC);
    if (is_table(name) && rank == size - 1) {
        errno = EROFS;
        return -1;
    }
    return real(name, flags, mode);
}

int main(int argc, char **argv)
{
    long *cell;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    REQUIRE(argc == 2);
    is_split = strcmp(argv[1], "split") == 0;
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, 1 + rank, &cell);
    REQUIRE(attempts == 1);
    require_working(win, MPI_COMM_WORLD);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
