/* The request of MPI_Rget or its kin.
 *
 * The target of a dynamic window may refuse the operation. The request then completes all the same,
 * and waits in its target's list until one call reports the refusal: the one that releases the
 * request, or a flush. */
#ifndef ORIEL_UCX_WIN_REQUEST_H
#define ORIEL_UCX_WIN_REQUEST_H

#include "win/target.h"

struct oriel_dev_request {
    atomic_bool is_complete;
    bool is_held; /* the shim will release it, so a test does not free it */
    bool is_refused;
    int rank;
    uint64_t sequence; /* with which it completes */
    ucs_list_link_t link;
    void (*callback)(void *); /* or NULL */
    void *context;

    /* NULL unless the operation may be refused. It is valid while `link` is in a list. */
    oriel_target_t *target;
    oriel_range_error_t error; /* if it is refused; `threads` is 0 once that has been reported */
    uint64_t fetched;          /* the protocol's count of bytes at the end of its result */
};

oriel_dev_request_t *oriel_request_new(int rank);
/* Under the engine's lock, for a request that is in no list. Another thread may free it as soon as
 * it is complete. */
void oriel_request_complete(oriel_dev_request_t *request);

/* Outside the engine's lock: frees a complete request. With `reports` it fails if the request was
 * refused and no flush has said so. Without, that is left to the next flush. */
oriel_status_t oriel_request_release(oriel_dev_request_t *request, bool reports);

/* Under the engine's lock, for a flush: adds the refusals of these threads' requests to the
 * target's own error. */
void oriel_requests_give_up_errors(oriel_target_t *target, uint64_t threads);

#endif
