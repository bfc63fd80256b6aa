/* Post, start, complete and wait.
 *
 * An origin counts each target's posts, and a target counts all its origins' completions. A rank
 * whose control block is mapped is told by a store to it. Any other gets a post as a message, and a
 * completion behind the last batch. A start never waits: the first access to each target does. */
#include "progress/engine.h"
#include "proto/flush.h"
#include "sync/epoch.h"
#include "sync/sync.h"

#include <stdlib.h>

/* The first rank to use a slot keeps it. One that fails here thus always does, and its posts are
 * all counted in one place. */
static bool post_in_slot(oriel_control_t *control, int rank)
{
    _Atomic(uint64_t) *slot = &control->posts[rank % ORIEL_POST_SLOTS];
    uint64_t owner = (uint64_t)rank + 1, word = oriel_load_relaxed(slot);
    return (word == 0 || word >> 32 == owner) &&
           atomic_compare_exchange_strong(slot, &word, owner << 32 | (uint32_t)(word + 1));
}

/* Posts are sent and counted under MPI_MODE_NOCHECK too, so that a program that asserts it on one
 * side only does not throw the counts out of step. */
oriel_status_t oriel_win_post(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    (void)mode;
    oriel_wait_t wait = {.call = "MPI_Win_post", .subject = win};
    oriel_completion_t sends = {0};
    oriel_win_sync_of(win)->completions_due += (uint32_t)count;
    for (int i = 0; i < count; i++) {
        /* This also lets the origin make a target of this rank without waiting. */
        oriel_target_t *origin = oriel_target_of(win, ranks[i]);
        if (ranks[i] == win->rank) {
            atomic_fetch_add(&oriel_target_sync_of(origin)->posts, 1);
        } else if (!oriel_target_is(origin, ORIEL_TARGET_MAPPED) ||
                   !post_in_slot(origin->control, win->rank)) {
            oriel_engine_lock();
            oriel_win_send(win, ranks[i], (oriel_header_t){.kind = ORIEL_MSG_POST}, NULL, 0,
                           &sends);
            oriel_engine_unlock();
        }
    }
    while (!oriel_completion_is_done(&sends))
        oriel_wait_step(&wait, "its notices to leave", -1);
    return ORIEL_OK;
}

bool oriel_pscw_receive_post(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_target_t *target = oriel_target_make_locked(win, message->header.rank);
    if (target != NULL)
        atomic_fetch_add(&oriel_target_sync_of(target)->posts, 1);
    return target != NULL;
}

oriel_status_t oriel_win_start(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    oriel_win_sync_t *sync = oriel_win_sync_of(win);
    oriel_epoch_t *epoch = &sync->epoch;
    if (count > sync->target_capacity) {
        free(epoch->targets);
        epoch->targets = oriel_must(calloc((size_t)count, sizeof(oriel_target_t *)));
        sync->target_capacity = count;
    }
    epoch->target_count = count;
    for (int i = 0; i < count; i++) {
        epoch->targets[i] = oriel_target_of(win, ranks[i]);
        oriel_target_sync_of(epoch->targets[i])->starts++;
    }
    if ((mode & ORIEL_MODE_NOCHECK) == 0) {
        oriel_store_relaxed(&epoch->type, ORIEL_EPOCH_START);
        win->views.pass += (uint64_t)win->size; /* which voids every target's ticket */
    }
    return ORIEL_OK;
}

/* Tells those of the epoch's targets that have posted, and takes them out of it. */
static oriel_status_t complete_posted(oriel_wait_t *wait, oriel_epoch_t *epoch)
{
    bool awaits_posts = oriel_load_relaxed(&epoch->type) == ORIEL_EPOCH_START;
    oriel_target_t **targets = epoch->targets;
    /* The array becomes those that have not posted, and then those that need a message. */
    int left = 0, kept = 0;
    for (int i = 0; i < epoch->target_count; i++) {
        oriel_target_t *target = targets[i];
        if (awaits_posts && !oriel_epoch_has_post(target)) {
            targets[kept++] = targets[left];
            targets[left++] = target;
        } else if (!oriel_target_is(target, ORIEL_TARGET_MAPPED) ||
                   oriel_target_is_pending(target)) {
            targets[kept++] = target;
        } else {
            atomic_fetch_add(&target->control->completions, 1);
        }
    }
    epoch->target_count = left;
    return kept == left ? ORIEL_OK
                        : oriel_flush_targets(wait, targets + left, kept - left,
                                              ORIEL_LEVEL_ORDERED, ORIEL_BATCH_COMPLETE);
}

/* A target that was never accessed is waited for too: it only counts completions, so one must not
 * reach it an epoch early. */
oriel_status_t oriel_win_complete(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_complete", .subject = win};
    oriel_epoch_t *epoch = &oriel_win_sync_of(win)->epoch;
    oriel_status_t status = complete_posted(&wait, epoch);
    while (epoch->target_count > 0) {
        oriel_wait_step(&wait, "MPI_Win_post", epoch->targets[0]->rank);
        oriel_status_t outcome = complete_posted(&wait, epoch);
        status = outcome != ORIEL_OK ? outcome : status;
    }
    oriel_store_relaxed(&epoch->type, ORIEL_EPOCH_FREE);
    return status;
}

/* An origin's completion can arrive before the replies to its gets have left. */
static bool all_have_completed(const oriel_dev_win_t *win)
{
    return oriel_count_has_reached(oriel_load_acquire(&win->control->completions),
                                   oriel_win_sync_of(win)->completions_due) &&
           !oriel_engine_needs_caller();
}

oriel_status_t oriel_win_wait(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_wait", .subject = win};
    while (!all_have_completed(win))
        oriel_wait_step(&wait, "MPI_Win_complete from each rank of the posted group", -1);
    return ORIEL_OK;
}

oriel_status_t oriel_win_test(oriel_dev_win_t *win, bool *finished)
{
    if (!all_have_completed(win))
        oriel_progress_for_test();
    *finished = all_have_completed(win);
    return ORIEL_OK;
}
