/* Beyond MPI-5.0 12.5.3, which promises no fairness: a writer gets its lock although two readers
 * hand theirs on, each staying until the other is in again or its time is up. So new readers must
 * be kept out for as long as a reader stays. The readers stop only once the writer has been in.
 *
 *   writer_gets_in_among_slow_readers [SECONDS]     how long a reader stays at most */
#include "lock.h"

#include <stdlib.h>

enum { WRITER, READERS = 2 };
enum { ENTRIES, WRITTEN };

static double stay_seconds;

static void read_until_written(const window_t *w, lock_kind_t kind, int64_t round)
{
    for (bool is_first = true, is_written = false; !is_written; is_first = false) {
        lock_take(w, kind, WRITER);
        int64_t entries = fetch_cell(w, MPI_SUM, 1, WRITER, ENTRIES) + 1;
        is_written = read_cell(w, WRITER, WRITTEN) == round;
        if (is_first)
            notify(w->comm, WRITER);
        for (double start = MPI_Wtime(); !is_written && MPI_Wtime() - start < stay_seconds;) {
            linger();
            if (fetch_cell(w, MPI_NO_OP, 0, WRITER, ENTRIES) != entries)
                break;
        }
        lock_release(w, kind, WRITER);
    }
}

static void write_once(const window_t *w, int64_t round)
{
    for (int reader = 1; reader <= READERS; reader++)
        await_notice(w->comm, reader);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WRITER, 0, w->win);
    int64_t entries = read_cell(w, WRITER, ENTRIES);
    linger();
    CHECK_EQ(read_cell(w, WRITER, ENTRIES), entries);
    put_cell(w, &round, WRITER, WRITTEN);
    MPI_Win_unlock(WRITER, w->win);
}

static void compete(window_t *w)
{
    for (lock_kind_t kind = LOCK_SHARED; kind <= LOCK_ALL; kind++) {
        check_epoch(lock_name(kind));
        if (w->rank == WRITER)
            write_once(w, kind + 1);
        else if (w->rank <= READERS)
            read_until_written(w, kind, kind + 1);
        meet(w->comm);
    }
}

static void rule(void)
{
    if (world_size > READERS)
        on_window(WINDOW_ALLOCATE, 2 * CELL, MPI_INFO_NULL, compete);
}

int main(int argc, char **argv)
{
    stay_seconds = argc > 1 ? strtod(argv[1], NULL) : 0.03;
    return check_run(argc, argv, rule);
}
