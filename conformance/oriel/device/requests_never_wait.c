/* MPI_Rget and its kin return while their target is stopped, also when they are longer than flow
 * control allows in flight, and short ones share messages. */
#include "counters.h"
#include "operation.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORIGIN, TARGET };
enum { CELLS = 3 << 17, BURST = 256, KINDS = ROUTINES - RPUT };

/* The ranks share a file system. The target's child writes to this file once it has stopped its
 * parent, and lets it go on once the origin has removed the file. */
static char path[] = "/tmp/oriel-stopped-XXXXXX";

static void stop_until_file_goes(void)
{
    pid_t rank = getpid(), child = fork();
    if (child == 0) {
        kill(rank, SIGSTOP);
        for (int failed = truncate(path, 1); !failed && access(path, F_OK) == 0;)
            usleep(1000);
        kill(rank, SIGCONT);
        _exit(0);
    }
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
}

static void start_burst(const window_t *w, int64_t *got, MPI_Request *requests)
{
    counters_t before = counters_of(w);
    for (int i = 0; i < BURST; i++)
        MPI_Rget(&got[i], 1, MPI_INT64_T, TARGET, cell_at(w, TARGET, KINDS * CELLS + i), 1,
                 MPI_INT64_T, w->win, &requests[i]);
    CHECK(counters_since(w, before).messages <= BURST / 8);
}

/* Each routine has a part of the window, and the same part of both buffers. */
static void issue(const window_t *w, int file, int64_t *sent, int64_t *got)
{
    MPI_Request requests[BURST + KINDS];
    while (lseek(file, 0, SEEK_END) == 0)
        linger();
    start_burst(w, &got[(ptrdiff_t)KINDS * CELLS], requests);
    for (int kind = 0; kind < KINDS; kind++) {
        ptrdiff_t first = (ptrdiff_t)kind * CELLS;
        operation_t call = operation_on_cell(w, TARGET, first, &got[first]);
        call.origin = &sent[first];
        call.count = call.result_count = call.target_count = CELLS;
        CHECK_OK(operation_call(RPUT + kind, &call, &requests[BURST + kind]));
    }
    CHECK_EQ(unlink(path), 0);
    for (int i = 0; i < BURST + KINDS; i++) {
        CHECK_OK(await(&requests[i]));
        if (i >= BURST)
            overwrite(&sent[(ptrdiff_t)(i - BURST) * CELLS], (size_t)CELLS * CELL);
    }
}

static void check_cells(const window_t *w, const int64_t *got)
{
    for (int64_t i = 0; i < KINDS * CELLS + BURST; i++) {
        routine_t routine = i < (int64_t)KINDS * CELLS ? RPUT + (int)(i / CELLS) : RGET;
        bool holds = w->rank == TARGET
                         ? CHECK_EQ(w->cells[i], routine == RPUT   ? 2 * i
                                                 : routine == RGET ? i
                                                                   : 3 * i)
                         : routine == RPUT || routine == RACCUMULATE || CHECK_EQ(got[i], i);
        if (!holds)
            return;
    }
}

static void beside_a_stopped_target(window_t *w)
{
    int64_t *sent = allocate((size_t)w->bytes), *got = allocate((size_t)w->bytes);
    for (int64_t i = 0; i < w->bytes / CELL; i++)
        w->cells[i] = i, sent[i] = 2 * i;
    memset(strrchr(path, '-') + 1, 'X', 6);
    int file = w->rank == ORIGIN ? mkstemp(path) : -1;
    MPI_Bcast(path, sizeof path, MPI_CHAR, ORIGIN, w->comm);
    window_settle(w);
    MPI_Win_lock_all(0, w->win);
    read_cell(w, w->next, 0); /* the first access may have to connect */
    meet(w->comm);
    if (w->rank == ORIGIN) {
        issue(w, file, sent, got);
        close(file);
    } else if (w->rank == TARGET) {
        linger(); /* the origin's part of the meeting may still need this rank */
        stop_until_file_goes();
    }
    MPI_Win_unlock_all(w->win);
    window_settle(w);
    if (w->rank <= TARGET)
        check_cells(w, got);
    free(sent), free(got);
}

static void rule(void)
{
    MPI_Aint bytes = (MPI_Aint)(KINDS * CELLS + BURST) * CELL;
    on_counted_window(WINDOW_CREATE_MALLOC, bytes, beside_a_stopped_target);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, bytes, beside_a_stopped_target);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
