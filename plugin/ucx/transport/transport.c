#include "transport/transport.h"

#include "transport/doorbell.h"
#include "transport/worker.h"

void oriel_transport_send_hint(const oriel_process_t *process, const void *message, uint32_t length)
{
    assert(oriel_transport_is_shm(process));
    oriel_inbox_push(&process->mailbox->inbox, message, length);
}

void oriel_transport_wake(const oriel_process_t *process)
{
    oriel_doorbell_ring(process);
}

oriel_transport_facts_t oriel_transport_facts(void)
{
    return (oriel_transport_facts_t){
        .ucx_version = oriel_ucp.release != 0 ? oriel_ucp.get_version_string() : NULL,
        .resources = oriel_network.resources,
        .has_rdma = oriel_network.has_rdma,
        .endpoints = oriel_network.endpoints,
    };
}
