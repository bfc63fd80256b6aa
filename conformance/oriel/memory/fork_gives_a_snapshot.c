/* Beyond the standard: a forked child sees what a window's memory held, neither process sees the
 * other's later stores, and the window goes on working. Memory that MPI allocated for a
 * window stays shared instead, as under the stock MPIs, if the window is a shared one or has other
 * ranks on the node. */
#include "window.h"

#include <sys/wait.h>
#include <unistd.h>

static void fork_and_store(window_t *w)
{
    volatile int64_t *cells = w->cells;
    int64_t last = w->bytes / CELL - 1, value = 5;
    int go[2], status = -1;
    int on_node;
    MPI_Comm_size(node_comm(), &on_node);
    bool is_shared = w->kind == WINDOW_SHARED || (w->kind == WINDOW_ALLOCATE && on_node > 1);
    if (!CHECK_EQ(pipe(go), 0))
        return;
    cells[0] = cells[last] = 1;
    pid_t child = fork();
    if (child == 0) {
        char byte;
        bool is_right = read(go[0], &byte, 1) == 1 && cells[0] == 1 + is_shared && cells[1] == 0 &&
                        cells[last] == 1;
        cells[last] = 3;
        _exit(!is_right);
    }
    cells[0] = 2;
    window_settle(w);
    epoch_open(w, w->next);
    CHECK_OK(put_cell(w, &value, w->next, is_shared ? 2 : 1));
    epoch_close(w, w->next);
    CHECK_EQ(write(go[1], "", 1), 1);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    CHECK_EQ(cells[is_shared ? 2 : 1], value);
    CHECK_EQ(cells[last], is_shared ? 3 : 1);
    close(go[0]);
    close(go[1]);
}

static void rule(void)
{
    on_every_window(64 << 10, fork_and_store);
    on_main_windows(3 << 20, fork_and_store);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
