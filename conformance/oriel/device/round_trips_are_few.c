/* On the message route a short epoch costs a round trip for its lock and one for the rest. A
 * thousand small operations with a flush cost one, as does a strided accumulate, whose datatype
 * travels as a layout. */
#include "counters.h"
#include "operation.h"
#include "window.h"

enum { CELLS = 2000, OPERATIONS = 1000, OVERHEAD = 512 };

static routine_t routine;
static int64_t values[OPERATIONS], got[OPERATIONS];

static void short_epoch(window_t *w)
{
    operation_t call = operation_on_cell(w, w->next, 1, got);
    MPI_Win_lock(routine % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    operation_start(routine, &call);
    MPI_Win_unlock(w->next, w->win);
}

static void many_puts(window_t *w)
{
    for (int i = 0; i < OPERATIONS; i++) {
        values[i] = i;
        put_cell(w, &values[i], w->next, 2 * i);
    }
    MPI_Win_flush(w->next, w->win);
}

static void strided_accumulate(window_t *w)
{
    MPI_Datatype strided;
    MPI_Type_vector(OPERATIONS, 1, 2, MPI_INT64_T, &strided);
    MPI_Type_commit(&strided);
    MPI_Accumulate(values, OPERATIONS, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1, strided,
                   MPI_SUM, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Type_free(&strided);
}

static void many_gets(window_t *w)
{
    for (int i = 0; i < OPERATIONS; i++)
        get_cell(w, &got[i], w->next, 2 * i);
    MPI_Win_flush(w->next, w->win);
}

static void count_round_trips(window_t *w)
{
    window_fn *const batches[] = {many_puts, strided_accumulate, many_gets};
    for (routine = PUT; routine < RPUT; routine++) {
        counters_t used = cost_of(w, short_epoch);
        CHECK_EQ(used.round_trips, 2);
        CHECK_EQ(used.messages, 2);
    }
    meet(w->comm);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < COUNT_OF(batches); i++) {
        counters_t used = cost_of(w, batches[i]);
        check_case("batch %d", i);
        CHECK_EQ(used.round_trips, 1);
        CHECK(used.messages <= OPERATIONS / 100);
        CHECK(batches[i] != strided_accumulate ||
              used.message_bytes < OPERATIONS * CELL + OVERHEAD);
    }
    MPI_Win_unlock_all(w->win);
    for (int i = 0; i < OPERATIONS; i++)
        CHECK_EQ(got[i], (1 + TRIES) * i);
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
