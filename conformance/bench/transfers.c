/* transfers sizes|survey|alignments: a put or get and its flush, on two ranks, in plain MPI. Prints
 * "NAME NANOSECONDS" lines, or exits 1 on wrong data.
 *
 *   sizes        from 8 bytes to 1 MiB, on private memory: where one route overtakes another
 *   survey       the same at every power of two, and atomics without and with the hint for words
 *   alignments   256 KiB on an allocated window, at every 8th relative alignment within a page */
#include "timing.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ORIGIN, TARGET, PAGE = 4096, LONGEST = 1 << 20, ALIGNED = 256 << 10 };

static MPI_Win win;
static char *local;
static bool wrong;

static double time_transfers(bool is_put, int bytes, int offset, int steps)
{
    double seconds[BATCHES];
    memset(local, is_put ? 'p' : 0, (size_t)bytes);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int step = 0; step < steps; step++) {
            if (is_put)
                MPI_Put(local, bytes, MPI_BYTE, TARGET, offset, bytes, MPI_BYTE, win);
            else
                MPI_Get(local, bytes, MPI_BYTE, TARGET, offset, bytes, MPI_BYTE, win);
            MPI_Win_flush(TARGET, win);
        }
        seconds[batch] = (now() - start) / steps;
    }
    wrong |= local[0] != 'p' || local[bytes - 1] != 'p';
    return median(seconds) * 1e9;
}

static void time_size(int bytes)
{
    int steps = bytes > 32768 ? 10 : 100;
    printf("put-%07d\t%.0f\n", bytes, time_transfers(true, bytes, 0, steps));
    printf("get-%07d\t%.0f\n", bytes, time_transfers(false, bytes, 0, steps));
}

static void study_every_size(void)
{
    for (int bytes = 8; bytes <= LONGEST; bytes *= 2)
        time_size(bytes);
}

/* Each step raises the counter by one. */
static double time_atomics(MPI_Win counter, bool swaps, int64_t *count)
{
    enum { STEPS = 100 };
    double seconds[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int step = 0; step < STEPS; step++, ++*count) {
            int64_t one = 1, next = *count + 1, old;
            if (swaps)
                MPI_Compare_and_swap(&next, count, &old, MPI_INT64_T, TARGET, 0, counter);
            else
                MPI_Fetch_and_op(&one, &old, MPI_INT64_T, TARGET, 0, MPI_SUM, counter);
            MPI_Win_flush(TARGET, counter);
            wrong |= old != *count;
        }
        seconds[batch] = (now() - start) / STEPS;
    }
    return median(seconds) * 1e9;
}

static void study_atomics(int rank, bool has_hint)
{
    MPI_Info info;
    MPI_Win counter;
    int64_t *word, count = 0;
    char server[8];
    int is_said;
    MPI_Info_create(&info);
    if (has_hint)
        MPI_Info_set(info, "mpi_accumulate_granularity", "8");
    MPI_Win_allocate(sizeof *word, 1, info, MPI_COMM_WORLD, &word, &counter);
    MPI_Info_free(&info);
    *word = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_get_info(counter, &info);
    MPI_Info_get(info, "oriel_atomics", sizeof server - 1, server, &is_said);
    MPI_Info_free(&info);
    if (rank == ORIGIN) {
        const char *suffix = has_hint ? "+hint" : "";
        MPI_Win_lock_all(0, counter);
        printf("fadd%s-8\t%.0f\n", suffix, time_atomics(counter, false, &count));
        printf("cas%s-8\t%.0f\n", suffix, time_atomics(counter, true, &count));
        MPI_Win_unlock_all(counter);
        if (is_said)
            printf("atomics by the %s\n", server);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&counter);
}

static void study_sizes(void)
{
    static const int sizes[] = {8, 1024, 4096, 8192, 32768, 131072, LONGEST};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        time_size(sizes[i]);
}

static void study_alignments(void)
{
    enum { COUNT = PAGE / 8 };
    double puts[COUNT];
    for (int i = 0; i < COUNT; i++)
        puts[i] = time_transfers(true, ALIGNED, 8 * i, 4);
    qsort(puts, COUNT, sizeof *puts, by_value);
    printf("fastest\t%.0f\nmedian\t%.0f\nslowest\t%.0f\n", puts[0], puts[COUNT / 2],
           puts[COUNT - 1]);
}

int main(int argc, char **argv)
{
    static char private_memory[LONGEST];
    int rank;
    void *base;
    bool by_size = argc < 2 || strcmp(argv[1], "alignments") != 0;
    bool is_survey = argc > 1 && strcmp(argv[1], "survey") == 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    local = aligned_alloc(PAGE, LONGEST);
    if (by_size)
        MPI_Win_create(private_memory, LONGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(LONGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    if (rank == ORIGIN) {
        MPI_Win_lock_all(0, win);
        (is_survey ? study_every_size : by_size ? study_sizes : study_alignments)();
        MPI_Win_unlock_all(win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    for (int has_hint = 0; is_survey && has_hint <= 1; has_hint++)
        study_atomics(rank, has_hint);
    free(local);
    MPI_Finalize();
    return wrong;
}
