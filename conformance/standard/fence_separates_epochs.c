/* MPI-5.0 12.5.1, "Fence", and 12.5.5, "Assertions": an operation touches its target only after
 * the target's opening fence and is complete at the closing one, under any true assertions. */
#include "window.h"

static void pass_values_round(window_t *w)
{
    const int opening[] = {0, MPI_MODE_NOPRECEDE};
    const int closing[] = {0, MPI_MODE_NOSTORE, MPI_MODE_NOPUT,
                           MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED};
    for (int round = 0; round < 8; round++) {
        int64_t sent = 100 + round, got = -1;
        check_case("round %d", round);
        if (round / 2 % 4 == 0 && w->rank == w->size - 1)
            linger();
        w->cells[0] = -1;
        w->cells[1] = round;
        MPI_Win_fence(opening[round % 2], w->win);
        put_cell(w, &sent, w->next, 0);
        get_cell(w, &got, w->next, 1);
        MPI_Win_fence(closing[round / 2], w->win);
        CHECK_EQ(w->cells[0], sent);
        CHECK_EQ(got, round);
    }
}

static void rule(void)
{
    on_every_window(2 * CELL, pass_values_round);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
