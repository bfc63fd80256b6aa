/* MPI-5.0 12.5.4, "Flush and Sync": after MPI_Win_flush or MPI_Win_flush_all the data is at the
 * target, which sees it as soon as a message tells it to look. */
#include "window.h"

#include <stdlib.h>

enum { BYTES = 1 << 20 };

static void flush_then_tell(window_t *w)
{
    const int lengths[] = {8, 3000, BYTES};
    unsigned char *sent = allocate(BYTES);
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < 12; round++) {
        int length = lengths[round % 3], tail = length - 8;
        MPI_Aint at = byte_at(w, w->next, 0);
        check_case("round %d", round);
        fill_pattern(sent, length, round);
        if (w->rank % 2 == 0 && round < 6)
            MPI_Put(sent, length, MPI_BYTE, w->next, at, length, MPI_BYTE, w->win);
        else if (w->rank % 2 == 0)
            MPI_Accumulate(sent, length, MPI_BYTE, w->next, at, length, MPI_BYTE, MPI_REPLACE,
                           w->win);
        if (round % 2 == 0)
            MPI_Win_flush(w->next, w->win);
        else
            MPI_Win_flush_all(w->win);
        meet(w->comm);
        MPI_Win_sync(w->win);
        /* The last bytes to be sent are the likeliest to be late. */
        if (w->previous % 2 == 0 && CHECK_BYTES(w->base + tail, sent + tail, 8))
            CHECK_BYTES(w->base, sent, length);
        meet(w->comm);
    }
    MPI_Win_unlock_all(w->win);
    free(sent);
}

static void rule(void)
{
    on_every_window(BYTES, flush_then_tell);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
