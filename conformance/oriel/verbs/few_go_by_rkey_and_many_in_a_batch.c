/* Over RDMA, up to four short puts or gets and their flush send no message, more of them share one,
 * and a short epoch sends its lock and its unlock. Detaching one region leaves the key of another
 * in use. Data with gaps goes by rkey if its rows are long. */
#include "counters.h"

#include <stdlib.h>
#include <string.h>

enum { CELLS = 100, FEW = 4, ROWS = 3, ROW = 20000 };

static int64_t values[CELLS];
static int count;

static void move_cells(window_t *w)
{
    for (int i = 0; i < count; i++)
        i % 2 ? get_cell(w, &values[i], w->next, i) : put_cell(w, &values[i], w->next, i);
    MPI_Win_flush(w->next, w->win);
}

static void short_epoch(window_t *w)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    put_cell(w, values, w->next, 0);
    MPI_Win_unlock(w->next, w->win);
}

static void use_and_detach_another_region(window_t *w)
{
    static int64_t other;
    MPI_Aint *addresses = allocate(w->size * sizeof *addresses);
    MPI_Win_attach(w->win, &other, CELL);
    gather_addresses(w->comm, &other, addresses);
    for (int i = 0; i < 2; i++) {
        MPI_Put(values, 1, MPI_INT64_T, w->next, addresses[w->next], 1, MPI_INT64_T, w->win);
        MPI_Win_flush(w->next, w->win);
    }
    meet(w->comm);
    MPI_Win_detach(w->win, &other);
    meet(w->comm);
    free(addresses);
}

static void count_messages(window_t *w)
{
    CHECK_EQ(cost_of(w, short_epoch).messages, 2);
    meet(w->comm);
    MPI_Win_lock_all(0, w->win);
    read_cell(w, w->next, 0);
    if (window_is_dynamic(w))
        use_and_detach_another_region(w);
    for (count = 1; count <= FEW; count++) {
        counters_t before = counters_of(w);
        move_cells(w);
        CHECK_EQ(counters_since(w, before).messages, 0);
        CHECK_EQ(counters_since(w, before).rkey_bytes, count * CELL);
    }
    count = CELLS;
    CHECK_EQ(cost_of(w, move_cells).messages, 1);
    MPI_Win_unlock_all(w->win);
}

/* The third round finds the rows' registrations in the cache. */
static void move_long_rows(window_t *w)
{
    static unsigned char local[ROWS][2 * ROW], wanted[ROWS][2 * ROW];
    MPI_Datatype rows;
    MPI_Type_vector(ROWS, ROW, 2 * ROW, MPI_BYTE, &rows);
    MPI_Type_commit(&rows);
    MPI_Aint at = byte_at(w, w->next, 0);
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < 3; round++) {
        counters_t before = counters_of(w);
        fill_pattern(local, sizeof local, round);
        memcpy(wanted, local, sizeof local);
        MPI_Put(local, 1, rows, w->next, at, 1, rows, w->win);
        MPI_Win_flush(w->next, w->win);
        MPI_Get(local, ROWS * ROW, MPI_BYTE, w->next, at, 1, rows, w->win);
        MPI_Win_flush(w->next, w->win);
        CHECK_EQ(counters_since(w, before).rkey_bytes, 2 * ROWS * ROW);
        for (int row = 0; row < ROWS; row++)
            CHECK_BYTES((char *)local + row * ROW, wanted[row], ROW);
    }
    MPI_Win_unlock_all(w->win);
    MPI_Type_free(&rows);
}

static void rule(void)
{
    on_counted_window(WINDOW_ALLOCATE, CELLS * CELL, count_messages);
    on_counted_window(WINDOW_CREATE_MALLOC, CELLS * CELL, count_messages);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, CELLS * CELL, count_messages);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, 2 * ROWS * ROW, move_long_rows);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
