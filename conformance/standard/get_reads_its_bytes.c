/* MPI-5.0 12.3.2, "Get": the target's bytes arrive in the origin buffer, at any length and
 * alignment, and no other byte changes. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 192 << 10, GAP = 5 };
static const int lengths[] = {150001, 32768, 4095, 513, 64, 33, 16, 12, 8, 5, 4, 2, 1};

static void get_runs(window_t *w)
{
    unsigned char *got = allocate(BYTES), *theirs = allocate(BYTES), *wanted = allocate(BYTES);
    fill_pattern(w->base, BYTES, w->rank + w->epoch);
    fill_pattern(theirs, BYTES, w->next + w->epoch);
    epoch_open(w, w->next);
    for (int i = 0, at = 0; i < COUNT_OF(lengths); at += lengths[i++] + GAP) {
        int from = BYTES - lengths[i] - i;
        MPI_Get(got + at, lengths[i], MPI_BYTE, w->next, byte_at(w, w->next, from), lengths[i],
                MPI_BYTE, w->win);
        memcpy(wanted + at, theirs + from, lengths[i]);
    }
    epoch_close(w, w->next);
    CHECK_BYTES(got, wanted, BYTES);
    free(got);
    free(theirs);
    free(wanted);
}

static void rule(void)
{
    on_every_window_and_epoch(BYTES, get_runs);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
