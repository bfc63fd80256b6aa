/* The progress lock, polling, and the one wait loop.
 *
 * One lock covers everything on the way of a message: workers, links, streams and the target's
 * side. The mapped route never takes it, and nobody holds it while waiting. */
#ifndef ORIEL_UCX_BASE_PROGRESS_H
#define ORIEL_UCX_BASE_PROGRESS_H

#include "fabric/segment.h"

/* Work that must go on after the application has left. Changed under the lock. */
typedef struct oriel_duties {
    int64_t unsent;    /* bytes of messages that have not left */
    int sends;         /* those of the messages that are inside UCX */
    int replies;       /* streams that await one through UCX */
    int transfers;     /* by rkey, unfinished */
    int batches;       /* begun and not sent */
    int parked;        /* lock requests of other ranks */
    uint64_t activity; /* grows while this process acts as an origin */
} oriel_duties_t;

extern oriel_duties_t oriel_duties;
/* Grows with each batch served. */
extern atomic_uint oriel_batches_served;

typedef enum oriel_urgency {
    ORIEL_IDLE,
    ORIEL_SOON, /* within milliseconds */
    ORIEL_AT_ONCE
} oriel_urgency_t;

oriel_urgency_t oriel_duties_urgency(void);

void oriel_progress_lock(void);
/* Hands what remains to be done to the agent. */
void oriel_progress_unlock(void);
/* For a caller that goes on to wait, and so does that work itself. */
void oriel_progress_unlock_to_wait(void);
/* Whether a thread is blocked on the lock. */
bool oriel_progress_is_wanted(void);

/* Polling a worker costs a system call on TCP. So the origin worker is polled eagerly only while it
 * expects something, and the service worker while it is warm: for some time after a request. */
bool oriel_progress_is_warm(void);

/* Under the lock: serves what has arrived, and returns how much. `thorough` polls both workers. */
int oriel_progress_poll(bool thorough);
/* Without the lock: whether a poll might find work. */
bool oriel_progress_has_work(void);

/* Without the lock: whether something would stay unsent, for want of an agent, if nobody polled. */
bool oriel_progress_would_strand(void);

/* Whether an application thread of the home's process seems to be polling. Only a hint. */
bool oriel_progress_is_attended(const oriel_home_t *home, int64_t now);

/* One poll that never blocks, and sends batches that nobody has flushed. */
int oriel_progress(void);
/* MPID_Progress: the same, but it stays for some microseconds while requests keep coming. */
int oriel_progress_for_host(void);

/* One call's waiting. Start with `call` and `win`, which may be NULL, and the rest zero. */
typedef struct oriel_wait {
    const char *call;
    oriel_dev_win_t *win;
    unsigned spins;
    int64_t since, checked, reported;
} oriel_wait_t;

/* One turn of a wait for `what` of `rank`, or of no one rank if that is -1. It serves requests,
 * drives the host, and yields once the wait has lasted. */
void oriel_wait_step(oriel_wait_t *wait, const char *what, int rank);
/* The same for a caller that holds the lock, and gets it back. */
void oriel_wait_step_locked(oriel_wait_t *wait, const char *what, int rank);
/* One turn for a test that the application repeats. It never drives the host. */
void oriel_wait_glance(void);

/* A host allgather, during which this thread goes on serving. */
void oriel_wait_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine, void *all,
                          size_t bytes);

#endif
