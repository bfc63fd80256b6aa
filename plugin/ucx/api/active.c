#include "api/active.h"

#include "api/admission.h"
#include "route/completion.h"
#include "route/notice.h"

#include <stdlib.h>

/* Even with MPI_MODE_NOPRECEDE it is a barrier: no operation may reach a target before that has
 * opened its epoch. */
oriel_status_t oriel_win_fence(oriel_dev_win_t *win, int mode)
{
    (void)mode;
    oriel_wait_t wait = {.call = "MPI_Win_fence", .subject = win};
    oriel_status_t status = oriel_complete_window(&wait, win, ORIEL_GOAL_CLOSE);
    oriel_barrier(&wait, win);
    return status;
}

/* Notices are sent and counted under MPI_MODE_NOCHECK too, so that a program that asserts it on one
 * side only does not throw the counts out of step. */
oriel_status_t oriel_win_post(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    (void)mode;
    oriel_wait_t wait = {.call = "MPI_Win_post", .subject = win};
    win->completions_due += (uint32_t)count;
    oriel_notice_post(&wait, win, ranks, count);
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
        win->targets[i] = oriel_peer_of(win, ranks[i]);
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
    oriel_wait_t wait = {.call = "MPI_Win_complete", .subject = win};
    oriel_status_t status = ORIEL_OK;
    for (int left = win->target_count; left > 0;) {
        oriel_awaited_t awaited;
        oriel_awaited_init(&awaited);
        int count = left;
        left = 0;
        for (int i = 0; i < count; i++) {
            oriel_peer_t *peer = win->targets[i];
            if (win->entry == ORIEL_ENTRY_POST && !oriel_notice_has_posted(peer))
                win->targets[left++] = peer;
            else if (peer->control == NULL || oriel_acquire_field(peer->view.is_pending))
                oriel_awaited_add(&awaited, peer);
            else
                atomic_fetch_add(&peer->control->completions, 1);
        }
        oriel_status_t outcome = oriel_complete_awaited(&wait, &awaited, ORIEL_GOAL_COMPLETE);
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
    return oriel_count_has_reached(&win->control->completions, win->completions_due) &&
           !oriel_engine_would_strand();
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
        oriel_visit_to_test();
    *finished = all_have_completed(win);
    return ORIEL_OK;
}
