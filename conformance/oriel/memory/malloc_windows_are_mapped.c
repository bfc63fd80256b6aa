/* With the shared heap, a neighbour reaches a window over a large block from malloc as it does one
 * over MPI_Alloc_mem: with no message and no help from the kernel. */
#include "counters.h"

enum { BYTES = 64 << 10 };

static void put_it_all(window_t *w)
{
    static char data[BYTES];
    fill_pattern(data, BYTES, 1);
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    counters_t before = counters_of(w);
    CHECK_OK(
        MPI_Put(data, BYTES, MPI_BYTE, w->next, byte_at(w, w->next, 0), BYTES, MPI_BYTE, w->win));
    CHECK_OK(MPI_Win_flush(w->next, w->win));
    counters_t used = counters_since(w, before);
    CHECK_EQ(used.copy_bytes + used.rkey_bytes, 0);
    CHECK(used.message_bytes < BYTES);
    epoch_close(w, w->next);
    CHECK_BYTES(w->base, data, BYTES);
}

static void rule(void)
{
    on_counted_window(WINDOW_CREATE_MALLOC, BYTES, put_it_all);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, BYTES, put_it_all);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
