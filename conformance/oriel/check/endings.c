/* What --check says, and how the job ends. The argument chooses:
 *
 *   changed   a source is changed before its put is complete, and a long one is freed
 *   leaks     one window is never freed, and another only by a callback of MPI_Finalize
 *   named     a race on a window with an awkward name, after which the program exits with 3
 *   large     a race just after the whole of a large window has been filled
 *   unfinalized  a race, and then an exit with status 0
 *   long      a right program that runs long, and prints how much its memory grew in the second
 * half */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { CELLS = 1 << 20 };

static MPI_Win win;
static int rank, *cells;

static void change_sources(void)
{
    volatile int source = 1;
    int *freed = calloc(CELLS / 2, sizeof *freed);
    MPI_Win_fence(0, win);
    MPI_Put((void *)&source, 1, MPI_INT, rank, 0, 1, MPI_INT, win);
    source = 2;
    MPI_Put(freed, CELLS / 2, MPI_INT, rank, 1, CELLS / 2, MPI_INT, win);
    free(freed);
    MPI_Win_fence(0, win);
}

static int free_late(MPI_Comm comm, int key, void *late, void *extra)
{
    (void)comm, (void)key, (void)extra;
    return MPI_Win_free(late);
}

static void leak(void)
{
    static MPI_Win left, late;
    int key;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &left);
    MPI_Win_set_name(left, "left");
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &late);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_late, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &late);
}

static void race_by_name(void)
{
    MPI_Win_set_name(win, "a \"b\"\n%s");
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, 0, 2, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
}

static void race_after_filling(void)
{
    for (int i = 0; i < CELLS; i++)
        ((volatile int *)cells)[i] = i;
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, 1 - rank, CELLS / 2, 1, MPI_INT, win);
    (void)((volatile int *)cells)[CELLS / 2];
    MPI_Win_fence(0, win);
}

/* No turn repeats the bytes or the tag of another, and the target never synchronizes with its
 * origin. */
static void run_long(void)
{
    struct rusage half, end;
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < CELLS; turn++) {
        MPI_Put(&rank, 1, MPI_INT, 1 - rank, turn, 1, MPI_INT, win);
        MPI_Win_flush(1 - rank, win);
        if (turn % 8 == 0)
            MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, turn / 8, NULL, 0, MPI_BYTE, 0, turn / 8,
                         MPI_COMM_SELF, MPI_STATUS_IGNORE);
        if (turn == CELLS / 2)
            getrusage(RUSAGE_SELF, &half);
    }
    MPI_Win_unlock_all(win);
    getrusage(RUSAGE_SELF, &end);
    printf("grew by %ld MiB to %ld MiB\n", (end.ru_maxrss - half.ru_maxrss) >> 10,
           end.ru_maxrss >> 10);
}

int main(int argc, char **argv)
{
    const char *choice = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                     &win);
    if (strcmp(choice, "changed") == 0)
        change_sources();
    if (strcmp(choice, "leaks") == 0)
        leak();
    if (strcmp(choice, "named") == 0)
        race_by_name();
    if (strcmp(choice, "large") == 0)
        race_after_filling();
    if (strcmp(choice, "unfinalized") == 0) {
        race_by_name();
        MPI_Barrier(MPI_COMM_WORLD);
        return 0;
    }
    if (strcmp(choice, "long") == 0)
        run_long();
    MPI_Win_free(&win);
    MPI_Finalize();
    return strcmp(choice, "named") == 0 && rank == 0 ? 3 : 0;
}
