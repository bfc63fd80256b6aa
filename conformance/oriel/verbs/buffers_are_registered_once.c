/* A put or get that is repeated over RDMA, and its flush, copy nothing at the origin, register
 * nothing and call no malloc. Nor do they poll an idle TCP port.
 *
 *   buffers_are_registered_once [known]    leaves out malloc's memory, for a host without UCX */
#include "counters.h"
#include "steps.h"

#include <stdlib.h>

enum { ORIGIN, TARGET };
enum { LONGEST = 1 << 20, SHORTEST = 16 << 10, WARM_UPS = 3 };

static bool has_all_hooks;

static void transfer(const window_t *w, bool is_put, void *buffer, int bytes)
{
    MPI_Aint at = byte_at(w, TARGET, 0);
    if (is_put)
        MPI_Put(buffer, bytes, MPI_BYTE, TARGET, at, bytes, MPI_BYTE, w->win);
    else
        MPI_Get(buffer, bytes, MPI_BYTE, TARGET, at, bytes, MPI_BYTE, w->win);
    MPI_Win_flush(TARGET, w->win);
}

/* One of UCX's pools may grow in any one try. */
static void repeat(const window_t *w, bool is_put, void *buffer, int bytes)
{
    for (int i = 0; i < WARM_UPS; i++)
        transfer(w, is_put, buffer, bytes);
    steps_t steps = {.mallocs = 1};
    for (int i = 0; i < TRIES && steps.mallocs > 0; i++) {
        steps_begin(buffer, bytes);
        transfer(w, is_put, buffer, bytes);
        steps = steps_end();
        CHECK_EQ(steps.copied, 0);
        CHECK_EQ(steps.registrations, 0);
        CHECK_EQ(steps.socket_polls, 0);
    }
    CHECK_EQ(steps.mallocs, 0);
}

static void use(const window_t *w, const char *name, void *buffer)
{
    static unsigned char wanted[LONGEST];
    static int seed;
    for (int bytes = SHORTEST; bytes <= LONGEST; bytes *= 64) {
        check_case("%d bytes of %s", bytes, name);
        fill_pattern(wanted, bytes, ++seed);
        fill_pattern(buffer, bytes, seed);
        repeat(w, true, buffer, bytes);
        overwrite(buffer, bytes);
        repeat(w, false, buffer, bytes);
        CHECK_BYTES(buffer, wanted, bytes);
    }
}

static void use_each_buffer(window_t *w)
{
    void *pooled, *plain = allocate(LONGEST);
    MPI_Alloc_mem(LONGEST, MPI_INFO_NULL, &pooled);
    if (w->rank == ORIGIN) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        use(w, "the window", w->base);
        if (w->kind == WINDOW_CREATE_MALLOC)
            use(w, "MPI_Alloc_mem", pooled);
        if (w->kind == WINDOW_CREATE_MALLOC && has_all_hooks)
            use(w, "malloc", plain);
        MPI_Win_unlock(TARGET, w->win);
    }
    meet(w->comm);
    MPI_Free_mem(pooled);
    free(plain);
}

static void rule(void)
{
    on_counted_window(WINDOW_CREATE_MALLOC, LONGEST, use_each_buffer);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, LONGEST, use_each_buffer);
}

int main(int argc, char **argv)
{
    has_all_hooks = argc == 1;
    return check_run(argc, argv, rule);
}
