/* MPI-5.0 12.5.4, "Flush and Sync": after MPI_Win_flush_local or MPI_Win_flush_local_all a source
 * may be overwritten, and the data of a get has arrived. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 300000 };

static void reuse_buffer(window_t *w)
{
    const int lengths[] = {8, 24, 5000, 20000, 100000, 150000};
    unsigned char *buffer = allocate(BYTES), *wanted = allocate(BYTES), *theirs = allocate(BYTES);
    fill_pattern(w->base + BYTES, BYTES, w->rank);
    fill_pattern(theirs, BYTES, w->next);
    window_settle(w);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0, at = 0; i < COUNT_OF(lengths); at += lengths[i++]) {
        fill_pattern(buffer, lengths[i], 100 + i);
        memcpy(wanted + at, buffer, lengths[i]);
        MPI_Put(buffer, lengths[i], MPI_BYTE, w->next, byte_at(w, w->next, at), lengths[i],
                MPI_BYTE, w->win);
        CHECK_OK(i % 2 ? MPI_Win_flush_local(w->next, w->win) : MPI_Win_flush_local_all(w->win));
        memset(buffer, 0, lengths[i]);
        MPI_Get(buffer, lengths[i], MPI_BYTE, w->next, byte_at(w, w->next, BYTES), lengths[i],
                MPI_BYTE, w->win);
        CHECK_OK(i % 2 ? MPI_Win_flush_local_all(w->win) : MPI_Win_flush_local(w->next, w->win));
        CHECK_BYTES(buffer, theirs, lengths[i]);
    }
    MPI_Win_unlock_all(w->win);
    window_settle(w);
    CHECK_BYTES(w->base, wanted, BYTES);
    free(buffer);
    free(wanted);
    free(theirs);
}

static void rule(void)
{
    on_every_window(2 * BYTES, reuse_buffer);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
