/* The host's requests for MPI_Rput and its kin. */
#ifndef ORIEL_BINDINGS_REQUEST_H
#define ORIEL_BINDINGS_REQUEST_H

#include "window.h"

extern ORIEL_HIDDEN bool oriel_has_pending_requests;
/* The host's request that is always finished and never freed, once it is known, or else null. */
extern ORIEL_HIDDEN MPI_Request oriel_permanent_request;
/* Those that the host has not freed, and those of them whose operation may be refused. */
extern ORIEL_HIDDEN int oriel_request_count, oriel_refusable_request_count;

/* Gives a request that finishes with `operation`, or that has finished if that is NULL. */
int oriel_request_issue(const oriel_win_t *win, oriel_dev_request_t *operation,
                        MPI_Request *request);

/* The same for one that must not be waited for here. False if the host can give no such request. */
bool oriel_request_start(const oriel_win_t *win, oriel_dev_request_t *operation,
                         MPI_Request *request);
/* Whether it can give any. */
bool oriel_requests_can_pend(void);

ORIEL_INLINE bool oriel_requests_are_pending(void)
{
    return ORIEL_LOAD(oriel_has_pending_requests);
}

ORIEL_INLINE bool oriel_requests_exist(void)
{
    return ORIEL_LOAD(oriel_request_count) > 0;
}

ORIEL_INLINE bool oriel_requests_may_be_refused(void)
{
    return ORIEL_LOAD(oriel_refusable_request_count) > 0;
}

/* If `*request` is the oldest or the newest that is pending, waits for it in the device, which sees
 * a reply sooner than the host's loop would. `request` may be NULL. */
void oriel_request_await(const MPI_Request *request);

/* The requests that may have been refused, of those that the host finishes with on this thread
 * between a begin and its end. Such spans may nest. */
typedef struct oriel_completed {
    struct oriel_pending *first;
    struct oriel_completed *outer;
} oriel_completed_t;

void oriel_completed_begin(oriel_completed_t *completed);
void oriel_completed_end(const oriel_completed_t *completed);
/* After the end, until it gives ORIEL_OK: describes the next refusal that no flush has reported,
 * and sets its request and window. Without `reports` it leaves them all for later. */
oriel_status_t oriel_completed_next_refusal(oriel_completed_t *completed, bool reports,
                                            MPI_Request *request, MPI_Win *win);

/* Completes requests whose operations have finished, and returns how many. Never blocks. */
int oriel_requests_advance(void);

/* Waits for them all, before the hook that would complete them goes. */
void oriel_requests_finish(void);

#endif
