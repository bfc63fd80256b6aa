#include "transport/process.h"

#include "base/descriptors.h"
#include "progress/engine.h"
#include "transport/worker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

oriel_process_t oriel_self;

static oriel_table_t processes;

/* The boot id tells apart machines of one name; the name, containers on one kernel. */
static uint64_t node_id(void)
{
    char boot[64] = "";
    struct utsname names;
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!read(fd, boot, sizeof boot - 1);
        close(fd);
    }
    uname(&names);
    return oriel_hash_text(oriel_hash_text(0, boot), names.nodename);
}

static void enter(oriel_process_t *process, uint64_t uid)
{
    ucs_list_head_init(&process->backlog);
    ucs_list_head_init(&process->watched);
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++)
        ucs_list_head_init(&process->sending[side]);
    oriel_table_put(&processes, uid, process);
}

static bool has_mail(void)
{
    return oriel_inbox_has_message(&oriel_self.mailbox->inbox);
}

oriel_status_t oriel_self_init(void)
{
    enum { DESCRIPTORS = 16 }; /* of the first segments, the sockets and the progress thread */
    oriel_descriptors_reserve(DESCRIPTORS);
    void *header;
    oriel_shmem_config = (oriel_shmem_config_t){oriel_config.host, oriel_config.page,
                                                oriel_config.pool_keep, oriel_config.shares_heap};
    oriel_status_t status = oriel_segments_init(sizeof(oriel_shared_header_t), &header);
    if (status != ORIEL_OK)
        return status;
    oriel_self.mailbox = header;
    oriel_self.mailbox->uid = oriel_config.uid;
    oriel_self.is_neighbour = true;
    oriel_self.info = (oriel_process_info_t){oriel_config.uid, node_id(), oriel_address(header),
                                             getpid(), oriel_segments_handle()};
    enter(&oriel_self, oriel_config.uid);
    oriel_engine_init(&oriel_self.mailbox->heartbeat, has_mail);
    return ORIEL_OK;
}

static char *address_of(const oriel_addresses_t *addresses, oriel_side_t side)
{
    return (char *)(addresses + 1) + (side == ORIEL_SERVICE ? addresses->lengths[ORIEL_ORIGIN] : 0);
}

size_t oriel_addresses_size(const oriel_addresses_t *addresses)
{
    return sizeof *addresses + addresses->lengths[0] + addresses->lengths[1];
}

bool oriel_self_make_addresses(oriel_reason_t *reason)
{
    oriel_addresses_t *mine = oriel_must(malloc(sizeof *mine));
    *mine = (oriel_addresses_t){oriel_config.uid, .has_rdma = oriel_network.has_rdma};
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++) {
        ucp_worker_h worker = oriel_network.workers[side];
        ucp_address_t *address;
        size_t length;
        ucs_status_t rc = oriel_ucp.worker_get_address(worker, &address, &length);
        if (rc != UCS_OK) {
            free(mine);
            return oriel_refuse(reason, "UCX gives no worker address: %s",
                                oriel_ucp.status_string(rc));
        }
        mine->lengths[side] = (uint32_t)length;
        mine = oriel_must(realloc(mine, oriel_addresses_size(mine)));
        memcpy(address_of(mine, side), address, length);
        oriel_ucp.worker_release_address(worker, address);
    }
    oriel_self.addresses = mine;
    return true;
}

oriel_process_t *oriel_process_by_uid(uint64_t uid)
{
    oriel_process_t *process = oriel_table_get(&processes, uid);
    if (process == NULL)
        enter(process = oriel_must(calloc(1, sizeof *process)), uid);
    return process;
}

oriel_process_t *oriel_process_of(const oriel_process_info_t *info)
{
    oriel_process_t *process = oriel_process_by_uid(info->uid);
    if (process->info.uid == 0) {
        process->info = *info;
        process->is_neighbour = info->node == oriel_self.info.node;
    }
    return process;
}

bool oriel_process_set_addresses(oriel_process_t *process, const void *addresses, size_t size)
{
    oriel_addresses_t head;
    if (size < sizeof head)
        return false;
    memcpy(&head, addresses, sizeof head);
    if (head.uid != process->info.uid || oriel_addresses_size(&head) > size)
        return false;
    size = oriel_addresses_size(&head);
    if (process->addresses == NULL)
        process->addresses = memcpy(oriel_must(malloc(size)), addresses, size);
    return true;
}

/* Without a handler, UCX aborts the process when an RDMA card's connection fails. That is still the
 * end of a job that relies on the connection, for messages on it may have been lost. */
static void on_endpoint_error(void *context, ucp_ep_h endpoint, ucs_status_t rc)
{
    (void)endpoint;
    const oriel_process_t *process = context;
    if (!oriel_network.uses_tcp && process->connection == UCS_OK)
        oriel_ucp_check(rc, "the connection to", process->info.pid);
}

int oriel_process_connect(oriel_process_t *process, oriel_side_t side)
{
    ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = (const void *)address_of(process->addresses, !side),
        .err_handler = {on_endpoint_error, process},
    };
    ucs_status_t rc =
        oriel_ucp.ep_create(oriel_network.workers[side], &params, &process->endpoints[side]);
    oriel_network.endpoints += rc == UCS_OK;
    return rc;
}

ucp_ep_h oriel_process_endpoint(oriel_process_t *process, oriel_side_t side)
{
    if (ORIEL_UNLIKELY(process->endpoints[side] == NULL))
        oriel_ucp_check(oriel_process_connect(process, side), "connecting to", process->info.pid);
    return process->endpoints[side];
}

bool oriel_process_has_rdma(oriel_process_t *process)
{
    if (oriel_load_relaxed(&process->rdma) == ORIEL_UNTRIED) {
        bool both_could = oriel_network.has_rdma && process->addresses->has_rdma != 0;
        bool does = both_could && oriel_endpoint_has_rdma(
                                      oriel_process_endpoint(process, ORIEL_ORIGIN)) != ORIEL_FAILS;
        oriel_store_relaxed(&process->rdma, does ? ORIEL_WORKS : ORIEL_FAILS);
    }
    return oriel_load_relaxed(&process->rdma) == ORIEL_WORKS;
}

/* UCX would emulate them on the target's processor, which is not atomic with other ranks' cards. */
void oriel_process_require_atomics(oriel_process_t *process)
{
    if (ORIEL_UNLIKELY(!process->has_atomics) &&
        !oriel_endpoint_has_atomics(oriel_process_endpoint(process, ORIEL_ORIGIN)))
        oriel_die("UCX finds no card that carries atomics to process %lld, though every rank has "
                  "one; set UCX_ATOMIC_MODE=cpu, or choose one network with UCX_NET_DEVICES",
                  (long long)process->info.pid);
    process->has_atomics = true;
}
