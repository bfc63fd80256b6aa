/* No notification is lost, and the flush returns, when more of them than fit in 16 bits are sent to
 * a rank that is stopped, as by a debugger or a batch system. */
#include "rules.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TARGET, ORIGIN };
enum { WINDOWS = 2, EACH = 36000, ROUNDS = 2, PAUSE_SECONDS = 1 };

static const window_t *windows[WINDOWS];

/* A child ends the pause by the clock, since flow control may make the origin wait for that. */
static void pause_this_rank(void)
{
    pid_t rank = getpid(), child = fork();
    if (child == 0) {
        kill(rank, SIGSTOP);
        sleep(PAUSE_SECONDS);
        kill(rank, SIGCONT);
        _exit(0);
    }
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
}

static void notify_many(int64_t round)
{
    for (int i = 0; i < EACH * WINDOWS; i++) {
        const window_t *w = windows[i % WINDOWS];
        MPIX_Put_notify(NULL, 0, MPI_BYTE, TARGET, byte_at(w, TARGET, 0), 0, MPI_BYTE, 0, w->win);
    }
    for (int i = 0; i < WINDOWS; i++)
        CHECK_OK(put_cell_notify(windows[i], &round, TARGET, 0, 0));
    for (int i = 0; i < WINDOWS; i++)
        CHECK_OK(MPI_Win_flush(TARGET, windows[i]->win));
}

static void flood_the_paused(window_t *second)
{
    windows[1] = second;
    for (int i = 0; i < WINDOWS; i++)
        begin(windows[i], 1);
    for (int64_t round = 1; round <= ROUNDS; round++) {
        meet(second->comm);
        if (world_rank == TARGET) {
            pause_this_rank();
        } else if (world_rank == ORIGIN) {
            linger_for(0.05);
            notify_many(round);
        }
        meet(second->comm);
        for (int i = 0; world_rank == TARGET && i < WINDOWS; i++) {
            CHECK_EQ(value_of(windows[i], 0), round * (EACH + 1));
            CHECK_EQ(read_cell(windows[i], TARGET, 0), round);
        }
    }
    for (int i = 0; i < WINDOWS; i++)
        end(windows[i]);
}

static void with_a_second(window_t *first)
{
    windows[0] = first;
    on_window(WINDOW_CREATE_MALLOC, CELL, MPI_INFO_NULL, flood_the_paused);
}

static void rule(void)
{
    if (world_size > 1)
        on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, with_a_second);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
