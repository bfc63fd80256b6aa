#include "route/offer.h"

#include "base/pace.h"
#include "fabric/link.h"
#include "route/copy.h"
#include "shmem/checker.h"

enum {
    HALF_MIN = 16 << 10, /* a second system call costs as much as copying less saves */
    HALF_MAX = 512 << 10 /* the target holds its engine's lock while it copies */
};

/* The word in the origin's mailbox is the offer's serial number times STATES, plus its state. */
enum { OPEN, ACCEPTED, DONE, RETURNED, STATES };

static atomic_bool is_offering; /* the word serves one thread at a time */

static bool may_accept(const oriel_process_t *process)
{
    return oriel_link_is_near(process) && oriel_peek(&process->copy) == ORIEL_WORKS &&
           oriel_now() - oriel_peek(&process->mailbox->heartbeat) < ORIEL_BEAT_IDLE;
}

/* Returns the word of the open offer. It wakes nobody, and is lost if the inbox is full. */
static uint64_t make_offer(const oriel_peer_t *peer, oriel_offer_t offer)
{
    _Atomic(uint64_t) *word = &oriel_self.mailbox->offer;
    uint64_t open = (oriel_peek(word) / STATES + 1) * STATES + OPEN;
    struct {
        oriel_header_t header;
        oriel_offer_t offer;
    } note = {{peer->win->id, open, peer->win->rank, ORIEL_KIND_OFFER, 0, 0}, offer};
    oriel_release(word, open);
    oriel_inbox_push(&peer->process->mailbox->inbox, &note, sizeof note);
    return open;
}

/* Returns whether the target has done its half. */
static bool close_offer(oriel_wait_t *wait, const oriel_peer_t *peer, uint64_t open)
{
    _Atomic(uint64_t) *word = &oriel_self.mailbox->offer;
    uint64_t expected = open;
    atomic_compare_exchange_strong(word, &expected, open + RETURNED);
    while (oriel_acquire(word) == open + ACCEPTED)
        oriel_wait_step(wait, "its half of a copy", peer->rank);
    return oriel_acquire(word) == open + DONE;
}

static bool copy_in_halves(oriel_wait_t *wait, oriel_peer_t *peer, bool is_put, char *local,
                           int64_t base, int64_t offset, int64_t bytes)
{
    int64_t own = oriel_round_up(bytes / 2, ORIEL_CACHE_LINE), rest = bytes - own;
    uint64_t open = make_offer(
        peer, (oriel_offer_t){offset + own, oriel_address(local + own), (int32_t)rest, is_put});
    bool has_copied = oriel_copy_across(peer->process, is_put, local, base + offset, own);
    if (!close_offer(wait, peer, open))
        return has_copied &&
               oriel_copy_across(peer->process, is_put, local + own, base + offset + own, rest);
    if (!is_put)
        oriel_checker_written(local + own, rest);
    atomic_fetch_add_explicit(&peer->win->counters.helped_bytes, rest, memory_order_relaxed);
    return has_copied;
}

bool oriel_offer_copy(oriel_wait_t *wait, oriel_peer_t *peer, bool is_put, char *local,
                      int64_t base, int64_t offset, int64_t bytes)
{
    while (bytes / 2 >= HALF_MIN && may_accept(peer->process) &&
           !atomic_exchange(&is_offering, true)) {
        int64_t part = oriel_min(bytes, INT64_C(2) * HALF_MAX);
        bool has_copied = copy_in_halves(wait, peer, is_put, local, base, offset, part);
        oriel_release(&is_offering, false);
        if (!has_copied)
            return false;
        local += part, offset += part, bytes -= part;
    }
    return oriel_copy_across(peer->process, is_put, local, base + offset, bytes);
}

bool oriel_offer_serve(oriel_dev_win_t *win, const oriel_header_t *header,
                       const oriel_offer_t *offer)
{
    oriel_process_t *origin = oriel_group_member(win->group, header->rank);
    uint64_t open = header->mark;
    if (offer->bytes <= 0 || offer->bytes > HALF_MAX || open % STATES != OPEN)
        return false;
    oriel_exposure_begin_serving(&win->exposure);
    /* A region may have been detached since the origin took its offer back. */
    if (!oriel_link_is_near(origin) || oriel_peek(&origin->copy) == ORIEL_FAILS ||
        !oriel_exposure_holds(&win->exposure,
                              &(oriel_piece_t){offer->offset, offer->bytes, 1, 0}) ||
        !atomic_compare_exchange_strong(&origin->mailbox->offer, &open, open + ACCEPTED))
        return true;
    bool has_copied = oriel_copy_across(origin, !offer->is_put,
                                        oriel_pointer(win->exposure.memory.base + offer->offset),
                                        offer->buffer, offer->bytes);
    oriel_release(&origin->mailbox->offer, open + (has_copied ? DONE : RETURNED));
    return true;
}
