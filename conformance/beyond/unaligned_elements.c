/* Beyond MPI-5.0 12.3.4: the elements of an accumulate need no alignment, and stay atomic where
 * they straddle a cache line or a page. */
#include "window.h"

#include <string.h>

enum {
    BYTES = 3 << 14,
    COUNT = BYTES / CELL - 1,
    SHIFT = 3,
    STRADDLER = (1 << 14) / CELL - 1,
    ROUNDS = 40
};

static void add_off_alignment(window_t *w)
{
    static int64_t steps[COUNT], sums[COUNT];
    const int64_t step = INT64_C(0x0000008080808081);
    for (int i = 0; i < COUNT; i++)
        steps[i] = step;
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, 0);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Accumulate(steps, COUNT, MPI_INT64_T, 0, byte_at(w, 0, SHIFT), COUNT, MPI_INT64_T,
                       MPI_SUM, w->win);
        MPI_Accumulate(&step, 1, MPI_INT64_T, 0, cell_at(w, 0, STRADDLER) + SHIFT, 1, MPI_INT64_T,
                       MPI_SUM, w->win);
    }
    epoch_close(w, 0);
    memcpy(sums, w->base + SHIFT, sizeof sums);
    for (int i = 0; w->rank == 0 && i < COUNT; i++)
        CHECK_EQ(sums[i], step * ROUNDS * w->size * (i == STRADDLER ? 2 : 1));
}

static void rule(void)
{
    on_main_windows(BYTES, add_off_alignment);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
