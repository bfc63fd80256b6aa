/* The RDMA protocol: the network card puts and gets by rkey, without the target's processor.
 *
 * The card checks no bounds of ours, so an origin uses an rkey only within the window or region
 * that the target gave it for. It keeps no order with messages, and completes a put only locally,
 * so a flush is ucp_ep_flush_nbx and comes before any notice.
 *
 * A target registers its memory when the first origin asks for the rkey. The rkey of a dynamic
 * window's region is only lent, with a lease: two words in the origin's registered memory. The
 * origin sets `in_use` and then reads `is_revoked`, before each transfer. A detach sets
 * `is_revoked` and then reads `in_use`, both by RDMA. So either the origin sees the revocation and
 * sends a message, which the target checks, or the detach sees the transfer and waits for it.
 *
 *   rdma_format.h   the bytes on the wire
 *   rdma_origin.c   puts, gets and flushes
 *   rdma_keys.c     an origin's rkeys and leases
 *   rdma_target.c   registers memory, lends rkeys and takes them back */
#ifndef ORIEL_UCX_PROTO_RDMA_H
#define ORIEL_UCX_PROTO_RDMA_H

#include "win/target.h"

/* How many operations have gone by rkey since the target's last flush. Needs no lock. */
int oriel_rdma_recent(const oriel_target_t *target);

/* Asks for the rkey at `offset` if it is missing, so that a later put or get need not wait for the
 * target. Outside every lock; never waits. */
void oriel_rdma_prefetch_rkey(oriel_target_t *target, int64_t offset);

oriel_handler_fn oriel_rdma_receive_query, oriel_rdma_receive_rkey;

#endif
