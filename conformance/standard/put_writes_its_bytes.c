/* MPI-5.0 12.3.1, "Put": the origin's bytes arrive at the target displacement, at any length and
 * alignment, and no other byte changes. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 192 << 10, GAP = 3 };
static const int lengths[] = {1,  2,  3,   4,    7,    8,    9,     16,
                              31, 64, 255, 1000, 4097, 8192, 33001, 140003};

static void put_runs(window_t *w)
{
    unsigned char *source = allocate(BYTES), *theirs = allocate(BYTES), *wanted = allocate(BYTES);
    fill_pattern(source, BYTES, w->rank);
    fill_pattern(theirs, BYTES, w->previous);
    epoch_open(w, w->next);
    for (int i = 0, at = 0; i < COUNT_OF(lengths); at += lengths[i++] + GAP) {
        MPI_Put(source + i, lengths[i], MPI_BYTE, w->next, byte_at(w, w->next, at), lengths[i],
                MPI_BYTE, w->win);
        memcpy(wanted + at, theirs + i, lengths[i]);
    }
    epoch_close(w, w->next);
    CHECK_BYTES(w->base, wanted, BYTES);
    free(source);
    free(theirs);
    free(wanted);
}

static void rule(void)
{
    on_every_window_and_epoch(BYTES, put_runs);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
