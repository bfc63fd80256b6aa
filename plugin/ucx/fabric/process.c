#include "fabric/process.h"

#include "base/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

oriel_process_t oriel_self = {.is_neighbour = true};

static oriel_table_t processes;

/* The boot id tells apart machines of one name; the name, containers on one kernel. */
static uint64_t node_id(void)
{
    char boot[64] = "";
    struct utsname names;
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file != NULL) {
        boot[fread(boot, 1, sizeof boot - 1, file)] = '\0';
        fclose(file);
    }
    uname(&names);
    return oriel_hash_text(oriel_hash_text(0, boot), names.nodename);
}

static const char *address_of(const oriel_card_t *card, oriel_side_t side)
{
    return (const char *)(card + 1) + (side == ORIEL_SERVICE ? card->address_lengths[0] : 0);
}

const void *oriel_card_key(const oriel_card_t *card)
{
    return address_of(card, ORIEL_SERVICE) + card->address_lengths[ORIEL_SERVICE];
}

size_t oriel_card_size(const oriel_card_t *card)
{
    return sizeof *card + card->address_lengths[0] + card->address_lengths[1] + card->key_length;
}

oriel_status_t oriel_process_make_card(void)
{
    const oriel_segment_t *home = &oriel_home->segments[0];
    oriel_card_t *card = oriel_must(malloc(sizeof *card));
    *card = (oriel_card_t){oriel_config.uid, node_id(), oriel_address(oriel_home), .pid = getpid(),
                           .key_length = home->is_shared ? home->key.length : 0};
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++) {
        ucp_address_t *address;
        size_t length;
        ucs_status_t rc = ucp_worker_get_address(oriel_transport.workers[side], &address, &length);
        if (rc != UCS_OK) {
            free(card);
            return oriel_fail(ORIEL_ERR_OTHER, "UCX gives no worker address: %s",
                              ucs_status_string(rc));
        }
        card->address_lengths[side] = (uint32_t)length;
        card = oriel_must(realloc(card, oriel_card_size(card)));
        memcpy((char *)address_of(card, side), address, length);
        ucp_worker_release_address(oriel_transport.workers[side], address);
    }
    memcpy((char *)oriel_card_key(card), home->key.bytes, card->key_length);
    oriel_self.card = card;
    oriel_table_put(&processes, card->uid, &oriel_self);
    return ORIEL_OK;
}

oriel_process_t *oriel_process_find(uint64_t uid)
{
    return oriel_table_get(&processes, uid);
}

oriel_process_t *oriel_process_add(uint64_t uid)
{
    oriel_process_t *process = oriel_process_find(uid);
    if (process == NULL) {
        process = oriel_must(calloc(1, sizeof *process));
        oriel_table_put(&processes, uid, process);
    }
    return process;
}

bool oriel_process_learn(uint64_t uid, const void *card, size_t size)
{
    oriel_card_t head;
    if (size < sizeof head)
        return false;
    memcpy(&head, card, sizeof head);
    if (head.uid != uid || oriel_card_size(&head) > size)
        return false;
    oriel_process_t *process = oriel_process_add(uid);
    if (process->card == NULL) {
        size = oriel_card_size(&head);
        process->card = memcpy(oriel_must(malloc(size)), card, size);
        process->is_neighbour = head.node == oriel_self.card->node;
    }
    return true;
}

ucp_ep_h oriel_process_try_endpoint(oriel_process_t *process, oriel_side_t side, ucs_status_t *rc)
{
    if (process->endpoints[side] == NULL)
        *rc = oriel_transport_connect(side, address_of(process->card, !side),
                                      &process->endpoints[side]);
    return process->endpoints[side];
}

ucp_ep_h oriel_process_endpoint(oriel_process_t *process, oriel_side_t side)
{
    ucs_status_t rc = UCS_OK;
    ucp_ep_h endpoint = oriel_process_try_endpoint(process, side, &rc);
    if (endpoint == NULL)
        oriel_die("UCX cannot connect to process %d on %s node: %s; check UCX_TLS, UCX_NET_DEVICES "
                  "and the limit on open files",
                  process->card->pid, process->is_neighbour ? "this" : "another",
                  ucs_status_string(rc));
    return endpoint;
}
