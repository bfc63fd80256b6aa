/* Beyond MPI-5.0 12.5.3, which lets a lock be taken late: once its epoch is open, an operation
 * waits for nobody's lock. The target asks for its own exclusive lock after that, and keeps it
 * until it has a message that the origin sends after the operation. If the operation waited for
 * that lock, neither would go on. */
#include "lock.h"
#include "operation.h"

enum { ORIGIN, TARGET };

static void operate_and_tell(const window_t *w, lock_kind_t kind, routine_t routine)
{
    int64_t result = -1;
    MPI_Request request = MPI_REQUEST_NULL, message;
    operation_t call = operation_on_cell(w, TARGET, 0, &result);
    lock_take(w, kind, TARGET);
    notify(w->comm, TARGET);
    await_notice(w->comm, TARGET);
    linger();
    CHECK_OK(operation_call(routine, &call, &request));
    MPI_Isend(NULL, 0, MPI_BYTE, TARGET, 0, w->comm, &message);
    await(&request);
    lock_release(w, kind, TARGET);
    await(&message);
}

static void lock_until_told(const window_t *w, routine_t routine)
{
    MPI_Request message;
    MPI_Irecv(NULL, 0, MPI_BYTE, ORIGIN, 0, w->comm, &message);
    await_notice(w->comm, ORIGIN);
    notify(w->comm, ORIGIN);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    await(&message);
    CHECK_EQ(w->cells[0], routine_plain(routine) == GET ? 0 : -1);
    w->cells[0] = 0;
    MPI_Win_unlock(TARGET, w->win);
}

static void try_each_routine(window_t *w)
{
    for (lock_kind_t kind = 0; kind < LOCK_KINDS; kind++) {
        for (routine_t routine = 0; routine < ROUTINES; routine++) {
            check_case("%s under %s", routine_name(routine), lock_name(kind));
            if (w->rank == ORIGIN)
                operate_and_tell(w, kind, routine);
            else if (w->rank == TARGET)
                lock_until_told(w, routine);
            meet(w->comm);
        }
    }
}

static void rule(void)
{
    if (world_size > 1)
        on_window(WINDOW_CREATE_MIXED, CELL, MPI_INFO_NULL, try_each_routine);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
