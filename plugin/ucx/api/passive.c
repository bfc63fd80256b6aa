#include "api/passive.h"

#include "api/admission.h"
#include "api/lock_order.h"
#include "api/locking.h"
#include "fabric/link.h"
#include "route/completion.h"

oriel_status_t oriel_win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank, int mode)
{
    /* NOCHECK often means that an earlier lock protects this target too. */
    oriel_order_catch_up("MPI_Win_lock");
    if ((mode & ORIEL_MODE_NOCHECK) != 0) {
        oriel_fence();
        return ORIEL_OK;
    }
    oriel_peer_t *peer = oriel_peer_of(win, rank);
    oriel_lock_take("MPI_Win_lock", peer, kind);
    if (ORIEL_UNLIKELY(peer->control == NULL))
        oriel_order_note_lock(peer);
    return ORIEL_OK;
}

static ORIEL_OUT_OF_LINE oriel_status_t unlock_by_message(oriel_peer_t *peer)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock", .subject = peer->win};
    oriel_order_forget_lock(peer);
    return oriel_complete_peer(&wait, peer, ORIEL_GOAL_UNLOCK);
}

oriel_status_t oriel_win_unlock(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_of(win, rank);
    oriel_status_t status = oriel_lock_needs_messages(peer) ? unlock_by_message(peer) : ORIEL_OK;
    oriel_lock_let_go(peer);
    return status;
}

/* Memory that the program reaches by loads and stores is locked at once, in rank order. */
oriel_status_t oriel_win_lock_all(oriel_dev_win_t *win, int mode)
{
    oriel_wait_t wait = {.call = "MPI_Win_lock_all", .subject = win};
    oriel_order_catch_up(wait.call);
    if ((mode & ORIEL_MODE_NOCHECK) != 0) {
        oriel_fence();
        return ORIEL_OK;
    }
    oriel_win_begin_epoch(win, ORIEL_ENTRY_LOCK);
    for (int rank = 0; win->flavor == ORIEL_SHARED && rank < win->size; rank++)
        oriel_peer_admit(&wait, oriel_peer_of(win, rank));
    for (oriel_peer_t *peer = oriel_acquire(&win->queried); peer != NULL;
         peer = oriel_acquire(&peer->next_queried))
        oriel_peer_admit(&wait, peer);
    oriel_peer_admit(&wait, oriel_peer_of(win, win->rank));
    if (win->flavor != ORIEL_SHARED && win->size > 1)
        oriel_order_note_lock_all(win);
    return ORIEL_OK;
}

oriel_status_t oriel_win_unlock_all(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock_all", .subject = win};
    if (win->entry != ORIEL_ENTRY_LOCK) {
        oriel_fence();
        return oriel_complete_window(&wait, win, ORIEL_GOAL_CLOSE);
    }
    oriel_order_forget_lock_all(win);
    win->entry = ORIEL_ENTRY_FREE;
    oriel_peer_t *locked = atomic_exchange(&win->locked, NULL);
    oriel_awaited_t awaited;
    oriel_awaited_init(&awaited);
    /* Locks with nothing pending go first: a writer behind one may hold up the others' replies. */
    for (oriel_peer_t *peer = locked; peer != NULL; peer = peer->next_locked) {
        if (oriel_lock_needs_messages(peer))
            oriel_awaited_add(&awaited, peer);
        else
            oriel_lock_let_go(peer);
    }
    oriel_status_t status = oriel_complete_awaited(&wait, &awaited, ORIEL_GOAL_UNLOCK);
    for (oriel_peer_t *peer = locked; peer != NULL; peer = peer->next_locked)
        if (oriel_peek(&peer->hold) == ORIEL_HOLD_DIRECT)
            oriel_lock_let_go(peer);
    return status;
}
