/* What the users of the UCX transport need to know of it, without UCX's own headers. */
#ifndef ORIEL_UCX_TRANSPORT_SIDE_H
#define ORIEL_UCX_TRANSPORT_SIDE_H

/* The two workers: requests leave through the first, and arrive at the second. */
typedef enum oriel_side { ORIEL_ORIGIN, ORIEL_SERVICE, ORIEL_SIDES } oriel_side_t;

/* The longest message between nodes. */
enum { ORIEL_NETWORK_MESSAGE_MAX = (128 << 10) + 256 }; /* with room for headers */

/* The bytes at the start of each of UCX's requests that its caller may use. */
enum { ORIEL_UCP_REQUEST_SIZE = 64 };

/* Whether some way of reaching a process works. */
typedef enum oriel_support { ORIEL_UNTRIED, ORIEL_WORKS, ORIEL_FAILS } oriel_support_t;

#endif
