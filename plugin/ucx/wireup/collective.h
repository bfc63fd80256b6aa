/* The host's collectives, during which this thread goes on serving. */
#ifndef ORIEL_UCX_WIREUP_COLLECTIVE_H
#define ORIEL_UCX_WIREUP_COLLECTIVE_H

#include "base/poller.h"

#include <oriel/device.h>

/* Gives the `bytes` of every rank, in rank order, for the caller to free. */
void *oriel_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine, size_t bytes);

/* Replaces each int64_t in `bytes` of them with its maximum over the ranks. Returns false, on every
 * rank, if the host cannot do that for `comm`. The rest may be used once this has worked. */
bool oriel_maximize(oriel_wait_t *wait, const oriel_comm_t *comm, void *words, size_t bytes);
/* Whether any rank says so. */
bool oriel_anyone(oriel_wait_t *wait, const oriel_comm_t *comm, bool mine);
/* Replaces `data` with that of the rank before, or on rank 0 of the last. `bytes` is a multiple of
 * 4, and the same on all. */
void oriel_pass_on(oriel_wait_t *wait, const oriel_comm_t *comm, void *data, size_t bytes);

/* A value whose highest and lowest a maximum finds at once. */
typedef struct oriel_span {
    int64_t high, inverted_low;
} oriel_span_t;

static inline oriel_span_t oriel_span_of(int64_t value)
{
    return (oriel_span_t){value, ~value};
}

static inline bool oriel_span_is_point(oriel_span_t span)
{
    return span.high == ~span.inverted_low;
}

/* A word whose maximum names the lowest rank that votes, and its note. It is 0 if none does. */
static inline int64_t oriel_vote(bool votes, int rank, uint8_t note)
{
    return votes ? (int64_t)(INT32_MAX - rank) << 8 | note : 0;
}

static inline int oriel_voter(int64_t vote)
{
    return vote == 0 ? -1 : INT32_MAX - (int)(vote >> 8);
}

#endif
