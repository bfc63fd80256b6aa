/* The payloads of the RDMA protocol's two messages, and its leases. */
#ifndef ORIEL_UCX_PROTO_RDMA_FORMAT_H
#define ORIEL_UCX_PROTO_RDMA_FORMAT_H

#include <stdint.h>

/* A length of 0 means that there is no rkey. */
typedef struct oriel_packed_rkey {
    uint32_t length;
    char bytes[484];
} oriel_packed_rkey_t;

typedef struct oriel_lease {
    uint64_t is_revoked; /* the target sets it */
    uint64_t in_use;     /* the serial of the query, while the origin has a transfer under way */
} oriel_lease_t;

/* ORIEL_MSG_RKEY_QUERY, whose header's value is an offset. All zeros unless the window is dynamic.
 */
typedef struct oriel_rkey_query {
    uint64_t serial;
    uint64_t oldest_unanswered; /* the serial of this query or an earlier one */
    int64_t lease;              /* an address at the origin, which `rkey` opens */
    oriel_packed_rkey_t rkey;
} oriel_rkey_query_t;

/* ORIEL_MSG_RKEY_REPLY: the window or region that holds that offset. It is empty if there is none,
 * or if the answer to an earlier query for it is still on its way. */
typedef struct oriel_rkey_reply {
    int64_t start, end;
    int64_t base; /* the address of offset 0 */
    oriel_packed_rkey_t rkey;
} oriel_rkey_reply_t;

#endif
