/* Beyond MPI-5.0 12.5.3, which lets any lock wait: a writer that is only waiting does not stop
 * readers. One rank keeps its shared lock until another has made many short reads, each under a
 * lock of its own. A stack that holds each read up for long does not finish before the timeout. */
#include "lock.h"

enum { WRITER, HOLDER, READER };
enum { READS = 200 };

static void read_beside(const window_t *w, lock_kind_t held, lock_kind_t brief, int64_t old)
{
    check_case("the holder has a %s, and the reader a %s", lock_name(held), lock_name(brief));
    if (w->rank == HOLDER) {
        lock_take(w, held, WRITER);
        CHECK_EQ(read_cell(w, WRITER, 0), old);
    }
    meet(w->comm);
    if (w->rank == WRITER) {
        notify(w->comm, READER);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WRITER, 0, w->win);
        w->cells[0]++;
        MPI_Win_unlock(WRITER, w->win);
    } else if (w->rank == HOLDER) {
        await_notice(w->comm, READER);
        lock_release(w, held, WRITER);
    } else if (w->rank == READER) {
        await_notice(w->comm, WRITER);
        linger();
        for (int i = 0; i < READS; i++) {
            int64_t seen = -1;
            lock_take(w, brief, WRITER);
            get_cell(w, &seen, WRITER, 0);
            lock_release(w, brief, WRITER);
            CHECK_EQ(seen, old);
        }
        notify(w->comm, HOLDER);
    }
    meet(w->comm);
}

static void try_each_kind(window_t *w)
{
    int64_t writes = 0;
    for (lock_kind_t held = LOCK_SHARED; held <= LOCK_ALL; held++) {
        for (lock_kind_t brief = LOCK_SHARED; brief <= LOCK_ALL; brief++)
            read_beside(w, held, brief, writes++);
    }
}

static void rule(void)
{
    if (world_size > READER)
        on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, try_each_kind);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
