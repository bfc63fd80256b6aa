/* Each operation first tries the target's view, which serves most of those on mapped memory.
 * Anything else goes to protocol selection. */
#include "api/api.h"

#include "proto/mapped.h"
#include "proto/select.h"
#include "sync/epoch.h"
#include "sync/notify.h"

ORIEL_INLINE oriel_status_t start(oriel_dev_win_t *win, oriel_access_t *access,
                                  oriel_action_t action, const char *call, int counter)
{
    oriel_operation_t operation; /* the rest is set as it is needed */
    operation.action = action;
    operation.access = access;
    operation.counter = counter;
    operation.wait = (oriel_wait_t){.call = call, .subject = win};
    return oriel_proto_start(oriel_epoch_target(&operation.wait, win, access->rank), &operation);
}

static ORIEL_OUT_OF_LINE oriel_status_t operate(oriel_dev_win_t *win, oriel_access_t *access,
                                                oriel_action_t action, const char *call)
{
    return start(win, access, action, call, ORIEL_NO_COUNTER);
}

static ORIEL_OUT_OF_LINE oriel_status_t copy_run(void *to, const void *from, int64_t bytes)
{
    oriel_kernels->copy(to, 0, from, 0, bytes, 1);
    return ORIEL_OK;
}

/* Every call below is a tail call, so the short cases need no stack frame. */
ORIEL_INLINE oriel_status_t move(oriel_dev_win_t *win, oriel_access_t *access,
                                 oriel_action_t action, const char *call)
{
    const oriel_buffer_t *local = action == ORIEL_ACTION_PUT ? &access->origin : &access->result;
    int64_t offset, bytes = access->bytes;
    oriel_view_t *view;
    char *window;
    if (ORIEL_UNLIKELY(!oriel_access_is_contiguous(action, access) ||
                       !oriel_mapped_find(win, access, bytes, &view, &offset, &window)))
        return operate(win, access, action, call);
    char *to = action == ORIEL_ACTION_PUT ? window : local->address;
    const char *from = action == ORIEL_ACTION_PUT ? local->address : window;
    if (ORIEL_LIKELY(bytes == 8))
        memmove(to, from, 8);
    else if (bytes == 4)
        memmove(to, from, 4);
    else
        return copy_run(to, from, bytes);
    return ORIEL_OK;
}

/* For an access with no layouts. */
ORIEL_INLINE oriel_status_t update(oriel_dev_win_t *win, oriel_access_t *access,
                                   oriel_action_t action, const char *call)
{
    return oriel_mapped_update(win, access, action) ? ORIEL_OK : operate(win, access, action, call);
}

/* Without a progress thread each flush is a chance to serve others, so the device must see it. */
const oriel_views_t *oriel_win_views(oriel_dev_win_t *win)
{
    return oriel_config.has_progress_thread ? &win->views : NULL;
}

const oriel_view_updates_t *oriel_win_updates(oriel_dev_win_t *win)
{
    return win->has_card_atomics ? NULL : &oriel_word_updates;
}

oriel_status_t oriel_put(oriel_dev_win_t *win, oriel_access_t *access)
{
    return move(win, access, ORIEL_ACTION_PUT, "MPI_Put");
}

oriel_status_t oriel_get(oriel_dev_win_t *win, oriel_access_t *access)
{
    return move(win, access, ORIEL_ACTION_GET, "MPI_Get");
}

oriel_status_t oriel_accumulate(oriel_dev_win_t *win, oriel_access_t *access)
{
    if (ORIEL_UNLIKELY(!oriel_access_is_contiguous(ORIEL_ACTION_ACCUMULATE, access)))
        return operate(win, access, ORIEL_ACTION_ACCUMULATE, "MPI_Accumulate");
    return update(win, access, ORIEL_ACTION_ACCUMULATE, "MPI_Accumulate");
}

oriel_status_t oriel_get_accumulate(oriel_dev_win_t *win, oriel_access_t *access)
{
    if (!oriel_access_is_contiguous(ORIEL_ACTION_FETCH, access))
        return operate(win, access, ORIEL_ACTION_FETCH, "MPI_Get_accumulate");
    return update(win, access, ORIEL_ACTION_FETCH, "MPI_Get_accumulate");
}

oriel_status_t oriel_fetch_and_op(oriel_dev_win_t *win, oriel_access_t *access)
{
    return update(win, access, ORIEL_ACTION_FETCH, "MPI_Fetch_and_op");
}

oriel_status_t oriel_compare_and_swap(oriel_dev_win_t *win, oriel_access_t *access)
{
    return update(win, access, ORIEL_ACTION_SWAP, "MPI_Compare_and_swap");
}

static ORIEL_OUT_OF_LINE oriel_status_t operate_notified(oriel_dev_win_t *win,
                                                         oriel_access_t *access, int index,
                                                         oriel_action_t action, const char *call)
{
    oriel_status_t status = oriel_notify_check(&(oriel_wait_t){.call = call, .subject = win},
                                               oriel_target_of(win, access->rank), index);
    return status == ORIEL_OK ? start(win, access, action, call, index) : status;
}

/* Where all of the window is mapped, the plain operation is complete when it returns. */
ORIEL_INLINE oriel_status_t notify(oriel_dev_win_t *win, oriel_access_t *access, int index,
                                   oriel_status_t (*plain)(oriel_dev_win_t *, oriel_access_t *),
                                   oriel_action_t action, const char *call)
{
    oriel_target_t *target = oriel_target_guess(win, access->rank);
    oriel_counter_t *counter;
    if (ORIEL_UNLIKELY(target->rank != access->rank || target->view.size == 0 ||
                       access->bytes == 0 ||
                       (counter = oriel_mapped_counter(target, index)) == NULL))
        return operate_notified(win, access, index, action, call);
    oriel_counter_prefetch(counter);
    oriel_status_t status = plain(win, access);
    if (ORIEL_LIKELY(status == ORIEL_OK))
        oriel_counter_increment(counter);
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
