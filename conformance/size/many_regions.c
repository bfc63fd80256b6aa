/* Beyond MPI-5.0 12.2.4, which lets an attach fail: a window holds 200,000 regions, attached and
 * detached in rising, falling or scattered order, and each can be read. */
#include "window.h"

enum { REGIONS = 200000, SPACING = 2, COPRIME = 104729, SAMPLE = 7 };

static int region_of(int turn, int order)
{
    if (order == 2)
        return (int)((int64_t)turn * COPRIME % REGIONS);
    return order == 0 ? turn : REGIONS - 1 - turn;
}

static void attach_many(window_t *w)
{
    static int64_t got[REGIONS];
    MPI_Win_detach(w->win, w->base);
    for (int order = 0; order < 3; order++) {
        check_case("order %d", order);
        for (int turn = 0; turn < REGIONS; turn++) {
            int i = region_of(turn, order);
            w->cells[i * SPACING] = 3 * i + order;
            MPI_Win_attach(w->win, &w->cells[i * SPACING], CELL);
        }
        epoch_choose(w, EPOCH_LOCK_ALL);
        epoch_open(w, w->next);
        for (int i = order; i < REGIONS; i += SAMPLE)
            get_cell(w, &got[i], w->next, i * SPACING);
        epoch_close(w, w->next);
        for (int i = order; i < REGIONS; i += SAMPLE)
            CHECK_EQ(got[i], 3 * i + order);
        for (int turn = 0; turn < REGIONS; turn++)
            MPI_Win_detach(w->win, &w->cells[region_of(turn, (order + w->kind) % 3) * SPACING]);
    }
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_ALLOC_MEM, REGIONS * SPACING * CELL, MPI_INFO_NULL, attach_many);
    on_window(WINDOW_DYNAMIC_MALLOC, REGIONS * SPACING * CELL, MPI_INFO_NULL, attach_many);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
