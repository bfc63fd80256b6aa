/* The host's requests for MPI_Rput and its kin. */
#ifndef ORIEL_BINDINGS_REQUEST_H
#define ORIEL_BINDINGS_REQUEST_H

#include "window.h"

extern ORIEL_HIDDEN bool oriel_has_pending_requests;

/* Gives a request that finishes with `operation`, or that has finished if that is NULL. */
int oriel_request_issue(const oriel_win_t *win, oriel_dev_request_t *operation,
                        MPI_Request *request);

/* The same for one that must not be waited for here. False if the host can give no such request. */
bool oriel_request_start(oriel_dev_request_t *operation, MPI_Request *request);
/* Whether it can give any. */
bool oriel_requests_can_pend(void);

ORIEL_INLINE bool oriel_requests_are_pending(void)
{
    return ORIEL_LOAD(oriel_has_pending_requests);
}

/* Completes requests whose operations have finished, and returns how many. Never blocks. */
int oriel_requests_advance(void);

/* Waits for them all, before the hook that would complete them goes. */
void oriel_requests_finish(void);

#endif
