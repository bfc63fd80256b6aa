/* How the ranks of a group settle on a network, before any of them opens a port. */
#ifndef ORIEL_UCX_TRANSPORT_PLAN_H
#define ORIEL_UCX_TRANSPORT_PLAN_H

#include "transport/interface.h"

#include <stdbool.h>
#include <stdio.h>

/* Why UCX cannot serve, as a clause for the user. It is empty while nothing is in the way. */
typedef struct oriel_reason {
    char text[256];
    bool lacks_memory; /* which is an error, for the host would fare no better */
} oriel_reason_t;

/* Gives a reason its text, and evaluates to false. */
#define oriel_refuse(reason, ...) (snprintf((reason)->text, sizeof(reason)->text, __VA_ARGS__) < 0)

enum { ORIEL_JOB_CLASSES = 3 };

/* What decides the network of a group. The ranks take the maximum of each word. */
typedef struct oriel_network_plan {
    int64_t needs_tcp;     /* some rank has no RDMA card that UCX can use */
    int64_t forces_rkey;   /* so UCX has to emulate puts and gets over TCP */
    int64_t has_other_nic; /* of a fast network for which UCX has no transport */
    int64_t must_serve;    /* the user has named a device */
    int64_t job_size;      /* the largest of the jobs that the ranks are of */
    /* Whether some rank has started UCX on cards for a job of that class; see ucx_compat.h. */
    int64_t has_started[ORIEL_JOB_CLASSES];
    oriel_proposal_t interface;
} oriel_network_plan_t;

/* Under the engine's lock. Loads UCX and fills in this rank's part of a plan, or gives false and
 * the reason. */
bool oriel_ucp_plan(int rank, oriel_network_plan_t *plan, oriel_reason_t *reason);
/* Whether the plan of all ranks means TCP beside a faster network. A rank that has such a network
 * gives the reason. */
bool oriel_ucp_is_too_slow(const oriel_network_plan_t *plan, oriel_reason_t *reason);

#endif
