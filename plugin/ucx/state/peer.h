/* What an origin keeps for one target of one window, from its first use. */
#ifndef ORIEL_UCX_STATE_PEER_H
#define ORIEL_UCX_STATE_PEER_H

#include "route/landing.h"
#include "state/window.h"

/* The messages to one target. Positions, or marks, count the bytes sent and asked for. */
typedef struct oriel_stream {
    oriel_message_t *batch; /* being filled, or NULL */
    int64_t chunk_bytes;    /* that its reply will hold */
    int64_t limit;          /* of either */
    uint8_t opening;        /* a lock request, which rides with the next batch */
    bool is_busy;           /* a thread is part way through an operation */
    bool awaits_reply;      /* through UCX */
    bool is_stale;          /* the agent has already seen this batch */
    uint64_t written;
    uint64_t asked;   /* a reply will come for this much */
    uint64_t fetched; /* the end of the last record that fetches */
    uint64_t settled; /* this much needs no reply: its epoch has closed in the stream itself */
    _Atomic(uint64_t) answered;
    int64_t sent_at;
    oriel_landing_t landing;
    oriel_refusal_t refusal; /* not yet reported */
    oriel_dev_request_t *first_request, *last_request;
    oriel_peer_t *next_open, **link_open; /* among all streams with a batch */
} oriel_stream_t;

static inline void oriel_stream_await(oriel_stream_t *stream, bool awaits_reply)
{
    oriel_duties.replies += awaits_reply - stream->awaits_reply;
    stream->awaits_reply = awaits_reply;
}

typedef enum oriel_hold {
    ORIEL_HOLD_NOTHING,
    ORIEL_HOLD_DIRECT, /* taken in the control block */
    ORIEL_HOLD_REMOTE  /* taken by the target for us, once the request gets there */
} oriel_hold_t;

struct oriel_peer {
    _Atomic(uint64_t) ticket;
    int64_t unit;
    int64_t mapped_size; /* 0 unless loads and stores reach all of the window */
    oriel_memory_t memory;
    oriel_control_t *control; /* NULL if only messages reach it */
    atomic_bool is_pending;
    _Atomic(oriel_hold_t) hold;
    oriel_lock_kind_t lock_kind;
    int rank;

    int64_t size;
    oriel_dev_win_t *win;
    oriel_process_t *process;
    atomic_bool is_entering, is_queried;
    _Atomic(uint32_t) posts;
    uint32_t posts_due;
    oriel_peer_t *next_locked;

    /* Under the progress lock. */
    oriel_peer_t *next_pending, *previous_pending;
    oriel_stream_t stream;
    uint64_t lock_mark; /* a remote lock is held once the stream is answered this far */
    _Atomic(oriel_verdict_t) keyed;
    ucp_rkey_h rkey; /* of a window that is not dynamic */
    int64_t rkey_base;
    int unflushed_puts;
    atomic_int transfers;
};

/* Complete when nothing is outstanding. Its holder frees it. */
struct oriel_dev_request {
    atomic_int outstanding;
    int rank;
    uint64_t mark;
    oriel_dev_request_t *next;
};

void oriel_peers_init(oriel_dev_win_t *win);
/* Under the progress lock. */
void oriel_peers_destroy(oriel_dev_win_t *win);

/* The peer, or NULL if it is untouched. Takes no lock. */
oriel_peer_t *oriel_peer_find(oriel_dev_win_t *win, int rank);
/* These make it on first use: outside the progress lock, and under it. */
oriel_peer_t *oriel_peer_get(oriel_dev_win_t *win, int rank);
oriel_peer_t *oriel_peer_get_locked(oriel_dev_win_t *win, int rank);

/* Steps through the touched peers. Start with `*position` at 0. */
oriel_peer_t *oriel_peer_next(oriel_dev_win_t *win, uint32_t *position);

/* Under the progress lock: puts the peer on the window's pending list, or takes it off. */
void oriel_peer_set_pending(oriel_peer_t *peer, bool is_pending);

/* The first slot that could hold `rank`. It may hold another peer, or one that is nobody. */
ORIEL_INLINE oriel_peer_t *oriel_peer_guess(oriel_dev_win_t *win, int rank)
{
    oriel_peer_table_t *table = oriel_acquire(&win->peers);
    return oriel_acquire(&table->slots[(uint32_t)rank & table->mask]);
}

/* Whether `peer` is that rank, and has been admitted in this epoch. */
ORIEL_INLINE bool oriel_peer_is_open(const oriel_dev_win_t *win, const oriel_peer_t *peer, int rank)
{
    return oriel_acquire(&peer->ticket) == win->pass + (uint32_t)rank;
}

#endif
