#include "sync/notify.h"

#include "progress/engine.h"
#include "proto/flush.h"
#include "shmem/pool.h"
#include "sync/epoch.h"
#include "sync/notify_request.h"
#include "sync/sync.h"
#include "transport/transport.h"

static oriel_status_t make_counters(int count, oriel_counters_t *counters)
{
    int stride = count <= ORIEL_NOTIFY_SUGGESTED ? ORIEL_CACHE_LINE : (int)sizeof(oriel_counter_t);
    int64_t bytes = (int64_t)count * stride;
    *counters = (oriel_counters_t){.count = count, .stride = stride};
    if (count == 0)
        return ORIEL_OK;
    const char *cause;
    void *first = oriel_pool_alloc(bytes, ORIEL_CACHE_LINE, ORIEL_OWNER_DEVICE, &cause);
    if (first == NULL)
        return oriel_fail(ORIEL_ERR_NO_MEM, "cannot allocate %d notification counters: %s", count,
                          cause);
    counters->place = oriel_segment_place(memset(first, 0, (size_t)bytes), bytes);
    counters->place.address = oriel_address(first);
    return ORIEL_OK;
}

static void free_counters(const oriel_dev_win_t *win, const oriel_counters_t *counters)
{
    if (counters->count == 0)
        return;
    oriel_notify_requests_end(win);
    oriel_pool_free(oriel_pointer(counters->place.address), ORIEL_OWNER_DEVICE);
}

void oriel_notify_end(oriel_dev_win_t *win)
{
    free_counters(win, &win->exposure.counters);
}

/* After the first barrier nobody uses the old counters, and after the second anybody may use the
 * new ones. */
oriel_status_t oriel_win_set_num_notify(oriel_dev_win_t *win, oriel_hints_t hints, int count)
{
    (void)hints;
    oriel_wait_t wait = {.call = "MPIX_Win_set_num_notify", .subject = win};
    oriel_counters_t old = win->exposure.counters, counters;
    oriel_status_t earlier = oriel_flush_window(&wait, win, ORIEL_LEVEL_CLOSE);
    oriel_status_t status = count < 0 ? ORIEL_OK : make_counters(count, &counters);
    bool is_replaced = count >= 0 && status == ORIEL_OK;
    if (!is_replaced)
        counters = old;
    counters.generation = old.generation + 1;
    oriel_barrier(&wait, win);
    oriel_engine_lock();
    win->control->counters = win->exposure.counters = counters;
    oriel_engine_unlock();
    if (is_replaced)
        free_counters(win, &old);
    oriel_barrier(&wait, win);
    return status != ORIEL_OK ? status : earlier;
}

bool oriel_notify_receive_query(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_win_send(win, message->header.rank,
                   (oriel_header_t){.value = (uint64_t)win->exposure.counters.count,
                                    .kind = ORIEL_MSG_COUNTERS_REPLY},
                   NULL, 0, NULL);
    return true;
}

bool oriel_notify_receive_count(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_target_t *target = oriel_target_find(win, message->header.rank);
    oriel_target_sync_t *sync = target != NULL ? oriel_target_sync_of(target) : NULL;
    if (sync == NULL || !sync->awaits_counters || message->header.value > ORIEL_NOTIFY_MAX)
        return false;
    sync->awaits_counters = false;
    oriel_transport_expect_reply(target->process, -1);
    oriel_store_relaxed(&sync->counters,
                        (uint64_t)win->exposure.counters.generation << 32 | message->header.value);
    return true;
}

static int count_at(oriel_wait_t *wait, oriel_target_t *target)
{
    if (oriel_target_is(target, ORIEL_TARGET_MAPPED))
        return target->control->counters.count;
    oriel_dev_win_t *win = target->win;
    oriel_target_sync_t *sync = oriel_target_sync_of(target);
    if (oriel_load_relaxed(&sync->counters) >> 32 != win->exposure.counters.generation) {
        oriel_engine_lock();
        if (!sync->awaits_counters) {
            sync->awaits_counters = true;
            win->stats.round_trips++;
            oriel_transport_expect_reply(target->process, 1);
            oriel_win_send(win, target->rank, (oriel_header_t){.kind = ORIEL_MSG_COUNTERS_QUERY},
                           NULL, 0, NULL);
        }
        while (sync->awaits_counters)
            oriel_wait_step_locked(wait, "its number of counters", target->rank);
        oriel_engine_unlock();
    }
    return (int)(uint32_t)oriel_load_relaxed(&sync->counters);
}

oriel_status_t oriel_win_get_num_notify(oriel_dev_win_t *win, int rank, int *count)
{
    oriel_wait_t wait = {.call = "MPIX_Win_get_num_notify", .subject = win};
    *count = count_at(&wait, oriel_target_of(win, rank));
    return ORIEL_OK;
}

static ORIEL_OUT_OF_LINE oriel_status_t refuse_index(int index, int rank, int count)
{
    return oriel_fail(ORIEL_ERR_RMA_NOTIFICATION,
                      "there is no notification counter %d at rank %d, which has %d", index, rank,
                      count);
}

oriel_status_t oriel_notify_check(oriel_wait_t *wait, oriel_target_t *target, int index)
{
    int count = count_at(wait, target);
    return index >= 0 && index < count ? ORIEL_OK : refuse_index(index, target->rank, count);
}

/* A program that loops on its counter is waiting for the very requests that it serves. */
oriel_status_t oriel_win_get_notify_value(oriel_dev_win_t *win, int index, int64_t *value)
{
    const oriel_counter_t *counter = oriel_counters_own(&win->exposure.counters, index);
    if (ORIEL_UNLIKELY(counter == NULL))
        return refuse_index(index, win->rank, win->exposure.counters.count);
    oriel_progress_for_test();
    oriel_pause(); /* a tighter loop keeps taking the cache line back from an origin */
    *value = oriel_load_acquire(counter);
    return ORIEL_OK;
}

oriel_status_t oriel_win_swap_notify_value(oriel_dev_win_t *win, int index, int64_t value,
                                           int64_t *old)
{
    oriel_counter_t *counter = oriel_counters_own(&win->exposure.counters, index);
    if (ORIEL_UNLIKELY(counter == NULL))
        return refuse_index(index, win->rank, win->exposure.counters.count);
    oriel_progress_for_test();
    /* A loop of resets that wrote each time would keep the cache line from the origins. */
    *old = oriel_load_acquire(counter);
    if (*old != value) {
        *old = atomic_exchange(counter, value);
        oriel_notify_requests_complete(counter, *old);
    }
    return ORIEL_OK;
}

oriel_status_t oriel_win_watch_notify(oriel_dev_win_t *win, int index, int64_t due,
                                      oriel_dev_request_t **request)
{
    const oriel_counter_t *counter = oriel_counters_own(&win->exposure.counters, index);
    if (counter == NULL)
        return refuse_index(index, win->rank, win->exposure.counters.count);
    *request =
        oriel_load_acquire(counter) >= due ? NULL : oriel_notify_request_start(win, counter, due);
    return ORIEL_OK;
}
