/* What Oriel costs one rank as the job grows. Prints the largest value over the ranks of each
 * measure, as two tab-separated lines, and fails if a count breaks the bounds that Oriel promises.
 * Times and memory are reported only. */
#include "counters.h"
#include "process.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WINDOWS = 32, FENCES = 8, MAX_MEASURES = 32 };

typedef struct {
    double seconds, cpu_seconds, kib, heap_bytes;
    int descriptors, threads;
} usage_t;

static int rank, size, measures;
static const char *names[MAX_MEASURES];
static double values[MAX_MEASURES];

static double record(const char *name, double value)
{
    REQUIRE(measures < MAX_MEASURES);
    names[measures] = name;
    return values[measures++] = value;
}

/* Shared pages count in proportion, so the sum over a node's ranks is the node's real use. Files
 * are left out: a library's pages are the same at any scale. */
static double proportional_kib(void)
{
    char line[256];
    double kib = 0;
    FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
    REQUIRE(rollup != NULL);
    while (fgets(line, sizeof line, rollup) != NULL) {
        if (strstr(line, "Pss_Anon:") == line || strstr(line, "Pss_Shmem:") == line)
            kib += strtod(strchr(line, ':') + 1, NULL);
    }
    fclose(rollup);
    return kib;
}

static usage_t usage(void)
{
    struct timespec cpu;
    struct mallinfo2 heap = mallinfo2();
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    return (usage_t){.seconds = MPI_Wtime(),
                     .cpu_seconds = cpu.tv_sec + 1e-9 * cpu.tv_nsec,
                     .kib = proportional_kib(),
                     .heap_bytes = heap.uordblks + heap.hblkhd,
                     .descriptors = count_entries("/proc/self/fd"),
                     .threads = count_entries("/proc/self/task")};
}

/* The host connects on first use too. Its own connections must not be charged to Oriel. */
static void warm_up_the_host(void)
{
    for (int bytes = 8; bytes <= 2048; bytes *= 4) {
        char words[2048] = {0};
        MPI_Request requests[2];
        MPI_Iallreduce(MPI_IN_PLACE, words, bytes, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD, &requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Iexscan(MPI_IN_PLACE, words, bytes, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD, &requests[1]);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static int rounds_of_a_barrier(void)
{
    int rounds = 0;
    while (1 << rounds < size)
        rounds++;
    return rounds;
}

static MPI_Win measure_first_window(const usage_t *start, long **cells)
{
    MPI_Win win;
    MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, cells, &win);
    usage_t now = usage();
    **cells = 0;
    require_oriel(win);
    record("start_ms", 1e3 * (now.seconds - start->seconds));
    record("start_cpu_ms", 1e3 * (now.cpu_seconds - start->cpu_seconds));
    record("start_kib", now.kib - start->kib);
    record("start_descriptors", now.descriptors - start->descriptors);
    record("threads", now.threads - start->threads);
    REQUIRE(record("start_endpoints", oriel_count(win, "oriel_endpoints")) <=
            2 * rounds_of_a_barrier());
    record("start_lookup_bytes", oriel_count(win, "oriel_lookup_bytes"));
    REQUIRE(oriel_count(win, "oriel_peer_bytes") == 0);
    return win;
}

static double messages_of_lock_all(MPI_Win win)
{
    long long before = oriel_count(win, "oriel_messages");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Win_flush_all(win);
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    return (double)(oriel_count(win, "oriel_messages") - before);
}

static void measure_synchronization(MPI_Win win)
{
    /* A node's leader sends two messages to its parent, and two to each of its two children. */
    REQUIRE(record("first_lock_all_messages", messages_of_lock_all(win)) <= 6);
    REQUIRE(record("lock_all_messages", messages_of_lock_all(win)) == 0);

    long long before = oriel_count(win, "oriel_messages");
    for (int i = 0; i < FENCES; i++)
        MPI_Win_fence(0, win);
    double each = (double)(oriel_count(win, "oriel_messages") - before) / FENCES;
    REQUIRE(record("fence_messages", each) <= rounds_of_a_barrier());
    REQUIRE(record("fence_endpoints", oriel_count(win, "oriel_endpoints")) <=
            4 * rounds_of_a_barrier());
}

static void measure_more_windows(MPI_Win first)
{
    MPI_Win windows[WINDOWS];
    long *cells;
    usage_t before = usage();
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                         &windows[i]);
    }
    usage_t after = usage();
    record("window_kib", (after.kib - before.kib) / WINDOWS);
    record("window_heap_bytes", (after.heap_bytes - before.heap_bytes) / WINDOWS);
    long long messages = oriel_count(first, "oriel_process_messages");
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_free(&windows[i]);
    double each = (double)(oriel_count(first, "oriel_process_messages") - messages) / WINDOWS;
    REQUIRE(record("free_messages", each) <= rounds_of_a_barrier());
}

static void measure_all_to_all(MPI_Win win, const long *cell, const usage_t *start)
{
    const long one = 1;
    usage_t now = usage();
    record("fence_descriptors", now.descriptors - start->descriptors);
    record("fence_kib", now.kib - start->kib);
    MPI_Win_fence(0, win);
    for (int step = 0; step < size; step++)
        MPI_Accumulate(&one, 1, MPI_LONG, (rank + step) % size, 0, 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    REQUIRE(*cell == size);
    now = usage();
    record("all_endpoints", oriel_count(win, "oriel_endpoints"));
    record("all_descriptors", now.descriptors - start->descriptors);
    record("all_kib", now.kib - start->kib);
    record("segments", oriel_count(win, "oriel_segments"));
    record("process_descriptors", now.descriptors);
}

static void report(void)
{
    double largest[MAX_MEASURES];
    MPI_Reduce(values, largest, measures, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank != 0)
        return;
    printf("ranks");
    for (int i = 0; i < measures; i++)
        printf("\t%s", names[i]);
    printf("\n%d", size);
    for (int i = 0; i < measures; i++)
        printf("\t%.*f", largest[i] < 100 && largest[i] != (int)largest[i], largest[i]);
    printf("\n");
}

int main(int argc, char **argv)
{
    long *cell;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    warm_up_the_host();
    usage_t start = usage();
    MPI_Win win = measure_first_window(&start, &cell);
    measure_synchronization(win);
    measure_more_windows(win);
    measure_all_to_all(win, cell, &start);
    MPI_Win_free(&win);
    report();
    return MPI_Finalize();
}
