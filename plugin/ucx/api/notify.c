#include "api/notify.h"

#include "api/admission.h"
#include "api/rma.h"
#include "route/completion.h"
#include "route/forward.h"
#include "route/notice.h"
#include "route/raise.h"
#include "route/watch.h"
#include "shmem/pool.h"

static oriel_status_t make_board(int count, oriel_board_t *board)
{
    int stride = count <= ORIEL_NOTIFY_SUGGESTED ? ORIEL_CACHE_LINE : (int)sizeof(oriel_cell_t);
    int64_t bytes = (int64_t)count * stride;
    *board = (oriel_board_t){.count = count, .stride = stride};
    if (count == 0)
        return ORIEL_OK;
    const char *cause;
    void *cells = oriel_pool_alloc(bytes, ORIEL_CACHE_LINE, ORIEL_OWNER_DEVICE, &cause);
    if (cells == NULL)
        return oriel_fail(ORIEL_ERR_NO_MEM, "cannot allocate %d notification counters: %s", count,
                          cause);
    board->cells = oriel_segment_place(memset(cells, 0, (size_t)bytes), bytes);
    board->cells.address = oriel_address(cells);
    return ORIEL_OK;
}

static void free_board(const oriel_dev_win_t *win, const oriel_board_t *board)
{
    if (board->count == 0)
        return;
    oriel_watches_end(win);
    oriel_pool_free(oriel_pointer(board->cells.address), ORIEL_OWNER_DEVICE);
}

void oriel_notify_end(oriel_dev_win_t *win)
{
    free_board(win, &win->exposure.board);
}

/* After the first barrier nobody uses the old counters, and after the second anybody may use the
 * new ones. */
oriel_status_t oriel_win_set_num_notify(oriel_dev_win_t *win, oriel_hints_t hints, int count)
{
    (void)hints;
    oriel_wait_t wait = {.call = "MPIX_Win_set_num_notify", .subject = win};
    oriel_board_t old = win->exposure.board, board;
    oriel_status_t earlier = oriel_complete_window(&wait, win, ORIEL_GOAL_CLOSE);
    oriel_status_t status = count < 0 ? ORIEL_OK : make_board(count, &board);
    bool is_replaced = count >= 0 && status == ORIEL_OK;
    if (!is_replaced)
        board = old;
    board.edition = old.edition + 1;
    oriel_barrier(&wait, win);
    oriel_engine_lock();
    win->control->board = win->exposure.board = board;
    oriel_engine_unlock();
    if (is_replaced)
        free_board(win, &old);
    oriel_barrier(&wait, win);
    return status != ORIEL_OK ? status : earlier;
}

oriel_status_t oriel_win_get_num_notify(oriel_dev_win_t *win, int rank, int *count)
{
    oriel_wait_t wait = {.call = "MPIX_Win_get_num_notify", .subject = win};
    *count = oriel_raise_limit(&wait, oriel_peer_of(win, rank));
    return ORIEL_OK;
}

static ORIEL_OUT_OF_LINE oriel_status_t refuse_index(int index, int rank, int count)
{
    return oriel_fail(ORIEL_ERR_RMA_NOTIFICATION,
                      "there is no notification counter %d at rank %d, which has %d", index, rank,
                      count);
}

/* A program that loops on its counter is waiting for the very requests that it serves. */
oriel_status_t oriel_win_get_notify_value(oriel_dev_win_t *win, int index, int64_t *value)
{
    const oriel_cell_t *cell = oriel_board_own(&win->exposure.board, index);
    if (ORIEL_UNLIKELY(cell == NULL))
        return refuse_index(index, win->rank, win->exposure.board.count);
    oriel_visit_to_test();
    oriel_pause(); /* a tighter loop keeps taking the cache line back from an origin */
    *value = oriel_acquire(cell);
    return ORIEL_OK;
}

oriel_status_t oriel_win_swap_notify_value(oriel_dev_win_t *win, int index, int64_t value,
                                           int64_t *old)
{
    oriel_cell_t *cell = oriel_board_own(&win->exposure.board, index);
    if (ORIEL_UNLIKELY(cell == NULL))
        return refuse_index(index, win->rank, win->exposure.board.count);
    oriel_visit_to_test();
    /* A loop of resets that wrote each time would keep the cache line from the origins. */
    *old = oriel_acquire(cell);
    if (*old != value) {
        *old = atomic_exchange(cell, value);
        oriel_watches_note(cell, *old);
    }
    return ORIEL_OK;
}

oriel_status_t oriel_win_watch_notify(oriel_dev_win_t *win, int index, int64_t due,
                                      oriel_dev_request_t **request)
{
    const oriel_cell_t *cell = oriel_board_own(&win->exposure.board, index);
    if (cell == NULL)
        return refuse_index(index, win->rank, win->exposure.board.count);
    *request = oriel_acquire(cell) >= due ? NULL : oriel_watch_start(win, cell, due);
    return ORIEL_OK;
}

/* Any notified operation, by any route. */
static ORIEL_OUT_OF_LINE oriel_status_t operate(oriel_dev_win_t *win, oriel_access_t *access,
                                                int index, oriel_action_t action, const char *call)
{
    oriel_wait_t wait = {.call = call, .subject = win};
    oriel_peer_t *peer = oriel_peer_of(win, access->rank);
    int count = oriel_raise_limit(&wait, peer);
    if (index < 0 || index >= count)
        return refuse_index(index, peer->rank, count);
    oriel_peer_admit(&wait, peer);
    access->route = peer->control != NULL ? ORIEL_ROUTE_MAPPED : ORIEL_ROUTE_MESSAGE;
    if (access->bytes > 0) {
        oriel_aim_t aim;
        oriel_reach_t reach = oriel_aim_take(peer, access, &aim);
        if (reach == ORIEL_REACH_REFUSED)
            return oriel_aim_refuse(peer, access, &aim);
        if (reach != ORIEL_REACH_MAPPED)
            return oriel_forward_notified(&wait, peer, action, access, reach, &aim, index);
        oriel_apply((oriel_memory_t){aim.base, &peer->control->stripes}, aim.offset, action,
                    access);
    }
    oriel_raise_now(&wait, peer, index);
    return ORIEL_OK;
}

/* Where all of the window is mapped, the plain operation is complete when it returns. */
ORIEL_INLINE oriel_status_t notify(oriel_dev_win_t *win, oriel_access_t *access, int index,
                                   oriel_status_t (*plain)(oriel_dev_win_t *, oriel_access_t *),
                                   oriel_action_t action, const char *call)
{
    oriel_peer_t *peer = oriel_peer_guess(win, access->rank);
    oriel_cell_t *cell;
    if (ORIEL_UNLIKELY(peer->rank != access->rank || peer->view.size == 0 || access->bytes == 0 ||
                       (cell = oriel_raise_target(peer, index)) == NULL))
        return operate(win, access, index, action, call);
    oriel_cell_claim(cell);
    oriel_status_t status = plain(win, access);
    if (ORIEL_LIKELY(status == ORIEL_OK))
        oriel_cell_raise(cell);
    return status;
}

oriel_status_t oriel_put_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(win, access, index, oriel_put, ORIEL_ACTION_PUT, "MPIX_Put_notify");
}

oriel_status_t oriel_get_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(win, access, index, oriel_get, ORIEL_ACTION_GET, "MPIX_Get_notify");
}

oriel_status_t oriel_accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(win, access, index, oriel_accumulate, ORIEL_ACTION_ACCUMULATE,
                  "MPIX_Accumulate_notify");
}

oriel_status_t oriel_get_accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(win, access, index, oriel_get_accumulate, ORIEL_ACTION_FETCH,
                  "MPIX_Get_accumulate_notify");
}
