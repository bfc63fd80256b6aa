/* Completes each node's address table with the entries of the other nodes.
 *
 * The rank that opened a table first is its writer, and does the work. The writers form a ring in
 * rank order, and each learns the address of the one before it from a scan of the host. A writer
 * sends that one the entries of its own node, and passes on all that it receives until they have
 * gone round. So a node receives each entry once, through one endpoint, and the host delivers a
 * fixed amount. */
#ifndef ORIEL_UCX_WIREUP_EXCHANGE_H
#define ORIEL_UCX_WIREUP_EXCHANGE_H

#include "wireup/group.h"

/* Collective, once each rank has filled its own entry in a shared table. Declines if some writer
 * cannot connect to the one before it. */
oriel_status_t oriel_exchange_addresses(oriel_wait_t *wait, const oriel_comm_t *comm,
                                        oriel_group_t *group, bool is_writer);

/* Under the engine's lock: takes a message of ORIEL_MSG_ADDRESSES, with its header. Returns false
 * if no exchange is waiting for it. */
bool oriel_exchange_receive(uint64_t group, const char *message, int64_t length);

#endif
