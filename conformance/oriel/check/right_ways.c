/* Right programs that look wrong to a checker which is not careful. This is built with -O3. */
#include "window.h"
#include "workers.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The host may lack it, and --check must not seem to have it then. */
#if MPI_VERSION < 4
int MPI_Isendrecv(const void *, int, MPI_Datatype, int, int, void *, int, MPI_Datatype, int, int,
                  MPI_Comm, MPI_Request *);
#endif
#pragma weak MPI_Isendrecv

enum { PAIRS = 64 };

static const int64_t one = 1;

/* The compiler loads both members of each pair, and keeps one. */
__attribute__((noinline)) static int64_t sum_of_firsts(const int64_t *pairs, int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += pairs[2 * i];
    return sum;
}

static void load_beside_a_put(window_t *w)
{
    MPI_Win_fence(0, w->win);
    put_cell(w, &one, w->next, 9);
    CHECK_EQ(sum_of_firsts(w->cells, (int)(w->bytes / CELL / 2)), 0);
    MPI_Win_fence(0, w->win);
}

/* These hosts do not say which message it has matched. */
static void exchange_with_wildcards(window_t *w)
{
    MPI_Request request;
    if (MPI_Isendrecv == NULL)
        return;
    MPI_Win_lock_all(0, w->win);
    put_cell(w, &one, w->next, 0);
    MPI_Win_flush_all(w->win);
    MPI_Isendrecv(NULL, 0, MPI_BYTE, w->next, 7, NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG,
                  w->comm, &request);
    await(&request);
    CHECK_EQ(w->cells[0], 1);
    MPI_Win_unlock_all(w->win);
}

static int use_window_in_callback(MPI_Comm comm, int key, void *extra, void *value, void *copy,
                                  int *is_copied)
{
    const window_t *w = extra;
    (void)key, (void)value, (void)copy;
    put_cell(w, &one, w->next, 0);
    MPI_Win_flush_all(w->win);
    meet(comm);
    CHECK_EQ(read_cell(w, w->rank, 0), 1);
    *is_copied = 0;
    return MPI_SUCCESS;
}

static void duplicate_with_a_callback(window_t *w)
{
    int key;
    MPI_Comm copy;
    MPI_Win_lock_all(0, w->win);
    MPI_Comm_create_keyval(use_window_in_callback, MPI_COMM_NULL_DELETE_FN, &key, w);
    MPI_Comm_set_attr(w->comm, key, NULL);
    MPI_Comm_dup(w->comm, &copy);
    MPI_Comm_delete_attr(w->comm, key);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&copy);
    MPI_Win_unlock_all(w->win);
}

static void pass_a_flag_in_shared_memory(window_t *w)
{
    MPI_Aint bytes;
    int unit;
    volatile int64_t *flag;
    MPI_Win_shared_query(w->win, 0, &bytes, &unit, (void *)&flag);
    MPI_Win_lock_all(0, w->win);
    if (w->rank == 0 && w->size > 1) {
        put_cell(w, &one, 1, 1);
        MPI_Win_flush(1, w->win);
        MPI_Win_sync(w->win);
        *flag = 1;
    } else if (w->rank == 1) {
        while (*flag == 0)
            sched_yield();
        MPI_Win_sync(w->win);
        CHECK_EQ(w->cells[1], 1);
    }
    MPI_Win_unlock_all(w->win);
}

/* The threads take turns by a flag that gives no order, as malloc's own lock does not. */
static void reuse_memory(const window_t *w, int thread)
{
    static atomic_int turn;
    static int64_t cell;
    MPI_Win win;
    (void)w;
    while (atomic_load_explicit(&turn, memory_order_relaxed) != thread)
        sched_yield();
    MPI_Win_create(&cell, CELL, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    *(volatile int64_t *)&cell = 0;
    MPI_Win_fence(0, win);
    MPI_Put(&one, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(cell, 1);
    MPI_Win_free(&win);
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, 2 * PAIRS * CELL, MPI_INFO_NULL, load_beside_a_put);
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, exchange_with_wildcards);
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, duplicate_with_a_callback);
    on_window(WINDOW_SHARED, 2 * CELL, MPI_INFO_NULL, pass_a_flag_in_shared_memory);
    in_threads(2, NULL, reuse_memory);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
