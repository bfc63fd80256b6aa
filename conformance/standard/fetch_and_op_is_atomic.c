/* MPI-5.0 12.7.1, "Atomicity": concurrent fetch-and-adds each see a value of their own. */
#include "window.h"

enum { DRAWS = 50 };

static void draw_tickets(window_t *w)
{
    int64_t one = 1, tickets[DRAWS], sum = 0, squares = 0, total = DRAWS * w->size;
    int last = w->size - 1;
    epoch_open(w, last);
    for (int i = 0; i < DRAWS; i++)
        MPI_Fetch_and_op(&one, &tickets[i], MPI_INT64_T, last, cell_at(w, last, 1), MPI_SUM,
                         w->win);
    epoch_close(w, last);
    for (int i = 0; i < DRAWS; i++) {
        sum += tickets[i];
        squares += tickets[i] * tickets[i];
    }
    CHECK_EQ(w->cells[1], w->rank == last ? total : 0);
    CHECK_EQ(sum_over(w->comm, sum), total * (total - 1) / 2);
    CHECK_EQ(sum_over(w->comm, squares), total * (total - 1) * (2 * total - 1) / 6);
}

static void rule(void)
{
    on_every_window_and_epoch(2 * CELL, draw_tickets);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
