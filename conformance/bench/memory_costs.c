/* A benchmark, for one rank: what MPI_Alloc_mem and malloc cost in a loop of allocate, fill and
 * free, and in random reads. Times are the thread's CPU time, in nanoseconds. */
#include "timing.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20, HOLES = 100000 };

static char *get(bool by_mpi, size_t size)
{
    static char *base;
    if (by_mpi)
        MPI_Alloc_mem((MPI_Aint)size, MPI_INFO_NULL, &base);
    else
        base = malloc(size);
    return base;
}

static void put_back(bool by_mpi, char *base)
{
    __asm__ volatile("" : : "r"(base) : "memory");
    if (by_mpi)
        MPI_Free_mem(base);
    else
        free(base);
}

static double loop(bool by_mpi, size_t size)
{
    double seconds[BATCHES];
    size_t cycles = 1 + (size_t)32 * MIB / (size + 2000);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (size_t i = 0; i < cycles; i++)
            put_back(by_mpi, memset(get(by_mpi, size), 1, size));
        seconds[batch] = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / (double)cycles;
    }
    return 1e9 * median(seconds);
}

/* Each read's address depends on the last one's value. */
static double random_read(bool by_mpi)
{
    enum { SIZE = 512 * MIB, READS = 200000 };
    double seconds[BATCHES];
    char *base = get(by_mpi, SIZE);
    uint64_t state = 1;
    madvise(base - (uintptr_t)base % getpagesize(), SIZE, MADV_HUGEPAGE);
    memset(base, 1, SIZE);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < READS; i++)
            state = state * UINT64_C(6364136223846793005) +
                    ((volatile char *)base)[(state >> 32) % SIZE];
        seconds[batch] = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / READS;
    }
    put_back(by_mpi, base);
    return 1e9 * median(seconds);
}

int main(int argc, char **argv)
{
    static char *blocks[2 * HOLES];
    const size_t sizes[] = {64, 4096, 16 << 10, 64 << 10, MIB, 16 * MIB, 96 * MIB, 256 * MIB};
    MPI_Init(&argc, &argv);
    printf("%-32s %14s %14s\n", "", "MPI_Alloc_mem", "malloc");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        printf("loop of %-24zu %14.0f %14.0f\n", sizes[i], loop(true, sizes[i]),
               loop(false, sizes[i]));
    for (int i = 0; i < 2 * HOLES; i++)
        blocks[i] = get(true, 1024);
    for (int i = 0; i < 2 * HOLES; i += 2)
        put_back(true, blocks[i]);
    printf("%-32s %14.0f %14.0f\n", "loop of 65536 among holes", loop(true, 64 << 10),
           loop(false, 64 << 10));
    printf("%-32s %14.0f %14.0f\n", "random read", random_read(true), random_read(false));
    return MPI_Finalize();
}
