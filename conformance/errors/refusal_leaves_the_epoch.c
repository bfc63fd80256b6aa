/* MPI-5.0 12.5.1, "Fence", and 12.6, "Error Handling": a refused operation neither opens a fence
 * epoch nor closes one, whatever other threads do. A lock shows which state the window is in. */
#include "operation.h"

#include <pthread.h>

enum { FAR = 1 << 20, ROUNDS = 200 };

static void stray(const window_t *w)
{
    int64_t result = 0;
    operation_t call = operation_on_cell(w, w->next, FAR, &result);
    check_refused(w, &call, MPI_ERR_RMA_RANGE, NULL, "far outside the window");
}

static void *stray_often(void *window)
{
    const window_t *w = window;
    const int64_t value = 1;
    for (int round = 0; round < ROUNDS; round++)
        CHECK_CLASS(put_cell(w, &value, w->next, FAR), MPI_ERR_RMA_RANGE);
    return NULL;
}

static void refuse_around_a_put(window_t *w)
{
    const int64_t value = 7;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_FENCE);
    MPI_Win_fence(0, w->win);
    stray(w);
    if (CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win)))
        MPI_Win_unlock(w->next, w->win);
    meet(w->comm);

    MPI_Win_fence(0, w->win);
    CHECK_OK(put_cell(w, &value, w->next, 0));
    stray(w);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_OK(put_cell(w, &value, w->next, 1));
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
    CHECK_EQ(w->cells[0] + w->cells[1], 2 * value);
}

static void refuse_beside_a_put(window_t *w)
{
    const int64_t value = 9;
    pthread_t other;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, w->win);
    pthread_create(&other, NULL, stray_often, w);
    for (int round = 0; round < ROUNDS; round++)
        CHECK_OK(add_to_cell(w, &value, w->next, 0));
    pthread_join(other, NULL);
    CHECK_CLASS(MPI_Win_lock_all(0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
    CHECK_EQ(w->cells[0], ROUNDS * value);
}

static void rule(void)
{
    static const window_kind_t kinds[] = {WINDOW_ALLOCATE, WINDOW_CREATE_MALLOC};
    int level;
    MPI_Query_thread(&level);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        on_window(kinds[i], 2 * CELL, MPI_INFO_NULL, refuse_around_a_put);
        if (level == MPI_THREAD_MULTIPLE)
            on_window(kinds[i], 2 * CELL, MPI_INFO_NULL, refuse_beside_a_put);
    }
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
