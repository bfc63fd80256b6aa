/* What the users of the UCX transport need to know of it, without UCX's own headers. */
#ifndef ORIEL_UCX_TRANSPORT_SIDE_H
#define ORIEL_UCX_TRANSPORT_SIDE_H

#include "transport/interface.h"

#include <stdio.h>

/* The two workers: requests leave through the first, and arrive at the second. */
typedef enum oriel_side { ORIEL_ORIGIN, ORIEL_SERVICE, ORIEL_SIDES } oriel_side_t;

/* The longest message between nodes. UCX copies a message, put or get of up to this many bytes
 * through buffers of its own, and so registers none of the caller's. */
enum { ORIEL_NETWORK_MESSAGE_MAX = 128 << 10 };

/* The bytes at the start of each of UCX's requests that its caller may use. */
enum { ORIEL_UCP_REQUEST_SIZE = 64 };

/* Whether some way of reaching a process works. */
typedef enum oriel_support { ORIEL_UNTRIED, ORIEL_WORKS, ORIEL_FAILS } oriel_support_t;

/* Why UCX cannot serve, as a clause for the user. It is empty while nothing is in the way. */
typedef struct oriel_reason {
    char text[256];
} oriel_reason_t;

/* Gives a reason its text, and evaluates to false. */
#define oriel_refuse(reason, ...) (snprintf((reason)->text, sizeof(reason)->text, __VA_ARGS__) < 0)

/* What decides the network of a group. The ranks take the maximum of each word. */
typedef struct oriel_network_plan {
    int64_t needs_tcp;     /* some rank has no RDMA card that UCX can use */
    int64_t forces_rkey;   /* so UCX has to emulate puts and gets over TCP */
    int64_t has_other_nic; /* of a fast network for which UCX has no transport */
    int64_t must_serve;    /* the user has named a device */
    oriel_proposal_t interface;
} oriel_network_plan_t;

#endif
