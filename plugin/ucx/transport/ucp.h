/* Messages as UCX's active messages, put back in order, and the callback of polling each worker.
 * All under the engine's lock. */
#ifndef ORIEL_UCX_TRANSPORT_UCP_H
#define ORIEL_UCX_TRANSPORT_UCP_H

#include "progress/wait.h"
#include "transport/message.h"

/* Both give false, and the reason, if they fail. The first starts UCX by the plan of all `ranks`,
 * and makes this process's addresses, unless that has been done. The second connects to a process
 * that is polling, and waits for a limited time to see that it has worked. */
bool oriel_ucp_start(int ranks, const oriel_network_plan_t *plan, oriel_reason_t *reason);
bool oriel_ucp_try_connect(oriel_wait_t *wait, oriel_process_t *process, oriel_reason_t *reason);

typedef struct oriel_ucp_facts {
    const char *version; /* NULL until UCX is loaded */
    const char *offered; /* its resources; NULL until a plan has been made */
    bool has_rdma;       /* among those */
    bool has_atomics;    /* UCX has started, and a card does its atomics */
    int endpoints;
} oriel_ucp_facts_t;

oriel_ucp_facts_t oriel_ucp_facts(void);

void oriel_ucp_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message);

/* Why a worker has to be polled. */
typedef enum oriel_outstanding {
    ORIEL_OUTSTANDING_REPLY,    /* it will come by itself, and whoever wants it will wait */
    ORIEL_OUTSTANDING_TRANSFER, /* the card has it, but its end should be noticed */
    ORIEL_OUTSTANDING_SEND,     /* it moves only while the worker is polled */
    ORIEL_OUTSTANDING_KINDS
} oriel_outstanding_t;

void oriel_ucp_count(oriel_side_t side, oriel_outstanding_t kind, int change);

/* Closes the endpoints, once what they hold has left, and forgets the addresses. Never blocks. */
void oriel_ucp_disconnect(oriel_process_t *process);

#endif
