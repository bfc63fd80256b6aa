/* Completes each node's address table with the entries of the other nodes.
 *
 * One rank of each node, its leader, does the work. The leaders form a ring in rank order, and each
 * learns the address of the one before it from a scan of the host. A leader sends that one the
 * entries of its own node, and passes on all that it receives until they have gone round. So a node
 * receives each entry once, through one endpoint, and the host delivers a fixed amount. */
#ifndef ORIEL_UCX_WIREUP_LEADERS_H
#define ORIEL_UCX_WIREUP_LEADERS_H

#include "wireup/group.h"

/* Collective, once each rank has filled its own entry in a shared table. */
void oriel_leaders_exchange(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_group_t *group,
                            bool is_leader);

/* Under the engine's lock: takes a message of ORIEL_MSG_ADDRESSES, with its header. Returns false
 * if no exchange is waiting for it. */
bool oriel_leaders_receive(uint64_t group, const char *message, int64_t length);

#endif
