#include "api/active.h"

#include "api/passive.h"
#include "fabric/link.h"
#include "route/flush.h"

#include <stdlib.h>

/* Counts wrap, and neither side gets far ahead of the other. */
static bool has_reached(const _Atomic(uint32_t) *count, uint32_t due)
{
    return (int32_t)(oriel_acquire(count) - due) >= 0;
}

static void notify(oriel_dev_win_t *win, int rank, oriel_kind_t kind, int round)
{
    oriel_header_t header = {win->id, win->barriers, win->rank, (uint8_t)kind, 0, (uint16_t)round};
    oriel_progress_lock();
    oriel_win_count_message(win, sizeof header);
    oriel_link_send(win->group->members[rank], ORIEL_ORIGIN,
                    oriel_message_copy(&header, sizeof header, sizeof header));
    oriel_progress_unlock_to_wait();
}

static void see_off(oriel_wait_t *wait, int rank)
{
    while (oriel_acquire(&wait->win->group->members[rank]->unsent) > 0)
        oriel_wait_step(wait, "a notice to leave", rank);
}

static int rank_at(const oriel_dev_win_t *win, int64_t distance)
{
    int64_t rank = win->rank + distance;
    return (int)(rank < 0 ? rank + win->size : rank >= win->size ? rank - win->size : rank);
}

void oriel_barrier(oriel_wait_t *wait)
{
    oriel_dev_win_t *win = wait->win;
    bool has_sent = false;
    win->barriers++;
    for (int round = 0; INT64_C(1) << round < win->size; round++) {
        int to = rank_at(win, INT64_C(1) << round), from = rank_at(win, -(INT64_C(1) << round));
        oriel_control_t *control =
            win->group->members[to]->is_neighbour ? oriel_peer_get(win, to)->control : NULL;
        if (control != NULL)
            oriel_release(&control->arrivals[round], win->barriers);
        else
            notify(win, to, ORIEL_KIND_ARRIVAL, round);
        has_sent |= control == NULL;
        while (!has_reached(&win->control->arrivals[round], win->barriers))
            oriel_wait_step(wait, "its turn in this collective call", from);
    }
    for (int round = 0; has_sent && INT64_C(1) << round < win->size; round++)
        see_off(wait, rank_at(win, INT64_C(1) << round));
}

/* Even with MPI_MODE_NOPRECEDE it is a barrier: no operation may reach a target before that has
 * opened its epoch. */
oriel_status_t oriel_win_fence(oriel_dev_win_t *win, int mode)
{
    (void)mode;
    oriel_wait_t wait = {.call = "MPI_Win_fence", .win = win};
    oriel_status_t status = oriel_flush_pending(&wait, ORIEL_GOAL_REMOTE);
    oriel_barrier(&wait);
    return status;
}

/* Notices are sent and counted under MPI_MODE_NOCHECK too, so that a program that asserts it on one
 * side only does not throw the counts out of step. */
oriel_status_t oriel_win_post(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    (void)mode;
    oriel_wait_t wait = {.call = "MPI_Win_post", .win = win};
    win->completions_due += (uint32_t)count;
    for (int i = 0; i < count; i++) {
        if (ranks[i] == win->rank)
            atomic_fetch_add(&oriel_peer_get(win, win->rank)->posts, 1);
        else
            notify(win, ranks[i], ORIEL_KIND_POST, 0);
    }
    for (int i = 0; i < count; i++)
        see_off(&wait, ranks[i]);
    return ORIEL_OK;
}

oriel_status_t oriel_win_start(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    if (count > win->target_capacity) {
        free(win->targets);
        win->targets = oriel_must(calloc((size_t)count, sizeof(oriel_peer_t *)));
        win->target_capacity = count;
    }
    win->target_count = count;
    for (int i = 0; i < count; i++) {
        win->targets[i] = oriel_peer_get(win, ranks[i]);
        win->targets[i]->posts_due++;
    }
    if ((mode & ORIEL_MODE_NOCHECK) == 0)
        oriel_win_begin_epoch(win, ORIEL_ENTRY_POST);
    return ORIEL_OK;
}

/* A target that was never accessed is waited for too: it only counts completions, so one must not
 * reach it an epoch early. Those that have posted are told first. */
oriel_status_t oriel_win_complete(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_complete", .win = win};
    oriel_status_t status = ORIEL_OK;
    for (int left = win->target_count; left > 0;) {
        oriel_awaited_t awaited;
        oriel_awaited_init(&awaited);
        int count = left;
        left = 0;
        for (int i = 0; i < count; i++) {
            oriel_peer_t *peer = win->targets[i];
            if (win->entry == ORIEL_ENTRY_POST && !has_reached(&peer->posts, peer->posts_due))
                win->targets[left++] = peer;
            else if (peer->control == NULL || oriel_acquire(&peer->is_pending))
                oriel_awaited_add(&awaited, peer);
            else
                atomic_fetch_add(&peer->control->completions, 1);
        }
        oriel_status_t outcome = oriel_flush_awaited(&wait, &awaited, ORIEL_GOAL_COMPLETE);
        status = outcome != ORIEL_OK ? outcome : status;
        if (left > 0)
            oriel_wait_step(&wait, "MPI_Win_post", win->targets[0]->rank);
    }
    win->entry = ORIEL_ENTRY_FREE;
    return status;
}

/* An origin's notice can arrive before the replies to its gets have left. */
static bool all_have_completed(const oriel_dev_win_t *win)
{
    return has_reached(&win->control->completions, win->completions_due) &&
           !oriel_progress_would_strand();
}

oriel_status_t oriel_win_wait(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_wait", .win = win};
    while (!all_have_completed(win))
        oriel_wait_step(&wait, "MPI_Win_complete from each rank of the posted group", -1);
    return ORIEL_OK;
}

oriel_status_t oriel_win_test(oriel_dev_win_t *win, bool *finished)
{
    if (!all_have_completed(win))
        oriel_wait_glance();
    *finished = all_have_completed(win);
    return ORIEL_OK;
}
