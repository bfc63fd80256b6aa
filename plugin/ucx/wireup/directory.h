/* The directory of a sparse group, which is spread over its ranks. A card tells how to reach one
 * rank. Each starts with the cards of its fingers, the ranks a power of two away round the ring. A
 * lookup carries the asker's card from finger to finger, and its target answers directly. */
#ifndef ORIEL_UCX_WIREUP_DIRECTORY_H
#define ORIEL_UCX_WIREUP_DIRECTORY_H

#include "data/wire.h"
#include "wireup/group.h"

/* What this process has sent and received, under the engine's lock. */
typedef struct oriel_traffic {
    int64_t messages_sent, bytes_received;
} oriel_traffic_t;

extern ORIEL_HIDDEN oriel_traffic_t oriel_directory_traffic;

/* A card is a contact and then addresses. `card` may be NULL, to learn only the size. */
size_t oriel_card_write(const oriel_process_t *process, char *card);

/* Collective. Starts from the card of the rank before, and learns all fingers by doubling. */
void oriel_directory_build(oriel_wait_t *wait, oriel_group_t *group, const char *card, size_t size);

/* The member of any group, after a lookup if need be. Outside the engine's lock. */
oriel_process_t *oriel_directory_find(oriel_wait_t *wait, oriel_group_t *group, int rank);

/* Under the engine's lock: takes a message of ORIEL_KIND_CARD. False if it is malformed. */
bool oriel_directory_receive(const oriel_header_t *header, const char *card, size_t size);

/* The finger to which `rank` passes a lookup. Each hop takes the highest bit off the distance. */
int oriel_directory_next_hop(int rank, int target, int size);

#endif
