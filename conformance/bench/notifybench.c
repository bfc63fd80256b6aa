/* notifybench SECONDS METHOD...: a ping-pong and a pipelined stencil between two ranks.
 *
 * A method is how a consumer learns of its data: `send` and receive; put, flush and `flag`; the
 * draft's `notify`; or `intel`'s calls. Each row takes about SECONDS, and prints its method, its
 * name and the median microseconds of a step. The consumer reads both ends of what it got. */
#include "timing.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MOST = (1 << 20) / 8, ROWS = 256, COLUMNS = 64 };
enum { FLAG, DATA = 8 }; /* cells of the window */

typedef enum method { SEND, PUT_AND_FLAG, NOTIFY, INTEL, METHODS } method_t;

static const char *const method_names[METHODS] = {"send", "flag", "notify", "intel"};
static method_t method;
static int rank, peer, wrong;
static MPI_Win win;
static int64_t *window, source[MOST], sent, received, known;

static int (*put_notify)(const void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, int,
                         MPI_Win);
static int (*get_value)(MPI_Win, int, MPI_Count *);

static void *find(const char *name)
{
    void *routine = dlsym(RTLD_DEFAULT, name);
    if (routine == NULL) {
        fprintf(stderr, "notifybench: this MPI has no %s\n", name);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return routine;
}

/* `data` may be written again on return. */
static void give(const int64_t *data, int count, int at)
{
    sent++;
    if (method == SEND) {
        MPI_Send(data, count, MPI_INT64_T, peer, 0, MPI_COMM_WORLD);
    } else if (method == PUT_AND_FLAG) {
        MPI_Put(data, count, MPI_INT64_T, peer, DATA + at, count, MPI_INT64_T, win);
        MPI_Win_flush(peer, win);
        MPI_Accumulate(&sent, 1, MPI_INT64_T, peer, FLAG, 1, MPI_INT64_T, MPI_REPLACE, win);
        MPI_Win_flush(peer, win);
    } else {
        put_notify(data, count, MPI_INT64_T, peer, DATA + at, count, MPI_INT64_T, 0, win);
        MPI_Win_flush_local(peer, win);
    }
}

/* Some stacks serve a put only while its target is in a call that makes progress. */
static void poll_flag(void)
{
    int found;
    MPI_Iprobe(peer, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Win_sync(win);
    known = *(volatile int64_t *)&window[FLAG];
}

static const int64_t *take(int count, int at)
{
    received++;
    if (method == SEND)
        MPI_Recv(window + DATA + at, count, MPI_INT64_T, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    while (method == PUT_AND_FLAG && known < received)
        poll_flag();
    for (MPI_Count value; method >= NOTIFY && known < received; known = value)
        get_value(win, 0, &value);
    return window + DATA + at;
}

/* Two steps: there and back. */
static void ping_pong(int count)
{
    for (int turn = 0; turn < 2; turn++) {
        if (turn == rank) {
            source[0] = source[count - 1] = sent + 1;
            give(source, count, 0);
        } else {
            const int64_t *got = take(count, 0);
            wrong |= got[0] != received || got[count - 1] != received;
        }
    }
}

/* One sweep of a wavefront, in which a cell needs those above it and to its left. Each rank has
 * COLUMNS of each row, and a step is one row. The last corner goes back to start the next sweep. */
static void stencil(int rows)
{
    int64_t row[COLUMNS + 1], corner = (int64_t)rows + 2 * COLUMNS;
    for (int j = 0; j <= COLUMNS; j++)
        row[j] = rank * COLUMNS + j;
    for (int i = 1; i <= rows; i++) {
        int64_t diagonal = row[0];
        row[0] = rank == 0 ? i : *take(1, i);
        for (int j = 1; j <= COLUMNS; j++) {
            int64_t above = row[j];
            row[j] = above + row[j - 1] - diagonal;
            diagonal = above;
        }
        if (rank == 0)
            give(&row[COLUMNS], 1, i);
    }
    if (rank == 1)
        give(&row[COLUMNS], 1, 0);
    else
        wrong |= *take(1, 0) != corner;
}

static double time_repeats(void (*action)(int), int size, int repeats)
{
    double start = now();
    for (int i = 0; i < repeats; i++)
        action(size);
    double seconds = now() - start;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static void measure(const char *name, void (*action)(int), int size, int steps, double budget)
{
    double seconds[BATCHES];
    int repeats = 1;
    time_repeats(action, size, 2);
    while (time_repeats(action, size, repeats) < budget / BATCHES / 2)
        repeats *= 2;
    for (int i = 0; i < BATCHES; i++)
        seconds[i] = time_repeats(action, size, repeats) / repeats / steps;
    if (rank == 0)
        printf("%s %s %.4f\n", method_names[method], name, 1e6 * median(seconds));
    fflush(stdout);
}

static void run_method(double budget)
{
    MPI_Win_allocate((DATA + MOST) * sizeof *window, sizeof *window, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &window, &win);
    window[FLAG] = sent = received = known = 0;
    if (method >= NOTIFY) {
        put_notify = find("MPIX_Put_notify");
        get_value = find(method == INTEL ? "MPIX_Win_get_notify" : "MPIX_Win_get_notify_value");
    }
    if (method == NOTIFY)
        ((int (*)(MPI_Win, MPI_Info, int))find("MPIX_Win_set_num_notify"))(win, MPI_INFO_NULL, 1);
    if (method == INTEL)
        ((int (*)(MPI_Win, int))find("MPIX_Win_create_notify"))(win, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    measure("ping-pong-8B", ping_pong, 1, 2, budget);
    measure("ping-pong-4KiB", ping_pong, 4096 / 8, 2, budget);
    measure("ping-pong-1MiB", ping_pong, MOST, 2, budget);
    measure("stencil", stencil, ROWS, ROWS, budget);
    MPI_Win_unlock_all(win);
    if (method == INTEL)
        ((int (*)(MPI_Win))find("MPIX_Win_free_notify"))(win);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    peer = 1 - rank;
    double budget = argc > 2 ? strtod(argv[1], NULL) : 0;
    int is_understood = size == 2 && budget > 0;
    for (int i = 2; is_understood && i < argc; i++) {
        for (method = 0; method < METHODS && strcmp(argv[i], method_names[method]) != 0;)
            method++;
        is_understood = method < METHODS;
        if (is_understood)
            run_method(budget);
    }
    if (!is_understood)
        fputs("usage: mpiexec -n 2 notifybench SECONDS {send|flag|notify|intel}...\n", stderr);
    if (wrong)
        fputs("notifybench: wrong data\n", stderr);
    MPI_Finalize();
    return wrong || !is_understood;
}
