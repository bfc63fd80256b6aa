#include "sync/epoch.h"

bool oriel_epoch_has_post(oriel_target_t *target)
{
    const oriel_target_sync_t *sync = oriel_target_sync_of(target);
    uint64_t slot =
        oriel_load_acquire(&target->win->control->posts[target->rank % ORIEL_POST_SLOTS]);
    uint32_t posts = slot >> 32 == (uint64_t)target->rank + 1 ? (uint32_t)slot
                                                              : oriel_load_acquire(&sync->posts);
    return oriel_count_has_reached(posts, sync->starts);
}

oriel_target_t *oriel_epoch_open_slowly(oriel_wait_t *wait, oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_make(win, rank);
    if (oriel_epoch_is_open(win, target, rank))
        return target;
    while (oriel_load_relaxed(&oriel_win_sync_of(win)->epoch.type) == ORIEL_EPOCH_START &&
           !oriel_epoch_has_post(target))
        oriel_wait_step(wait, "MPI_Win_post", rank);
    /* Without a ticket every operation goes through protocol selection, which logs it. */
    if (!oriel_config.is_tracing)
        oriel_store_field(target->view.ticket, win->views.pass + (uint32_t)rank);
    return target;
}
