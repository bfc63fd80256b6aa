#include "api/admission.h"

#include "route/notice.h"

void oriel_peer_admit(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_dev_win_t *win = peer->win;
    uint64_t ticket = win->views.pass + (uint32_t)peer->rank;
    if (oriel_acquire_field(peer->view.ticket) == ticket)
        return;
    while (win->entry == ORIEL_ENTRY_POST && !oriel_notice_has_posted(peer))
        oriel_wait_step(wait, "MPI_Win_post", peer->rank);
    oriel_release_field(peer->view.ticket, ticket);
}
