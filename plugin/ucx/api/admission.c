#include "api/admission.h"

#include "api/locking.h"
#include "route/notice.h"

void oriel_peer_enter(oriel_wait_t *wait, oriel_peer_t *peer)
{
    while (atomic_exchange(&peer->is_entering, true))
        oriel_wait_step(wait, "another thread to get a shared lock", peer->rank);
    if (peer->listed_pass != peer->win->views.pass) {
        peer->listed_pass = peer->win->views.pass;
        peer->next_locked = atomic_exchange(&peer->win->locked, peer);
    }
}

void oriel_peer_admit(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_dev_win_t *win = peer->win;
    uint64_t ticket = win->views.pass + (uint32_t)peer->rank;
    if (oriel_acquire_field(peer->view.ticket) == ticket)
        return;
    if (win->entry == ORIEL_ENTRY_LOCK) {
        oriel_peer_enter(wait, peer);
        if (oriel_peek(&peer->hold) == ORIEL_HOLD_NOTHING)
            oriel_lock_take(wait->call, peer, ORIEL_LOCK_SHARED);
        oriel_release_field(peer->view.ticket, ticket);
        oriel_peer_leave(peer);
        return;
    }
    while (win->entry == ORIEL_ENTRY_POST && !oriel_notice_has_posted(peer))
        oriel_wait_step(wait, "MPI_Win_post", peer->rank);
    oriel_release_field(peer->view.ticket, ticket);
}
