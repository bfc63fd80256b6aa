/* Another process, as all windows know it. Records change only under the engine's lock. They last
 * until exit, so that sequence numbers go on if a process is disconnected and then used again. */
#ifndef ORIEL_UCX_TRANSPORT_PROCESS_H
#define ORIEL_UCX_TRANSPORT_PROCESS_H

#include "base/config.h"
#include "base/list.h"
#include "base/table.h"
#include "shmem/mapping.h"
#include "transport/plan.h"
#include "transport/side.h"
#include "transport/window_table.h"

/* Who and where a process is. */
typedef struct oriel_process_info {
    uint64_t uid, node;
    int64_t mailbox; /* its address there */
    int64_t pid;
    oriel_shm_handle_t shm_handle;
} oriel_process_info_t;

/* How UCX reaches a process. Its workers' addresses follow, in the order of their sides. */
typedef struct oriel_addresses {
    uint64_t uid;
    uint32_t lengths[ORIEL_SIDES];
    uint64_t has_rdma;
} oriel_addresses_t;

typedef struct oriel_process {
    oriel_process_info_t info; /* all zeros until a group has used it */
    bool is_neighbour;         /* on this node; true of this process too */
    _Atomic(oriel_support_t) copy, rdma;
    bool has_atomics; /* a card is known to carry them to it */
    int groups;       /* that have it, if it belongs to another job */

    bool has_tried_mapping;     /* the next two are settled */
    oriel_mappings_t *mappings; /* NULL unless its memory can be mapped */
    oriel_mailbox_t *mailbox;   /* NULL unless its doorbell is in reach too */
    ucs_list_link_t backlog;    /* messages that wait for room in its inbox */
    ucs_list_link_t watched;    /* among those whose inbox may hold ours; empty if it is not */

    oriel_addresses_t *addresses;          /* NULL until a window needs them */
    struct ucp_ep *endpoints[ORIEL_SIDES]; /* from this side's worker to its other */
    int connection;                        /* a ucs_status_t: see oriel_ucp_try_connect */
    ucs_list_link_t sending[ORIEL_SIDES];  /* messages whose sends have not completed, in order */
    uint32_t sent[ORIEL_SIDES], received[ORIEL_SIDES]; /* sequence numbers */
    oriel_table_t out_of_order[ORIEL_SIDES]; /* messages that came early, by sequence number */
} oriel_process_t;

extern ORIEL_HIDDEN oriel_process_t oriel_self;

/* Makes this process's first shared segment, its mailbox and its record, and starts the engine. */
oriel_status_t oriel_self_init(void);
/* Once the workers exist. */
bool oriel_self_make_addresses(oriel_reason_t *reason);

/* Each gives the record of a process, and makes it if there is none. */
oriel_process_t *oriel_process_by_uid(uint64_t uid);
oriel_process_t *oriel_process_of(const oriel_process_info_t *info);

size_t oriel_addresses_size(const oriel_addresses_t *addresses);
/* Keeps a copy of `size` bytes. False if they are not this process's addresses. */
bool oriel_process_set_addresses(oriel_process_t *process, const void *addresses, size_t size);

/* The first makes an endpoint and gives a ucs_status_t. The second does so on first use, and ends
 * the job if UCX cannot. */
int oriel_process_connect(oriel_process_t *process, oriel_side_t side);
struct ucp_ep *oriel_process_endpoint(oriel_process_t *process, oriel_side_t side);
/* Whether hardware carries puts and gets to it. Connects. */
bool oriel_process_has_rdma(oriel_process_t *process);

/* Connects, and ends the job unless a card carries atomics to it. */
void oriel_process_require_atomics(oriel_process_t *process);

/* Needs no lock: a place in the process's memory, or NULL if it cannot be mapped. */
ORIEL_INLINE void *oriel_process_reach(const oriel_process_t *process, oriel_place_t place)
{
    if (process == &oriel_self)
        return oriel_pointer(place.address);
    return process->mappings == NULL || place.segment == 0
               ? NULL
               : oriel_mappings_reach(process->mappings, place);
}

/* Needs no lock. NULL unless its memory can be mapped. */
static inline oriel_window_table_t *oriel_process_windows(const oriel_process_t *process)
{
    oriel_shared_header_t *header =
        (oriel_shared_header_t *)(process->mappings != NULL
                                      ? oriel_mappings_header(process->mappings)
                                      : (void *)process->mailbox);
    return header == NULL ? NULL : &header->windows;
}

#endif
