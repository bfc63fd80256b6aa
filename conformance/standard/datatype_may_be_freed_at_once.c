/* MPI-5.0 5.1.9, "Commit and Free": a pending operation completes as usual after its datatypes
 * are freed, even when a new type takes over their handle. */
#include "window.h"

enum { ROWS = 8, PICKS = 20, WIDTH = PICKS * (ROWS + 1) };

static void get_with_passing_types(window_t *w)
{
    int64_t got[ROWS][WIDTH] = {{0}};
    for (int i = 0; i < ROWS * WIDTH; i++)
        w->cells[i] = i + 1;
    epoch_open(w, w->next);
    for (int row = 0; row < ROWS; row++) {
        MPI_Datatype type;
        MPI_Type_vector(PICKS, 1, row + 2, MPI_INT64_T, &type);
        MPI_Type_commit(&type);
        MPI_Get(got[row], 1, type, w->next, cell_at(w, w->next, row * WIDTH), 1, type, w->win);
        MPI_Type_free(&type);
    }
    epoch_close(w, w->next);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < WIDTH; i++) {
            bool picked = i % (row + 2) == 0 && i / (row + 2) < PICKS;
            CHECK_EQ(got[row][i], picked ? row * WIDTH + i + 1 : 0);
        }
    }
}

static void rule(void)
{
    on_every_window_and_epoch(ROWS * WIDTH * CELL, get_with_passing_types);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
