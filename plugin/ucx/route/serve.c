#include "route/serve.h"

#include "fabric/link.h"
#include "route/stream.h"

#include <stdlib.h>

/* What may wait for one lock, or for the windows being made: far more than honest origins send. */
#define PARKED_MAX (INT64_C(16) << 20)
#define EARLY_MAX (INT64_C(4) << 30)

/* An origin's lock request, and its batches from that one on. */
typedef struct parked {
    struct parked *next;
    oriel_dev_win_t *win;
    int origin;
    oriel_claim_t claim;
    oriel_queue_t batches;
    int64_t bytes;
} parked_t;

atomic_uint oriel_batches_served;

static oriel_table_t windows;
static parked_t *all_parked;
static struct {
    int creations;
    oriel_queue_t messages;
    int64_t bytes;
} early;

const oriel_table_t *oriel_serve_windows(void)
{
    return &windows;
}

static void drop(const char *what, int rank)
{
    static bool has_warned;
    oriel_log(has_warned ? ORIEL_LOG_DEBUG : ORIEL_LOG_WARN, "dropped %s that names rank %d", what,
              rank);
    has_warned = true;
}

static oriel_lock_kind_t kind_of(const oriel_header_t *header)
{
    return (header->flags & ORIEL_FLAG_EXCLUSIVE) != 0 ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
}

static bool apply(oriel_dev_win_t *win, int origin, const char *records, int64_t length,
                  oriel_reply_t *reply)
{
    bool refusing =
        oriel_table_count(&win->refusing) > 0 && oriel_table_take(&win->refusing, (uint64_t)origin);
    bool is_valid = oriel_records_apply(&win->exposure, records, (size_t)length, &refusing, reply);
    if (refusing)
        oriel_table_put(&win->refusing, (uint64_t)origin, win);
    return is_valid;
}

/* Serves a batch whose lock request, if it has one, has been granted. */
static void serve_batch(oriel_dev_win_t *win, oriel_header_t header, const char *records,
                        int64_t length)
{
    oriel_process_t *origin = win->group->members[header.rank];
    int64_t chunk_bytes = (int64_t)header.extra * ORIEL_WIRE_UNIT;
    int64_t capacity = (int64_t)sizeof header + chunk_bytes + ORIEL_REFUSAL_BYTES;
    if (capacity >
        (oriel_link_uses_inbox(origin) ? ORIEL_INBOX_MESSAGE_MAX : ORIEL_NETWORK_MESSAGE_MAX)) {
        drop("a batch that asks for too much", header.rank);
        return;
    }
    oriel_poke(&oriel_batches_served, oriel_peek(&oriel_batches_served) + 1);
    oriel_message_t *message = oriel_message_new(capacity);
    char *chunks = message->data + sizeof header;
    oriel_reply_t reply = {chunks, chunks + chunk_bytes, false};
    if (!apply(win, header.rank, records, length, &reply))
        drop("the rest of a malformed batch", header.rank);

    if ((header.flags & ORIEL_FLAG_UNLOCK) != 0 && win->lent[kind_of(&header)] > 0) {
        win->lent[kind_of(&header)]--;
        oriel_lockword_release(&win->control->lock, kind_of(&header));
    }
    if ((header.flags & ORIEL_FLAG_COMPLETE) != 0)
        atomic_fetch_add(&win->control->completions, 1);
    if ((header.flags & ORIEL_FLAG_ACK) == 0 && reply.next == chunks) {
        oriel_message_free(message);
        return;
    }
    header = (oriel_header_t){win->id, header.mark, win->rank, .kind = ORIEL_KIND_REPLY};
    memcpy(message->data, &header, sizeof header);
    message->length = reply.next - message->data;
    oriel_link_send(origin, ORIEL_SERVICE, message);
}

static parked_t *park(oriel_dev_win_t *win, int origin, oriel_claim_t claim)
{
    parked_t *parked = oriel_must(malloc(sizeof *parked));
    *parked = (parked_t){all_parked, win, origin, claim, .bytes = 0};
    all_parked = parked;
    oriel_table_put(&win->parked, (uint64_t)origin, parked);
    atomic_fetch_add(&win->control->parked, 1);
    oriel_duties.parked++;
    return parked;
}

/* Takes `*link` off the list, and returns its batches. */
static oriel_queue_t unpark(parked_t **link)
{
    parked_t *parked = *link;
    oriel_queue_t batches = parked->batches;
    *link = parked->next;
    oriel_table_take(&parked->win->parked, (uint64_t)parked->origin);
    atomic_fetch_sub(&parked->win->control->parked, 1);
    oriel_duties.parked--;
    free(parked);
    return batches;
}

/* A granted request is served again from its copy, which no longer asks for the lock. */
static void receive_batch(oriel_dev_win_t *win, oriel_header_t header, const char *message,
                          int64_t length)
{
    parked_t *parked = oriel_table_count(&win->parked) == 0
                           ? NULL
                           : oriel_table_get(&win->parked, (uint64_t)header.rank);
    if (parked == NULL && (header.flags & ORIEL_FLAG_LOCK) != 0) {
        oriel_claim_t claim;
        header.flags &= (uint8_t)~ORIEL_FLAG_LOCK;
        if (oriel_lockword_take(&win->control->lock, kind_of(&header), &claim))
            win->lent[kind_of(&header)]++;
        else
            parked = park(win, header.rank, claim);
    }
    if (ORIEL_LIKELY(parked == NULL)) {
        serve_batch(win, header, message + sizeof header, length - (int64_t)sizeof header);
    } else if ((parked->bytes += length) <= PARKED_MAX) {
        oriel_message_t *copy = oriel_message_copy(message, length, length);
        memcpy(copy->data, &header, sizeof header);
        oriel_queue_push(&parked->batches, copy);
    } else {
        drop("a batch beyond its credit", header.rank);
    }
}

static void serve_all(oriel_queue_t messages)
{
    for (oriel_message_t *message; (message = oriel_queue_pop(&messages)) != NULL;) {
        oriel_serve(message->data, message->length);
        oriel_message_free(message);
    }
}

int oriel_serve_parked(void)
{
    int granted = 0;
    for (parked_t **link = &all_parked; *link != NULL;) {
        oriel_dev_win_t *win = (*link)->win;
        if (oriel_lockword_retry(&win->control->lock, &(*link)->claim)) {
            win->lent[(*link)->claim.kind]++;
            serve_all(unpark(link));
            granted++;
        } else {
            link = &(*link)->next;
        }
    }
    return granted;
}

void oriel_serve(const char *message, int64_t length)
{
    oriel_header_t header;
    if (length < (int64_t)sizeof header)
        return;
    memcpy(&header, message, sizeof header);
    oriel_dev_win_t *win = oriel_table_get(&windows, header.window);
    oriel_peer_t *peer;
    if (win == NULL) {
        /* Otherwise it is a reply that nobody waited for, to a window that is gone. */
        if (early.creations > 0 && header.kind != ORIEL_KIND_REPLY &&
            (early.bytes += length) <= EARLY_MAX)
            oriel_queue_push(&early.messages, oriel_message_copy(message, length, length));
    } else if (header.rank < 0 || header.rank >= win->size || header.rank == win->rank) {
        drop("a message", header.rank);
    } else if (header.kind == ORIEL_KIND_BATCH) {
        receive_batch(win, header, message, length);
    } else if (header.kind == ORIEL_KIND_REPLY && (peer = oriel_peer_find(win, header.rank))) {
        oriel_stream_receive(peer, header.mark, message + sizeof header,
                             (size_t)length - sizeof header);
    } else if (header.kind == ORIEL_KIND_POST) {
        atomic_fetch_add(&oriel_peer_get_locked(win, header.rank)->posts, 1);
    } else if (header.kind == ORIEL_KIND_ARRIVAL && header.extra < ORIEL_BARRIER_ROUNDS) {
        oriel_release(&win->control->arrivals[header.extra], (uint32_t)header.mark);
    } else {
        drop("a message of no known kind", header.rank);
    }
}

bool oriel_serve_expects_strangers(void)
{
    return early.creations > 0;
}

void oriel_serve_expect(void)
{
    oriel_progress_lock();
    early.creations++;
    oriel_progress_unlock();
}

void oriel_serve_open(oriel_dev_win_t *win)
{
    oriel_progress_lock();
    if (win != NULL)
        oriel_table_put(&windows, win->id, win);
    oriel_queue_t messages = early.messages;
    early.messages.first = NULL;
    early.bytes = 0;
    early.creations--;
    serve_all(messages);
    oriel_progress_unlock();
}

void oriel_serve_withdraw(oriel_dev_win_t *win)
{
    oriel_table_take(&windows, win->id);
    for (parked_t **link = &all_parked; oriel_table_count(&win->parked) > 0 && *link != NULL;) {
        if ((*link)->win == win)
            serve_all(unpark(link)); /* which drops them, the window being unknown */
        else
            link = &(*link)->next;
    }
    oriel_table_clear(&win->parked, NULL);
    oriel_table_clear(&win->refusing, NULL);
}
