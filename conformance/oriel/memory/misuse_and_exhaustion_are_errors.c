/* MPI-5.0 9.2, "Memory Allocation": MPI_Alloc_mem may fail with MPI_ERR_NO_MEM, and MPI_Free_mem
 * with MPI_ERR_BASE. Neither ends the process, or harms memory that is in use. */
#include "process.h"
#include "window.h"

#include <stdlib.h>
#include <sys/resource.h>

static void free_its_memory(window_t *w)
{
    if (w->rank == 0 || w->kind != WINDOW_SHARED)
        CHECK_CLASS(MPI_Free_mem(w->base), MPI_ERR_BASE);
    check_untouched_and_usable(w);
}

static void exhaust(MPI_Aint size)
{
    enum { ROOM = 24 << 20, MOST = 1 << 20 };
    void **blocks = allocate(sizeof(void *[MOST]));
    int count = 0, code = MPI_SUCCESS;
    struct rlimit usual;
    check_case("blocks of %ld bytes", (long)size);
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){process_figure("VmSize") * 1024 + ROOM, usual.rlim_max});
    while (count < MOST && (code = MPI_Alloc_mem(size, MPI_INFO_NULL, &blocks[count])) == 0)
        count++;
    setrlimit(RLIMIT_AS, &usual);
    CHECK_CLASS(code, MPI_ERR_NO_MEM);
    CHECK(count * size > ROOM / 8);
    while (count > 0)
        CHECK_OK(MPI_Free_mem(blocks[--count]));
    free(blocks);
}

static void rule(void)
{
    return_errors();
    on_window(WINDOW_ALLOCATE, 4096, MPI_INFO_NULL, free_its_memory);
    on_window(WINDOW_SHARED, 4096, MPI_INFO_NULL, free_its_memory);
    if (world_rank == 0) {
        exhaust(64);
        exhaust(3 << 20);
    }
    meet(MPI_COMM_WORLD);
    on_window(WINDOW_CREATE_ALLOC_MEM, 4096, MPI_INFO_NULL, check_untouched_and_usable);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
