/* growth WHAT SIZE: the time and memory of one piece of work between two ranks, in plain MPI.
 *
 * WHAT is message (SIZE bytes put and read back), datatype (the same through an irregular type of
 * SIZE blocks), regions (SIZE attached, written and detached) or windows (SIZE live at once). All
 * memory is private. Prints the time, and how far the peak of resident memory rose over what the
 * program itself holds, on the rank where it rose most. Exits 1 on any wrong result. */
#include "timing.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum { ORIGIN, TARGET, SPREAD = 4 };

static int rank;
static bool wrong;
static long *exposed, *sent, *received;
static int *places;
static MPI_Win *windows;

static void *resident(size_t bytes)
{
    void *memory = malloc(bytes);
    if (memory == NULL) {
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    return memset(memory, 0xff, bytes);
}

static double peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss;
}

static void transfer(int words, int target_count, MPI_Datatype target_type, MPI_Aint bytes)
{
    MPI_Win win;
    MPI_Win_create(exposed, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (rank == ORIGIN) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, win);
        MPI_Put(sent, words, MPI_LONG, TARGET, 0, target_count, target_type, win);
        MPI_Win_flush(TARGET, win);
        MPI_Get(received, words, MPI_LONG, TARGET, 0, target_count, target_type, win);
        MPI_Win_unlock(TARGET, win);
    }
    MPI_Win_free(&win);
}

static void move_message(int words)
{
    transfer(words, words, MPI_LONG, words * (MPI_Aint)sizeof(long));
}

static void move_by_datatype(int blocks)
{
    MPI_Datatype scattered;
    MPI_Type_create_indexed_block(blocks, 1, places, MPI_LONG, &scattered);
    MPI_Type_commit(&scattered);
    transfer(blocks, 1, scattered, SPREAD * (MPI_Aint)sizeof(long) * blocks);
    MPI_Type_free(&scattered);
}

static void use_regions(int regions)
{
    const MPI_Aint stride = SPREAD * sizeof(long);
    MPI_Win win;
    MPI_Aint base;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int i = 0; i < regions; i++)
        MPI_Win_attach(win, &exposed[SPREAD * i], sizeof(long));
    MPI_Get_address(exposed, &base);
    MPI_Bcast(&base, 1, MPI_AINT, TARGET, MPI_COMM_WORLD);
    MPI_Win_fence(0, win);
    for (int i = 0; rank == ORIGIN && i < regions; i++)
        MPI_Put(&sent[i], 1, MPI_LONG, TARGET, base + stride * i, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    for (int i = 0; rank == ORIGIN && i < regions; i++)
        MPI_Get(&received[i], 1, MPI_LONG, TARGET, base + stride * i, 1, MPI_LONG, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    for (int i = 0; i < regions; i++)
        MPI_Win_detach(win, &exposed[SPREAD * i]);
    MPI_Win_free(&win);
}

static void use_windows(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Win_create(&exposed[SPREAD * i], sizeof(long), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                       &windows[i]);
    for (int i = 0; rank == ORIGIN && i < count; i++) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, windows[i]);
        MPI_Put(&sent[i], 1, MPI_LONG, TARGET, 0, 1, MPI_LONG, windows[i]);
        MPI_Win_flush(TARGET, windows[i]);
        MPI_Get(&received[i], 1, MPI_LONG, TARGET, 0, 1, MPI_LONG, windows[i]);
        MPI_Win_unlock(TARGET, windows[i]);
    }
    for (int i = 0; i < count; i++)
        MPI_Win_free(&windows[i]);
}

static void measure(void (*work)(int), int words)
{
    exposed = resident(sizeof(long) * words * (work == move_message ? 1 : SPREAD));
    sent = resident(sizeof(long) * words);
    received = resident(sizeof(long) * words);
    places = resident(sizeof(int) * words);
    windows = resident(sizeof(MPI_Win) * (work == use_windows ? words : 1));
    for (int i = 0; i < words; i++) {
        sent[i] = i;
        places[i] = SPREAD * i + (int)((unsigned)i * 2654435761U >> 16) % (SPREAD - 1);
    }
    work(1); /* start-up is not the work */
    MPI_Barrier(MPI_COMM_WORLD);
    double rise = peak_kib(), start = now();
    work(words);
    double seconds = now() - start;
    rise = peak_kib() - rise;
    wrong = rank == ORIGIN && memcmp(sent, received, sizeof(long) * words) != 0;
    MPI_Allreduce(MPI_IN_PLACE, &rise, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == ORIGIN)
        printf("ms\t%.3f\nkib\t%.0f\n", seconds * 1e3, rise);
}

int main(int argc, char **argv)
{
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long size = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    const char *what = ranks == 2 && size >= 8 && size <= 1L << 28 ? argv[1] : "";
    if (strcmp(what, "message") == 0) {
        measure(move_message, (int)(size / sizeof(long)));
    } else if (strcmp(what, "datatype") == 0) {
        measure(move_by_datatype, (int)size);
    } else if (strcmp(what, "regions") == 0) {
        measure(use_regions, (int)size);
    } else if (strcmp(what, "windows") == 0) {
        measure(use_windows, (int)size);
    } else {
        fputs("usage: mpiexec -n 2 growth message|datatype|regions|windows 8..268435456\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Finalize();
    return wrong;
}
