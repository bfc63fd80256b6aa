/* Beyond MPI-5.0 12.2.4, as MPICH allows: one run of bytes may cross from an attached region into
 * the next, if no byte lies between them. */
#include "window.h"

#include <stdlib.h>

enum { BYTES = 120000, FIRST = 50000 };

static void cross_the_border(window_t *w)
{
    unsigned char *sent = allocate(BYTES), *got = allocate(BYTES);
    fill_pattern(sent, BYTES, 1);
    MPI_Win_detach(w->win, w->base);
    MPI_Win_attach(w->win, w->base + FIRST, BYTES - FIRST);
    MPI_Win_attach(w->win, w->base, FIRST);
    epoch_open(w, w->next);
    MPI_Put(sent, BYTES, MPI_BYTE, w->next, byte_at(w, w->next, 0), BYTES, MPI_BYTE, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, 16, MPI_BYTE, w->next, byte_at(w, w->next, FIRST - 8), 16, MPI_BYTE, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(w->base, sent, BYTES);
    CHECK_BYTES(got, sent + FIRST - 8, 16);
    free(sent);
    free(got);
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_ALLOC_MEM, BYTES, MPI_INFO_NULL, cross_the_border);
    on_window(WINDOW_DYNAMIC_MALLOC, BYTES, MPI_INFO_NULL, cross_the_border);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
