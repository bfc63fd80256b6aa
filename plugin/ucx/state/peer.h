/* What an origin keeps for one target of one window, from its first use. */
#ifndef ORIEL_UCX_STATE_PEER_H
#define ORIEL_UCX_STATE_PEER_H

#include "data/landing.h"
#include "fabric/message.h"
#include "state/window.h"

#include <pthread.h>

/* Lets threads add short updates to an open batch without the engine's lock. Whoever holds that
 * lock shuts the hatch before touching the batch. */
typedef struct oriel_hatch {
    atomic_bool is_latched; /* the hatch's own lock */
    atomic_bool is_open;
    int64_t length;   /* the batch's, when it was opened */
    uint64_t issuers; /* that have used it since */
} oriel_hatch_t;

/* The messages to one target. Positions, or marks, count the bytes sent and asked for. */
typedef struct oriel_stream {
    oriel_message_t *batch; /* being filled, or NULL */
    oriel_hatch_t hatch;
    int64_t chunk_bytes; /* that its reply will hold */
    int64_t limit;       /* of either */
    bool awaits_reply;   /* through UCX */
    uint64_t written;
    uint64_t asked;   /* a reply will come for this much */
    uint64_t fetched; /* the end of the last record that fetches for the program */
    uint64_t settled; /* this much needs no reply: its epoch has closed in the stream itself */
    _Atomic(uint64_t) answered;
    int64_t sent_at;
    /* A bit for each issuer that is part way through an operation, or has one unflushed. */
    uint64_t busy, unflushed;
    oriel_landing_t landing;
    oriel_refusal_t refusal; /* not yet reported */
    ucs_list_link_t requests;
} oriel_stream_t;

/* The transfers by rkey with one target. Each has a serial, from 1. */
typedef struct oriel_rdma {
    ucs_list_link_t held; /* short ones that have not started, and may yet join a batch */
    int held_count;
    ucs_list_link_t running; /* oldest first */
    uint64_t started;
    _Atomic(uint64_t) finished; /* all up to this serial have */
    int unflushed_puts;

    void *keys;              /* a search tree */
    ucs_list_link_t queries; /* for more, oldest first */
    int query_count;
} oriel_rdma_t;

struct oriel_peer {
    oriel_view_t view;        /* its size is 0 unless loads and stores reach all of the window */
    oriel_control_t *control; /* NULL if only messages and rkeys reach it */
    _Atomic(oriel_hold_t) hold;
    oriel_global_hold_t global_hold; /* that goes with an exclusive one */
    _Atomic(pthread_t) writer;       /* the thread that took an exclusive one, or 0 */
    int rank;

    int64_t size;
    oriel_dev_win_t *win;
    oriel_process_t *process;
    atomic_bool is_remembering;
    _Atomic(uint32_t) posts;
    uint32_t posts_due;
    _Atomic(uint64_t) board_size; /* its number of counters, below the edition that had it */

    /* Under the engine's lock. */
    ucs_list_link_t pending;
    ucs_list_link_t unsent; /* among all peers with a batch or held transfers; else empty */
    bool is_stale;          /* the agent has seen it there */
    bool awaits_lock;
    oriel_stream_t stream;
    oriel_rdma_t rdma;
};

/* The touched peers lie in the window's table of views, with open addressing. Threads read it
 * without a lock, which a general hash table does not allow. */
void oriel_peers_init(oriel_dev_win_t *win);
/* Under the engine's lock, once the routes have let go of each peer. */
void oriel_peers_destroy(oriel_dev_win_t *win);

/* The peer, or NULL if it is untouched. Takes no lock. */
oriel_peer_t *oriel_peer_find(oriel_dev_win_t *win, int rank);
/* Makes it on first use, which may wait for that rank's size. Outside the engine's lock. */
oriel_peer_t *oriel_peer_get(oriel_dev_win_t *win, int rank);
/* The same under the lock, or NULL if it would have to wait. It need not for a rank that has made
 * this one its peer. */
oriel_peer_t *oriel_peer_get_locked(oriel_dev_win_t *win, int rank);
/* Under the lock: a member has sent its extent, and may want this rank's. */
void oriel_peer_take_extent(oriel_dev_win_t *win, int rank, oriel_extent_t extent, bool is_asking);

/* Steps through the touched peers. Start with `*position` at 0. */
oriel_peer_t *oriel_peer_next(oriel_dev_win_t *win, uint32_t *position);

/* Under the engine's lock: puts the peer on the window's pending list, or takes it off. */
void oriel_peer_set_pending(oriel_peer_t *peer, bool is_pending);

/* The first slot that could hold `rank`. It may hold another peer, or one that is nobody. */
ORIEL_INLINE oriel_peer_t *oriel_peer_guess(oriel_dev_win_t *win, int rank)
{
    oriel_view_table_t *table = oriel_acquire_field(win->views.table);
    return (oriel_peer_t *)oriel_acquire_field(table->slots[(uint32_t)rank & table->mask]);
}

ORIEL_INLINE oriel_peer_t *oriel_peer_of(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_guess(win, rank);
    return ORIEL_LIKELY(peer->rank == rank) ? peer : oriel_peer_get(win, rank);
}

/* Whether `peer` is that rank, and has been admitted in this epoch. */
ORIEL_INLINE bool oriel_peer_is_open(const oriel_dev_win_t *win, const oriel_peer_t *peer, int rank)
{
    return oriel_acquire_field(peer->view.ticket) == win->views.pass + (uint32_t)rank;
}

/* Under the engine's lock: whether the target has yet to confirm something. */
ORIEL_INLINE bool oriel_stream_is_owed(const oriel_stream_t *stream)
{
    return stream->written > oriel_peek(&stream->answered) && stream->written > stream->settled;
}

#endif
