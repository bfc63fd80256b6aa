/* Beyond MPI-5.0 12.7.3: on an RDMA network a contiguous put or get and its flush finish while
 * every thread of the target is stopped. An epoch's first access may still need the target.
 *
 *   stopped_target_is_reached atomics    the same for a fetch-and-add and a compare-and-swap, with
 *                                        the hint mpi_accumulate_granularity
 *
 * Each rank runs as the child of a minder. When rank 1 stops, its minder makes a file, and lets it
 * go on when the file is gone. Rank 0 removes the file after its flush, and the minder when it
 * gives up, so no time is measured. The ranks must share their working directory. */
#include "window.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORIGIN, TARGET };
enum { LONGEST = 1 << 20, LOOK_MICROSECONDS = 10000, GIVE_UP_LOOKS = 1000 };
static const char sign[] = "target-is-stopped";

static int mind(pid_t rank)
{
    int status;
    while (waitpid(rank, &status, WUNTRACED) == rank) {
        if (!WIFSTOPPED(status))
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        close(open(sign, O_WRONLY | O_CREAT, 0600));
        for (int looks = 0; looks < GIVE_UP_LOOKS && access(sign, F_OK) == 0; looks++)
            usleep(LOOK_MICROSECONDS);
        unlink(sign);
        kill(rank, SIGCONT);
    }
    return EXIT_FAILURE;
}

static void transfer(const window_t *w, bool is_put, void *buffer, int bytes)
{
    MPI_Aint at = byte_at(w, TARGET, 0);
    if (is_put)
        CHECK_OK(MPI_Put(buffer, bytes, MPI_BYTE, TARGET, at, bytes, MPI_BYTE, w->win));
    else
        CHECK_OK(MPI_Get(buffer, bytes, MPI_BYTE, TARGET, at, bytes, MPI_BYTE, w->win));
    CHECK_OK(MPI_Win_flush(TARGET, w->win));
}

static void try_transfer(window_t *w, bool is_put, int bytes)
{
    enum { OF_TARGET = 1, OF_FIRST_PUT, OF_SECOND_PUT };
    static unsigned char buffer[LONGEST], wanted[LONGEST];
    check_case("%s of %d bytes", is_put ? "put" : "get", bytes);
    fill_pattern(wanted, bytes, is_put ? OF_SECOND_PUT : OF_TARGET);
    fill_pattern(w->base, bytes, OF_TARGET);
    window_settle(w);
    if (w->rank == ORIGIN) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        fill_pattern(buffer, bytes, OF_FIRST_PUT);
        transfer(w, is_put, buffer, bytes);
        fill_pattern(buffer, bytes, OF_SECOND_PUT);
        notify(w->comm, TARGET);
        while (access(sign, F_OK) != 0)
            linger();
        transfer(w, is_put, buffer, bytes);
        CHECK_BYTES(buffer, wanted, bytes);
        bool target_is_still_stopped = unlink(sign) == 0;
        CHECK(target_is_still_stopped);
        MPI_Win_unlock(TARGET, w->win);
    } else if (w->rank == TARGET) {
        await_notice(w->comm, ORIGIN);
        raise(SIGSTOP);
    }
    window_settle(w);
    if (w->rank == TARGET)
        CHECK_BYTES(w->base, wanted, bytes);
}

static void try_each_transfer(window_t *w)
{
    try_transfer(w, true, CELL);
    try_transfer(w, false, CELL);
    try_transfer(w, true, LONGEST);
    try_transfer(w, false, LONGEST);
}

static void try_atomics(window_t *w)
{
    if (w->rank == ORIGIN) {
        int64_t two = 2, seven = 7, old = 0;
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        fetch_cell(w, MPI_SUM, 1, TARGET, 0);
        notify(w->comm, TARGET);
        while (access(sign, F_OK) != 0)
            linger();
        CHECK_EQ(fetch_cell(w, MPI_SUM, 1, TARGET, 0), 1);
        MPI_Compare_and_swap(&seven, &two, &old, MPI_INT64_T, TARGET, 0, w->win);
        MPI_Win_flush(TARGET, w->win);
        CHECK_EQ(old, 2);
        CHECK_EQ(fetch_cell(w, MPI_REPLACE, 9, TARGET, 0), 7);
        bool target_is_still_stopped = unlink(sign) == 0;
        CHECK(target_is_still_stopped);
        MPI_Win_unlock(TARGET, w->win);
    } else if (w->rank == TARGET) {
        await_notice(w->comm, ORIGIN);
        raise(SIGSTOP);
    }
    window_settle(w);
    CHECK_EQ(w->cells[0], w->rank == TARGET ? 9 : 0);
}

static void rule_for_atomics(void)
{
    MPI_Info words = info_with("mpi_accumulate_granularity", "8");
    on_window(WINDOW_ALLOCATE, CELL, words, try_atomics);
    on_window(WINDOW_CREATE_MALLOC, CELL, words, try_atomics);
    MPI_Info_free(&words);
}

static void rule(void)
{
    static const window_kind_t kinds[] = {WINDOW_ALLOCATE, WINDOW_CREATE_MALLOC,
                                          WINDOW_CREATE_ALLOC_MEM, WINDOW_DYNAMIC_MALLOC,
                                          WINDOW_DYNAMIC_ALLOC_MEM};
    for (int i = 0; i < COUNT_OF(kinds) && world_size > 1 && !check_failed(MPI_COMM_WORLD); i++)
        on_window(kinds[i], LONGEST, MPI_INFO_NULL, try_each_transfer);
}

int main(int argc, char **argv)
{
    pid_t rank = fork();
    if (rank < 0)
        return EXIT_FAILURE;
    return rank == 0 ? check_run(argc, argv, argc > 1 ? rule_for_atomics : rule) : mind(rank);
}
