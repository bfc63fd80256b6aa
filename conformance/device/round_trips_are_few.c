/* On the message route a short epoch costs one round trip, as do a thousand small operations with
 * a flush and a strided accumulate, whose datatype travels as a layout. */
#include "counters.h"
#include "window.h"

enum { CELLS = 2000, OPERATIONS = 1000, OVERHEAD = 512 };

static void short_epochs(window_t *w)
{
    int64_t one = 1, got = -1;
    for (int round = 0; round < 4; round++) {
        counters_t before = counters_of(w);
        check_case("short epoch %d", round);
        MPI_Win_lock(round % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
        if (round == 0)
            put_cell(w, &one, w->next, 1);
        else if (round == 1)
            add_to_cell(w, &one, w->next, 1);
        else if (round == 2)
            MPI_Fetch_and_op(&one, &got, MPI_INT64_T, w->next, cell_at(w, w->next, 1), MPI_SUM,
                             w->win);
        else
            get_cell(w, &got, w->next, 1);
        MPI_Win_unlock(w->next, w->win);
        counters_t used = counters_since(w, before);
        CHECK_EQ(used.round_trips, 1);
        CHECK_EQ(used.messages, 1);
    }
    CHECK_EQ(got, 3);
}

static void batches(window_t *w)
{
    static int64_t values[OPERATIONS], got[OPERATIONS];
    MPI_Datatype strided;
    MPI_Type_vector(OPERATIONS, 1, 2, MPI_INT64_T, &strided);
    MPI_Type_commit(&strided);
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < 3; round++) {
        counters_t before = counters_of(w);
        check_case("batch %d", round);
        for (int i = 0; round == 0 && i < OPERATIONS; i++) {
            values[i] = i;
            put_cell(w, &values[i], w->next, 2 * i);
        }
        if (round == 1)
            MPI_Accumulate(values, OPERATIONS, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1,
                           strided, MPI_SUM, w->win);
        for (int i = 0; round == 2 && i < OPERATIONS; i++)
            get_cell(w, &got[i], w->next, 2 * i);
        MPI_Win_flush(w->next, w->win);
        counters_t used = counters_since(w, before);
        CHECK_EQ(used.round_trips, 1);
        CHECK(used.messages <= OPERATIONS / 100);
        CHECK(round != 1 || used.message_bytes < OPERATIONS * CELL + OVERHEAD);
    }
    MPI_Win_unlock_all(w->win);
    for (int i = 0; i < OPERATIONS; i++)
        CHECK_EQ(got[i], 2 * i);
    MPI_Type_free(&strided);
}

static void count_round_trips(window_t *w)
{
    short_epochs(w);
    meet(w->comm);
    batches(w);
}

static void rule(void)
{
    on_counted_window(WINDOW_ALLOCATE, CELLS * CELL, count_round_trips);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, CELLS * CELL, count_round_trips);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
