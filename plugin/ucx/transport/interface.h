/* Chooses the one network interface on which UCX's TCP transport listens.
 *
 * Each rank ranks its interfaces by the evidence that they join the nodes, and proposes the address
 * of its best. The best proposal of all then names the network, so that a rank with no evidence of
 * its own follows the others. Nothing here sends a packet, except to look up this node's name. */
#ifndef ORIEL_UCX_TRANSPORT_INTERFACE_H
#define ORIEL_UCX_TRANSPORT_INTERFACE_H

#include <stdint.h>

enum { ORIEL_INTERFACE_NAME = 16 }; /* Linux's IF_NAMESIZE */

/* The maximum of each word, over the ranks, is the best proposal. All zeros is none. */
typedef struct oriel_proposal {
    int64_t words[4];
} oriel_proposal_t;

/* Both consider only the interfaces that have "tcp/NAME" among UCX's `resources`. The second gives
 * an empty name if there is none. */
oriel_proposal_t oriel_interface_propose(const char *resources, int rank);
void oriel_interface_choose(const char *resources, const oriel_proposal_t *best,
                            char name[ORIEL_INTERFACE_NAME]);

#endif
