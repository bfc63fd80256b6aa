/* How the ranks of a new window agree on it. Three or more do so in one maximum of fixed size, and
 * get a sparse group. Where that cannot serve, an allgather gives them a full one. */
#ifndef ORIEL_UCX_API_AGREEMENT_H
#define ORIEL_UCX_API_AGREEMENT_H

#include "state/window.h"
#include "wireup/sparse.h"

/* What all ranks need to know: the maximum of each word over them. */
typedef struct oriel_terms {
    int64_t failure; /* a vote */
    int64_t id, trouble;
    int64_t alignment, wants_contiguous;
    oriel_span_t flavor; /* above the rank */
    oriel_span_t size, unit;
} oriel_terms_t;

typedef struct oriel_proposal {
    oriel_terms_t terms;
    oriel_bid_t bid;
} oriel_proposal_t;

/* Collective. `status` is how this rank's preparation went. Succeeds or fails on all ranks, and
 * gives the window its id and group. */
oriel_status_t oriel_agree(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_dev_win_t *win,
                           oriel_status_t status);

#endif
