#include "route/unsent.h"

#include "base/engine.h"

static UCS_LIST_HEAD(peers);
static void (*send_all)(oriel_peer_t *peer);

/* The agent cannot tell whether the application is still adding to a batch, so it leaves each for
 * one whole tick. */
static int send_what_is_due(oriel_effort_t effort)
{
    if (effort == ORIEL_EFFORT_QUICK || effort == ORIEL_EFFORT_AGENT)
        return 0;
    oriel_peer_t *peer, *next;
    ucs_list_for_each_safe (peer, next, &peers, unsent) {
        if (effort == ORIEL_EFFORT_TICK && !peer->is_stale)
            peer->is_stale = true;
        else
            send_all(peer);
    }
    return 0;
}

static oriel_duty_t sending = {.poll = send_what_is_due};

void oriel_unsent_init(void (*send)(oriel_peer_t *peer))
{
    send_all = send;
    oriel_duty_add(&sending);
}

void oriel_unsent_update(oriel_peer_t *peer)
{
    bool has_some = peer->stream.batch != NULL || peer->rdma.held_count > 0;
    if (has_some != ucs_list_is_empty(&peer->unsent))
        return;
    if (has_some) {
        ucs_list_add_tail(&peers, &peer->unsent);
        peer->is_stale = false;
        oriel_peer_set_pending(peer, true);
    } else {
        ucs_list_del(&peer->unsent);
        ucs_list_head_init(&peer->unsent);
    }
    oriel_duty_need(&sending, ucs_list_is_empty(&peers) ? 0 : ORIEL_NEED_POLLS | ORIEL_NEED_TICKS);
}
