/* Beyond MPI-5.0 9.2: a forked child can read memory from MPI_Alloc_mem and MPI_Win_allocate, also
 * once a network card has reached it. Verbs libraries may keep registered pages from a child. */
#include "window.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1 << 20 };

static void check_child_sees(const void *memory, uint64_t seed)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        static unsigned char wanted[BYTES];
        fill_pattern(wanted, BYTES, seed);
        _exit(memcmp(memory, wanted, BYTES) != 0);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQ(status, 0);
}

static void put(window_t *w, const void *sent)
{
    epoch_open(w, w->next);
    MPI_Put(sent, BYTES, MPI_BYTE, w->next, byte_at(w, w->next, 0), BYTES, MPI_BYTE, w->win);
    epoch_close(w, w->next);
}

/* A store to a page that the child shared would move it from under the card. */
static void store_beside_a_child(const window_t *w)
{
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    REQUIRE(child > 0);
    overwrite(w->base, BYTES);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    meet(w->comm);
}

static void fork_after_a_put(window_t *w)
{
    void *sent;
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &sent);
    fill_pattern(sent, BYTES, w->rank);
    check_case("in no window");
    check_child_sees(sent, w->rank);
    put(w, sent);
    check_case("the put's origin");
    check_child_sees(sent, w->rank);
    check_case("the put's target");
    check_child_sees(w->base, w->previous);
    check_case("a put after the fork");
    store_beside_a_child(w);
    put(w, sent);
    check_child_sees(w->base, w->previous);
    MPI_Free_mem(sent);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, BYTES, MPI_INFO_NULL, fork_after_a_put);
    on_window(WINDOW_CREATE_ALLOC_MEM, BYTES, MPI_INFO_NULL, fork_after_a_put);
    on_window(WINDOW_DYNAMIC_ALLOC_MEM, BYTES, MPI_INFO_NULL, fork_after_a_put);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
