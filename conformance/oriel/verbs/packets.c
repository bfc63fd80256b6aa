/* Prints "ROW<tab>FIGURE" lines: the packets that each kind of operation takes, and the MiB that a
 * rank has pinned. It needs two ranks that share the Soft-RoCE device rxe0, whose counter then
 * includes both directions and the acknowledgements. The target waits inside MPI. */
#include "process.h"
#include "rxe.h"
#include "window.h"

#include <stdio.h>

enum { ORIGIN, TARGET };
enum { LONGEST = 1 << 20, BATCHES = 3 };

typedef struct row {
    const char *name;
    enum { PUTS, GETS, FETCHES } kind;
    int bytes, count, repeats;
    bool in_own_epoch;
} row_t;

static const row_t rows[] = {
    {"8-byte put, flush", PUTS, CELL, 1, 20, false},
    {"8-byte get, flush", GETS, CELL, 1, 20, false},
    {"100 8-byte puts, flush", PUTS, CELL, 100, 5, false},
    {"fetch-and-op, flush", FETCHES, CELL, 1, 20, false},
    {"lock, 8-byte put, unlock", PUTS, CELL, 1, 20, true},
    {"1 MiB put, flush", PUTS, LONGEST, 1, 2, false},
    {"1 MiB get, flush", GETS, LONGEST, 1, 2, false},
};

static void perform(const window_t *w, const row_t *row)
{
    static int64_t buffer[LONGEST / CELL];
    if (row->in_own_epoch)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    for (int i = 0; i < row->count; i++) {
        MPI_Aint at = cell_at(w, TARGET, 2 * i); /* apart, so that no two can be joined */
        if (row->kind == PUTS)
            MPI_Put(buffer, row->bytes, MPI_BYTE, TARGET, at, row->bytes, MPI_BYTE, w->win);
        else if (row->kind == GETS)
            MPI_Get(buffer, row->bytes, MPI_BYTE, TARGET, at, row->bytes, MPI_BYTE, w->win);
        else
            MPI_Fetch_and_op(buffer, buffer + 1, MPI_INT64_T, TARGET, at, MPI_SUM, w->win);
    }
    CHECK_OK(row->in_own_epoch ? MPI_Win_unlock(TARGET, w->win) : MPI_Win_flush(TARGET, w->win));
}

/* The least of some batches, which leaves out connecting, keep-alives and retransmissions. */
static double packets_for(const window_t *w, const row_t *row)
{
    int64_t least = INT64_MAX;
    if (!row->in_own_epoch)
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
    for (int64_t batch = 0, before = rxe_counter("sent_pkts"); batch < BATCHES; batch++) {
        for (int i = 0; i < row->repeats; i++)
            perform(w, row);
        int64_t after = rxe_counter("sent_pkts");
        least = after - before < least ? after - before : least;
        before = after;
    }
    if (!row->in_own_epoch)
        MPI_Win_unlock(TARGET, w->win);
    return (double)least / row->repeats;
}

static void measure(window_t *w)
{
    const char *flavor = window_is_dynamic(w) ? "dynamic" : "allocate";
    for (int i = 0; i < COUNT_OF(rows) && w->rank == ORIGIN; i++) {
        printf("%s: %s\t%.1f\n", flavor, rows[i].name, packets_for(w, &rows[i]));
        fflush(stdout);
    }
    meet(w->comm);
    double pinned = (double)sum_over(w->comm, process_figure("VmPin")) / 1024 / w->size;
    if (w->rank == ORIGIN)
        printf("%s: MiB pinned per rank\t%.0f\n", flavor, pinned);
}

static void rule(void)
{
    if (world_size != 2)
        return;
    on_window(WINDOW_ALLOCATE, LONGEST, MPI_INFO_NULL, measure);
    on_window(WINDOW_DYNAMIC_MALLOC, LONGEST, MPI_INFO_NULL, measure);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
