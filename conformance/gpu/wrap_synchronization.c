/* The calls at which a window meets its mirror, and those that give an operation's buffers back. */
#include "loan.h"
#include "wrap.h"

#include <stdlib.h>
#include <string.h>

/* A call that reports a refused access has completed the other operations all the same. */
static int completed(int code, MPI_Win win, int rank, uint64_t mark)
{
    if (code == MPI_SUCCESS || error_class_of(code) == MPI_ERR_RMA_RANGE)
        loans_end_on(win, rank, mark);
    return code;
}

/* For the calls that let others see this rank's stores. Returns a mark for `completed`. */
static uint64_t publish(MPI_Win win)
{
    window_exchange(win);
    return loans_mark();
}

/* For the calls that let this rank see the operations of others. */
static int observe(int code, MPI_Win win)
{
    window_exchange(win);
    return code;
}

WRAP(int, MPI_Win_fence, int assertions, MPI_Win win)
{
    uint64_t mark = publish(win);
    return observe(completed(REAL(MPI_Win_fence)(assertions, win), win, LOANS_ANY_RANK, mark), win);
}

WRAP(int, MPI_Win_post, MPI_Group group, int assertions, MPI_Win win)
{
    publish(win);
    return REAL(MPI_Win_post)(group, assertions, win);
}

WRAP(int, MPI_Win_complete, MPI_Win win)
{
    uint64_t mark = loans_mark();
    return completed(REAL(MPI_Win_complete)(win), win, LOANS_ANY_RANK, mark);
}

WRAP(int, MPI_Win_wait, MPI_Win win)
{
    return observe(REAL(MPI_Win_wait)(win), win);
}

WRAP(int, MPI_Win_test, MPI_Win win, int *is_over)
{
    return observe(REAL(MPI_Win_test)(win, is_over), win);
}

WRAP(int, MPI_Win_lock, int kind, int rank, int assertions, MPI_Win win)
{
    return observe(REAL(MPI_Win_lock)(kind, rank, assertions, win), win);
}

WRAP(int, MPI_Win_lock_all, int assertions, MPI_Win win)
{
    return observe(REAL(MPI_Win_lock_all)(assertions, win), win);
}

WRAP(int, MPI_Win_unlock, int rank, MPI_Win win)
{
    uint64_t mark = publish(win);
    return completed(REAL(MPI_Win_unlock)(rank, win), win, rank, mark);
}

WRAP(int, MPI_Win_unlock_all, MPI_Win win)
{
    uint64_t mark = publish(win);
    return completed(REAL(MPI_Win_unlock_all)(win), win, LOANS_ANY_RANK, mark);
}

WRAP(int, MPI_Win_sync, MPI_Win win)
{
    return observe(REAL(MPI_Win_sync)(win), win);
}

WRAP(int, MPI_Win_flush, int rank, MPI_Win win)
{
    uint64_t mark = loans_mark();
    return completed(REAL(MPI_Win_flush)(rank, win), win, rank, mark);
}

WRAP(int, MPI_Win_flush_local, int rank, MPI_Win win)
{
    uint64_t mark = loans_mark();
    return completed(REAL(MPI_Win_flush_local)(rank, win), win, rank, mark);
}

WRAP(int, MPI_Win_flush_all, MPI_Win win)
{
    uint64_t mark = loans_mark();
    return completed(REAL(MPI_Win_flush_all)(win), win, LOANS_ANY_RANK, mark);
}

WRAP(int, MPI_Win_flush_local_all, MPI_Win win)
{
    uint64_t mark = loans_mark();
    return completed(REAL(MPI_Win_flush_local_all)(win), win, LOANS_ANY_RANK, mark);
}

/* Requests, as they were before a call that may complete some of them. */
typedef struct watch {
    int count;
    MPI_Request *before;
    const MPI_Request *after;
    uint64_t mark;
} watch_t;

static watch_t watch_begin(int count, const MPI_Request *requests)
{
    size_t bytes = count * sizeof *requests;
    return (watch_t){count, memcpy(allocate(bytes), requests, bytes), requests, loans_mark()};
}

static int watch_end(const watch_t *watch, int code)
{
    for (int i = 0; i < watch->count; i++) {
        if (watch->after[i] == MPI_REQUEST_NULL)
            loans_end_with(watch->before[i], watch->mark);
    }
    free(watch->before);
    return code;
}

WRAP(int, MPI_Test, MPI_Request *request, int *is_done, MPI_Status *status)
{
    watch_t watch = watch_begin(1, request);
    return watch_end(&watch, REAL(MPI_Test)(request, is_done, status));
}

WRAP(int, MPI_Wait, MPI_Request *request, MPI_Status *status)
{
    watch_t watch = watch_begin(1, request);
    return watch_end(&watch, REAL(MPI_Wait)(request, status));
}

WRAP(int, MPI_Waitall, int count, MPI_Request requests[], MPI_Status statuses[])
{
    watch_t watch = watch_begin(count, requests);
    return watch_end(&watch, REAL(MPI_Waitall)(count, requests, statuses));
}

WRAP(int, MPI_Waitany, int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    watch_t watch = watch_begin(count, requests);
    return watch_end(&watch, REAL(MPI_Waitany)(count, requests, index, status));
}

WRAP(int, MPI_Request_get_status, MPI_Request request, int *is_done, MPI_Status *status)
{
    uint64_t mark = loans_mark();
    int code = REAL(MPI_Request_get_status)(request, is_done, status);
    if (code == MPI_SUCCESS && *is_done)
        loans_end_with(request, mark);
    return code;
}
