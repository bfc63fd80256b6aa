/* What the RDMA protocol's files share, with each other and with the atomics protocol. All under
 * the engine's lock. */
#ifndef ORIEL_UCX_PROTO_RDMA_STATE_H
#define ORIEL_UCX_PROTO_RDMA_STATE_H

#include "proto/proto.h"
#include "proto/rdma_format.h"
#include "transport/ucx.h"

/* An origin's state for one target. Each of UCX's requests gets a sequence number, from 1. */
typedef struct oriel_rdma {
    oriel_target_t *target;
    uint64_t started;
    oriel_sequence_t finished;
    ucs_list_link_t running; /* oldest first */
    int unflushed_puts;
    atomic_int recent;
    uint64_t last_atomic; /* its number */
    bool has_used_cpu;    /* for an accumulate, in a window with atomics by the card */

    void *keys;                 /* a search tree */
    struct oriel_key *last_key; /* that was found there, or NULL */
    ucs_list_link_t queries;    /* keys that have been asked for, oldest first */
    int query_count;
    atomic_bool has_all_keys; /* the window is not dynamic, and its one key was asked for */
} oriel_rdma_t;

typedef struct oriel_key {
    int64_t start, end; /* the offsets that it opens; none until the target has answered */
    int64_t base;       /* the address of offset 0 */
    ucp_rkey_h rkey;    /* NULL if the target could not register them */
    oriel_rdma_t *owner;
    oriel_lease_t *lease; /* NULL unless the window is dynamic */
    uint64_t serial;
    int users; /* which keep it from being dropped */
    ucs_list_link_t query;
} oriel_key_t;

ORIEL_INLINE oriel_rdma_t *oriel_rdma_of(const oriel_target_t *target)
{
    return (oriel_rdma_t *)oriel_state_of(&target->states, ORIEL_STATE_RDMA);
}

/* Gives the state, and makes it if there is none. */
oriel_rdma_t *oriel_rdma_prepare(oriel_target_t *target);
/* Gives a key that opens the whole operation, in use, or NULL. */
oriel_key_t *oriel_rdma_enter_key(oriel_rdma_t *rdma, oriel_operation_t *operation);
/* An atomic on 8 bytes that fetches. Both buffers are in use until its number is complete. */
void oriel_rdma_post_atomic(oriel_rdma_t *rdma, oriel_key_t *key, ucp_atomic_op_t code,
                            int64_t offset, const void *operand, void *result);
void oriel_rdma_await(oriel_wait_t *wait, const oriel_rdma_t *rdma, uint64_t number);
/* Between two posts: bounds what is under way, and lets other threads in. */
void oriel_rdma_pace(oriel_wait_t *wait, oriel_rdma_t *rdma);
/* Once all of an operation is posted: waits for it if it is notified or `must_wait`, and otherwise
 * leaves it to a flush or its request. */
void oriel_rdma_finish(oriel_rdma_t *rdma, oriel_operation_t *operation, bool must_wait);

/* The key of the window or region that holds `offset`, or NULL if none is known. It lasts until the
 * lock is released, or while it has users. */
oriel_key_t *oriel_key_find(oriel_rdma_t *rdma, int64_t offset);
/* Asks for that key, if it can and unless enough queries are out already. Never waits. */
void oriel_key_ask(oriel_rdma_t *rdma, int64_t offset);
/* These bracket a use, up to its completion at the target. The first fails if the key is revoked.
 */
bool oriel_key_enter(oriel_key_t *key);
void oriel_key_leave(oriel_key_t *key);
void oriel_keys_cleanup(oriel_rdma_t *rdma);

/* The target's side of the protocol's `detach` and `cleanup`. */
void oriel_rdma_revoke(oriel_wait_t *wait, oriel_dev_win_t *win, int64_t start);
void oriel_rdma_cleanup_target(oriel_dev_win_t *win);
/* The window in which this process exposes all of a range, or NULL. Those two drop what was cached
 * for it. */
const void *oriel_rdma_window_at(int64_t address, int64_t size);

#endif
