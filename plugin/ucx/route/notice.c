#include "route/notice.h"

#include "fabric/link.h"
#include "state/peer.h"

static void notify(oriel_dev_win_t *win, int rank, oriel_kind_t kind, int round,
                   oriel_completion_t *sends)
{
    oriel_header_t header = {win->id, win->barriers, win->rank, (uint8_t)kind, 0, (uint16_t)round};
    oriel_engine_lock();
    oriel_process_t *process = oriel_group_member(win->group, rank);
    oriel_win_count_message(win, sizeof header);
    oriel_link_send(process, ORIEL_ORIGIN,
                    oriel_message_copy(&header, sizeof header, sizeof header), sends);
    oriel_engine_unlock();
}

static void see_off(oriel_wait_t *wait, const oriel_completion_t *sends)
{
    while (!oriel_completion_is_done(sends))
        oriel_wait_step(wait, "its notices to leave", -1);
}

/* A rank that fails here once always does, so its posts are all counted in one place. */
static bool post_in_slot(oriel_control_t *control, int rank)
{
    _Atomic(uint64_t) *slot = &control->posts[rank % ORIEL_POST_SLOTS];
    uint64_t owner = (uint64_t)rank + 1, word = oriel_peek(slot);
    return (word == 0 || word >> 32 == owner) &&
           atomic_compare_exchange_strong(slot, &word, owner << 32 | (uint32_t)(word + 1));
}

bool oriel_notice_has_posted(const oriel_peer_t *peer)
{
    uint64_t word = oriel_acquire(&peer->win->control->posts[peer->rank % ORIEL_POST_SLOTS]);
    uint32_t posts =
        word >> 32 == (uint64_t)peer->rank + 1 ? (uint32_t)word : oriel_acquire(&peer->posts);
    return (int32_t)(posts - peer->posts_due) >= 0;
}

void oriel_notice_post(oriel_wait_t *wait, oriel_dev_win_t *win, const int *ranks, int count)
{
    oriel_completion_t sends = {0};
    for (int i = 0; i < count; i++) {
        oriel_peer_t *peer = oriel_peer_of(win, ranks[i]); /* which lets it make this one too */
        if (ranks[i] == win->rank)
            atomic_fetch_add(&peer->posts, 1);
        else if (peer->control == NULL || !post_in_slot(peer->control, win->rank))
            notify(win, ranks[i], ORIEL_KIND_POST, 0, &sends);
    }
    see_off(wait, &sends);
}

static int rank_at(const oriel_dev_win_t *win, int64_t distance)
{
    return oriel_rank_at(win->rank, distance, win->size);
}

/* A barrier makes no peer of a rank on another node. */
static oriel_control_t *control_of(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_guess(win, rank);
    if (peer->rank == rank || (peer = oriel_peer_find(win, rank)) != NULL)
        return peer->control;
    return oriel_group_is_neighbour(win->group, rank) ? oriel_peer_get(win, rank)->control : NULL;
}

void oriel_barrier(oriel_wait_t *wait, oriel_dev_win_t *win)
{
    oriel_completion_t sends = {0};
    win->barriers++;
    for (int round = 0; INT64_C(1) << round < win->size; round++) {
        int to = rank_at(win, INT64_C(1) << round), from = rank_at(win, -(INT64_C(1) << round));
        oriel_control_t *control = control_of(win, to);
        if (control != NULL)
            oriel_release(&control->arrivals[round], win->barriers);
        else
            notify(win, to, ORIEL_KIND_ARRIVAL, round, &sends);
        while (!oriel_count_has_reached(&win->control->arrivals[round], win->barriers))
            oriel_wait_step(wait, "its turn in this collective call", from);
    }
    see_off(wait, &sends);
}
