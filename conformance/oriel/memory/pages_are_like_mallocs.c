/* Beyond the standard: memory from MPI_Alloc_mem and MPI_Win_allocate is resident only once it is
 * touched, gets huge pages where malloc's does, and keeps its pages in a loop. */
#include "process.h"
#include "window.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static int64_t huge_kib(void)
{
    char line[256];
    int64_t total = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!CHECK(file != NULL))
        return 0;
    while (fgets(line, sizeof line, file) != NULL)
        if (strstr(line, "AnonHugePages:") == line || strstr(line, "ShmemPmdMapped:") == line)
            total += strtoll(strchr(line, ':') + 1, NULL, 10);
    fclose(file);
    return total;
}

/* Advises huge pages for all of a block, fills its start, and returns the KiB that came in them. */
static int64_t use_a_part(char *base, size_t size)
{
    int64_t resident = process_figure("VmRSS"), huge = huge_kib();
    madvise(base - (uintptr_t)base % getpagesize(), size, MADV_HUGEPAGE);
    memset(base, 1, size / 16);
    CHECK(process_figure("VmRSS") - resident < (int64_t)size / 8 / 1024);
    return huge_kib() - huge;
}

static void large_blocks_are_sparse_and_huge(void)
{
    enum { SIZE = 256 * MIB };
    char *usual = allocate(SIZE), *block, *window;
    MPI_Win win;
    int64_t resident = process_figure("VmRSS");
    MPI_Alloc_mem(SIZE, MPI_INFO_NULL, &block);
    MPI_Win_allocate(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window, &win);
    CHECK(process_figure("VmRSS") - resident < SIZE / 4 / 1024);
    int64_t by_malloc = use_a_part(usual, SIZE);
    int64_t by_block = use_a_part(block, SIZE), by_window = use_a_part(window, SIZE);
    /* A system call filter, or a ban on user namespaces, leaves shared memory without them. */
    if (geteuid() == 0 && process_figure("Seccomp") == 0) {
        CHECK(by_block >= by_malloc / 2);
        CHECK(by_window >= by_malloc / 2);
    }
    MPI_Win_free(&win);
    MPI_Free_mem(block);
    free(usual);
}

static int64_t faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

static void a_loop_keeps_its_pages_among_holes(void)
{
    enum { HOLES = 20000, HOLE = 4000, CYCLES = 100 };
    void **blocks = allocate(sizeof(void * [2 * HOLES])), *buffer;
    for (int i = 0; i < 2 * HOLES; i++)
        MPI_Alloc_mem(HOLE, MPI_INFO_NULL, &blocks[i]);
    for (int i = 0; i < 2 * HOLES; i += 2)
        MPI_Free_mem(blocks[i]);
    for (int size = 16 << 10; size <= 4 * MIB; size *= 16) {
        check_case("%d bytes", size);
        int64_t before = 0;
        for (int cycle = 0; cycle <= CYCLES; cycle++) {
            before = cycle == 1 ? faults() : before;
            MPI_Alloc_mem(size, MPI_INFO_NULL, &buffer);
            MPI_Free_mem(memset(buffer, 1, size));
        }
        CHECK(faults() - before < CYCLES);
    }
    for (int i = 1; i < 2 * HOLES; i += 2)
        MPI_Free_mem(blocks[i]);
    free(blocks);
}

static void rule(void)
{
    large_blocks_are_sparse_and_huge();
    a_loop_keeps_its_pages_among_holes();
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
