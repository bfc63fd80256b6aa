/* Another process, as all windows know it. Records last until exit, and change only under the
 * progress lock. */
#ifndef ORIEL_UCX_FABRIC_PROCESS_H
#define ORIEL_UCX_FABRIC_PROCESS_H

#include "fabric/segment.h"

/* What wire-up tells others about a process. Its origin worker's address, its service worker's and
 * its home's packed rkey follow, in that order. The key is empty if the home is private memory. */
typedef struct oriel_card {
    uint64_t uid, node;
    int64_t home;
    int32_t pid;
    uint32_t address_lengths[ORIEL_SIDES], key_length;
} oriel_card_t;

typedef struct oriel_message oriel_message_t;
typedef struct oriel_mapping oriel_mapping_t;

typedef struct oriel_queue {
    oriel_message_t *first, *last;
} oriel_queue_t;

typedef enum oriel_verdict { ORIEL_UNTRIED, ORIEL_WORKS, ORIEL_FAILS } oriel_verdict_t;

typedef struct oriel_process {
    oriel_card_t *card; /* NULL if its first message has outrun wire-up */
    bool is_neighbour;  /* on this node; true of this process too */
    _Atomic(oriel_verdict_t) copy;
    ucp_ep_h endpoints[ORIEL_SIDES]; /* from this side's worker to its other one */

    oriel_verdict_t mapping;
    oriel_home_t *home;
    _Atomic(oriel_mapping_t *) mappings;
    uint64_t retired; /* of its home's count, how many have been swept */

    uint32_t sent[ORIEL_SIDES], received[ORIEL_SIDES]; /* sequence numbers */
    oriel_message_t *overtakers[ORIEL_SIDES];          /* arrived before their turn; in order */
    oriel_queue_t backlog;                             /* waiting for room in its inbox */
    _Atomic(int64_t) unsent;                           /* bytes there or inside UCX */
    bool is_watched;                                   /* its inbox may hold our messages */
    struct oriel_process *next_watched;
} oriel_process_t;

/* This process. Its card is there once the workers are. */
extern oriel_process_t oriel_self;

oriel_status_t oriel_process_make_card(void);
size_t oriel_card_size(const oriel_card_t *card);
const void *oriel_card_key(const oriel_card_t *card);

oriel_process_t *oriel_process_find(uint64_t uid);
oriel_process_t *oriel_process_add(uint64_t uid);
/* Copies a card of `size` bytes into its process's record. False if it is not the card of `uid`. */
bool oriel_process_learn(uint64_t uid, const void *card, size_t size);

/* Connects on first use. Gives NULL, or the second ends the job, if UCX cannot. */
ucp_ep_h oriel_process_try_endpoint(oriel_process_t *process, oriel_side_t side, ucs_status_t *rc);
ucp_ep_h oriel_process_endpoint(oriel_process_t *process, oriel_side_t side);

#endif
