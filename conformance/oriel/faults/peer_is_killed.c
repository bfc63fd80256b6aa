/* A rank dies by SIGKILL while another waits for its lock, reads its memory or awaits it in a
 * fence. The job must end; `killed_job` runs this and then looks for shared memory left behind.
 *
 *   peer_is_killed lock|read|fence DIRECTORY */
#include "window.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VICTIM = 1, BYTES = 1 << 20 };
static const char *moment, *directory;

/* Gives the script the time to take hold of this job's namespaces. */
static void await_script(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/ready", directory);
    FILE *ready = fopen(path, "w");
    if (CHECK(ready != NULL))
        fclose(ready);
    snprintf(path, sizeof path, "%s/go", directory);
    while (access(path, F_OK) != 0)
        usleep(1000);
}

static void die_in_use(window_t *w)
{
    static char got[BYTES];
    bool by_lock = strcmp(moment, "lock") == 0;
    if (w->rank == 0)
        await_script();
    if (w->rank == VICTIM && by_lock) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        read_cell(w, 0, 0);
    }
    meet(w->comm);
    if (w->rank == VICTIM) {
        puts("the victim dies now");
        fflush(stdout);
        for (int i = 0; i < 25; i++)
            linger();
        raise(SIGKILL);
    }
    if (strcmp(moment, "fence") == 0) {
        MPI_Win_fence(0, w->win);
        MPI_Win_fence(0, w->win);
    } else if (by_lock) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        read_cell(w, 0, 0);
    } else {
        MPI_Win_lock_all(0, w->win);
        for (bool intact = true; intact; intact = got[0] == 0 && got[BYTES - 1] == 0) {
            got[0] = got[BYTES - 1] = 1;
            MPI_Get(got, BYTES, MPI_BYTE, VICTIM, byte_at(w, VICTIM, 0), BYTES, MPI_BYTE, w->win);
            MPI_Win_flush(VICTIM, w->win);
        }
    }
    puts("a survivor went on as if all were well");
    fflush(stdout);
}

static void die_with_other_windows(window_t *w)
{
    (void)w;
    on_window(WINDOW_CREATE_MIXED, BYTES, MPI_INFO_NULL, die_in_use);
}

static void rule(void)
{
    on_window(WINDOW_SHARED, BYTES, MPI_INFO_NULL, die_with_other_windows);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    moment = argv[1];
    directory = argv[2];
    return check_run(argc, argv, rule);
}
