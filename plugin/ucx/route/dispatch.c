#include "route/dispatch.h"

#include "fabric/link.h"
#include "route/batch.h"
#include "route/lock_service.h"
#include "route/offer.h"
#include "route/serve.h"
#include "wireup/leaders.h"

static int creations;
static UCS_LIST_HEAD(early);
static oriel_dev_win_t *last_named;

static oriel_dev_win_t *window_named(uint64_t id)
{
    if (last_named == NULL || last_named->id != id)
        last_named = oriel_table_get(&oriel_windows, id);
    return last_named;
}

void oriel_dispatch(const char *message, int64_t length)
{
    oriel_header_t header;
    if (length < (int64_t)sizeof header)
        return;
    memcpy(&header, message, sizeof header);
    oriel_dev_win_t *win = window_named(header.window);
    oriel_peer_t *peer;
    oriel_extent_t extent;
    oriel_offer_t offer;
    if (ORIEL_UNLIKELY(header.kind == ORIEL_KIND_ADDRESSES)) {
        if (!oriel_leaders_receive(header.window, message, length))
            oriel_serve_drop("a message with addresses", header.rank);
    } else if (win == NULL) {
        /* Otherwise it is a reply that nobody waited for, to a window that is gone. */
        if (creations > 0 && header.kind != ORIEL_KIND_REPLY)
            ucs_list_add_tail(&early, &oriel_message_copy(message, length, length)->link);
    } else if (header.rank < 0 || header.rank >= win->size || header.rank == win->rank) {
        oriel_serve_drop("a message", header.rank);
    } else if (header.kind == ORIEL_KIND_BATCH) {
        oriel_serve_batch(win, header, message + sizeof header, length - (int64_t)sizeof header);
    } else if (header.kind == ORIEL_KIND_LOCK && header.extra <= ORIEL_LOCK_EXCLUSIVE) {
        oriel_lock_service_request(win, header.rank, header.extra);
    } else if (header.kind == ORIEL_KIND_LOCKED && header.extra <= ORIEL_HOLD_SHARED_ODD &&
               (peer = oriel_peer_find(win, header.rank)) && peer->awaits_lock) {
        peer->awaits_lock = false;
        if (!oriel_link_is_near(peer->process))
            oriel_farlink_count(ORIEL_ORIGIN, ORIEL_ERRAND_REPLY, -1);
        oriel_release(&peer->hold, header.extra);
    } else if (header.kind == ORIEL_KIND_SWITCH) {
        if (!oriel_lock_service_switch(win, header.rank, header.extra, (int64_t)header.mark))
            oriel_serve_drop("a step of the global lock", header.rank);
    } else if (header.kind == ORIEL_KIND_REPLY && (peer = oriel_peer_find(win, header.rank))) {
        oriel_batch_take_reply(peer, header.mark, message + sizeof header,
                               (size_t)length - sizeof header);
    } else if (header.kind == ORIEL_KIND_POST && (peer = oriel_peer_get_locked(win, header.rank))) {
        atomic_fetch_add(&peer->posts, 1);
    } else if (header.kind == ORIEL_KIND_EXTENT && length == sizeof header + sizeof extent) {
        memcpy(&extent, message + sizeof header, sizeof extent);
        oriel_peer_take_extent(win, header.rank, extent, (header.flags & ORIEL_FLAG_ACK) != 0);
    } else if (header.kind == ORIEL_KIND_OFFER && length == sizeof header + sizeof offer) {
        memcpy(&offer, message + sizeof header, sizeof offer);
        if (!oriel_offer_serve(win, &header, &offer))
            oriel_serve_drop("a malformed offer", header.rank);
    } else if (header.kind == ORIEL_KIND_ARRIVAL && header.extra < ORIEL_BARRIER_ROUNDS) {
        oriel_release(&win->control->arrivals[header.extra], (uint32_t)header.mark);
    } else {
        oriel_serve_drop("a message of no known kind", header.rank);
    }
}

void oriel_dispatch_expect(void)
{
    creations++;
}

void oriel_dispatch_open(oriel_dev_win_t *win)
{
    if (win != NULL) {
        oriel_table_put(&oriel_windows, win->id, win);
        oriel_lock_service_open(win);
    }
    UCS_LIST_HEAD(messages);
    ucs_list_splice_tail(&messages, &early);
    ucs_list_head_init(&early);
    creations--;
    for (oriel_message_t *message; (message = oriel_message_pop(&messages)) != NULL;) {
        oriel_dispatch(message->data, message->length);
        oriel_message_free(message);
    }
}

void oriel_dispatch_close(oriel_dev_win_t *win)
{
    oriel_table_take(&oriel_windows, win->id);
    last_named = NULL;
    oriel_lock_service_close(win);
    oriel_table_clear(&win->refusing, NULL);
}
