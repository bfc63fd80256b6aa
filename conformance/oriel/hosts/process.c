/* Oriel is a quiet guest in the process: nothing of it runs before the first window, and the
 * application keeps its signal handlers, its environment and its children. */
#include "process.h"
#include "long_window.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* UCX takes the first five when it loads, unless it is told not to. */
static const int watched[] = {SIGHUP,  SIGSEGV, SIGBUS,  SIGILL,  SIGFPE, SIGINT,
                              SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM};
enum { WATCHED = sizeof watched / sizeof *watched };
static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    caught = number;
}

static void handle_signals_with(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler};
    for (int i = 0; i < WATCHED; i++)
        REQUIRE(sigaction(watched[i], &action, NULL) == 0);
}

static void require_handlers_kept(void)
{
    for (int i = 0; i < WATCHED; i++) {
        struct sigaction action;
        sigaction(watched[i], NULL, &action);
        REQUIRE(action.sa_handler == on_signal);
        raise(watched[i]);
        REQUIRE(caught == watched[i]);
    }
}

static int ucx_variables(void)
{
    int count = 0;
    for (char **variable = environ; *variable != NULL; variable++)
        count += strncmp(*variable, "UCX_", strlen("UCX_")) == 0;
    return count;
}

static bool device_is_loaded(void)
{
    return mapped_files_named("/oriel/devices/") > 0;
}

/* These are routines that Oriel serves, but that need no device. */
static void use_mpi_without_a_window(void)
{
    int key;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &key, NULL);
    MPI_Win_free_keyval(&key);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &key);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
}

static int exit_status_of(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void children_run_as_usual(void)
{
    /* The shell inherits the preload, and fails if it is given a device with it. */
    char *script[] = {"sh", "-c", "grep -q /oriel/devices/ /proc/$$/maps || exit 42", NULL};
    pid_t child = -1;
    REQUIRE(posix_spawnp(&child, "sh", NULL, NULL, script, environ) == 0);
    REQUIRE(exit_status_of(child) == 42);

    /* A forked child has no agent thread, yet runs every exit handler. */
    fflush(NULL);
    child = fork();
    if (child == 0)
        exit(43);
    REQUIRE(exit_status_of(child) == 43);
}

int main(int argc, char **argv)
{
    long *cells;
    REQUIRE(mapped_files_named("/liboriel.so") == 1);
    /* A host that is linked to UCX may have a thread of UCX's already. */
    REQUIRE(!device_is_loaded());
    REQUIRE(count_entries("/proc/self/task") == 1 || mapped_files_named("/libucs_fuse") > 0);
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    int threads = count_entries("/proc/self/task"), variables = ucx_variables();
    use_mpi_without_a_window();
    REQUIRE(!device_is_loaded() && count_entries("/proc/self/task") == threads);
    if (argc > 1 && strcmp(argv[1], "no-window") == 0) {
        MPI_Finalize();
        REQUIRE(!device_is_loaded());
        return 0;
    }

    handle_signals_with(on_signal);
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, 1, &cells);
    REQUIRE(device_is_loaded());
    REQUIRE(ucx_variables() == variables);
    require_handlers_kept();
    handle_signals_with(SIG_DFL);
    require_working(win, MPI_COMM_WORLD);
    children_run_as_usual();
    require_working(win, MPI_COMM_WORLD);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
