/* With mpi_accumulate_granularity at 8, every accumulate to an aligned word goes through the card:
 * from another node, from a neighbour and from the target itself, and at any length. Soft-RoCE's
 * atomics run on a CPU, so the counters show this, and the sums show that none is lost.
 *
 *   card_does_the_atomics card|cpu    what MPI_Win_get_info should say of a window that may use it
 */
#include "counters.h"

#include <string.h>

enum { ROUNDS = 20, CELLS = 70, COUNTER = 0, REAL = CELLS, SHORTS, ALL_CELLS };

static const char *wanted;

static void increment_by_swapping(const window_t *w)
{
    for (int64_t seen = 0, expected = -1; seen != expected;) {
        int64_t next = (expected = seen) + 1;
        MPI_Compare_and_swap(&next, &expected, &seen, MPI_INT64_T, 0, cell_at(w, 0, COUNTER),
                             w->win);
        MPI_Win_flush(0, w->win);
    }
}

static void update_rank_0(const window_t *w, bool by_card)
{
    static const double half = 0.5;
    static const short one = 1;
    int64_t ones[CELLS];
    for (int i = 0; i < CELLS; i++)
        ones[i] = 1;
    counters_t before = counters_of(w);
    fetch_cell(w, MPI_SUM, 1, 0, COUNTER);
    MPI_Accumulate(ones, CELLS, MPI_INT64_T, 0, cell_at(w, 0, 0), CELLS, MPI_INT64_T, MPI_SUM,
                   w->win);
    MPI_Accumulate(&one, 1, MPI_SHORT, 0, cell_at(w, 0, SHORTS), 1, MPI_SHORT, MPI_SUM, w->win);
    MPI_Win_flush(0, w->win);
    CHECK_EQ(counters_since(w, before).rkey_bytes, by_card ? (1 + CELLS) * CELL : 0);
    MPI_Accumulate(&half, 1, MPI_DOUBLE, 0, cell_at(w, 0, REAL), 1, MPI_DOUBLE, MPI_SUM, w->win);
    increment_by_swapping(w);
}

static void contend(window_t *w)
{
    const char *server = window_is_dynamic(w) ? "cpu" : wanted;
    require_oriel(w->win);
    CHECK_TEXT(hint_of(w->win, "oriel_atomics"), server);
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < ROUNDS; round++)
        update_rank_0(w, strcmp(server, "card") == 0);
    MPI_Win_unlock_all(w->win);
    window_settle(w);
    if (w->rank != 0)
        return;
    double real;
    memcpy(&real, &w->cells[REAL], sizeof real);
    CHECK_EQ(w->cells[COUNTER], 3 * ROUNDS * w->size);
    CHECK_EQ(w->cells[CELLS - 1], ROUNDS * w->size);
    CHECK_EQ(w->cells[SHORTS], ROUNDS * w->size);
    CHECK_EQ((int64_t)(2 * real), ROUNDS * w->size);
}

static void check_is_cpu(window_t *w)
{
    CHECK_TEXT(hint_of(w->win, "oriel_atomics"), w->rank == 0 ? "cpu" : "(unset)");
}

static void rule(void)
{
    MPI_Info words = info_with("mpi_accumulate_granularity", "8");
    on_window(WINDOW_ALLOCATE, ALL_CELLS * CELL, words, contend);
    on_window(WINDOW_CREATE_MALLOC, ALL_CELLS * CELL, words, contend);
    on_window(WINDOW_DYNAMIC_MALLOC, ALL_CELLS * CELL, words, contend);
    on_window(WINDOW_ALLOCATE, CELL, world_rank == 0 ? words : MPI_INFO_NULL, check_is_cpu);
    MPI_Info_free(&words);
}

int main(int argc, char **argv)
{
    wanted = argc > 1 ? argv[1] : "card";
    return check_run(argc, argv, rule);
}
