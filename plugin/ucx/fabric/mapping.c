#include "fabric/mapping.h"

#include "route/progress.h"

#include <stdlib.h>

static _Atomic(const char *) refusal;
static atomic_bool warned;
static atomic_int first_rank = -1;

bool oriel_mapping_has_trouble(void)
{
    return oriel_peek(&refusal) != NULL || oriel_segment_trouble() != NULL;
}

bool oriel_mapping_has_warned(void)
{
    return oriel_peek(&warned);
}

void oriel_mapping_warn(bool speaks)
{
    if (atomic_exchange(&warned, true) || !speaks || oriel_config.force != ORIEL_FORCE_NOTHING)
        return;
    const char *cause = oriel_segment_trouble();
    if (cause != NULL)
        oriel_log(ORIEL_LOG_WARN, "the mapped route is refused, so neighbours use messages: %s",
                  cause);
    else
        oriel_log(ORIEL_LOG_WARN,
                  "the mapped route is refused, so neighbours use messages: UCX cannot map a "
                  "neighbour's segment (%s); ranks on a node must share an IPC namespace, a user "
                  "and UCX_TLS",
                  oriel_peek(&refusal));
}

void oriel_mapping_note_rank(int rank)
{
    atomic_compare_exchange_strong(&first_rank, &(int){-1}, rank);
}

static bool refuse(const oriel_process_t *process, const char *cause)
{
    oriel_poke(&refusal, cause);
    oriel_log(ORIEL_LOG_INFO, "cannot map a segment of process %d: %s", process->card->pid, cause);
    if (oriel_peek(&first_rank) == 0)
        oriel_mapping_warn(true);
    return false;
}

/* UCX 1.13 crashes in ucp_ep_rkey_unpack if the segment does not fit the address space. */
static bool has_room(const oriel_process_t *process, int64_t size)
{
    return oriel_has_address_space(size) ||
           refuse(process, "this process has no address space left for it");
}

static bool map(oriel_process_t *process, const void *key, oriel_place_t start,
                oriel_mapping_t *mapping)
{
    ucs_status_t rc = UCS_OK;
    void *local = NULL;
    ucp_ep_h endpoint = oriel_process_try_endpoint(process, ORIEL_ORIGIN, &rc);
    if (endpoint == NULL || (rc = ucp_ep_rkey_unpack(endpoint, key, &mapping->rkey)) != UCS_OK)
        return refuse(process, ucs_status_string(rc));
    rc = ucp_rkey_ptr(mapping->rkey, (uint64_t)start.address, &local);
    const oriel_stamp_t *stamp = local;
    if (rc != UCS_OK || stamp->uid != process->card->uid || stamp->segment != start.segment) {
        ucp_rkey_destroy(mapping->rkey);
        return refuse(process, rc != UCS_OK ? ucs_status_string(rc) : "its id names another here");
    }
    mapping->shift = oriel_address(local) - start.address;
    oriel_release(&mapping->id, start.segment);
    return true;
}

oriel_home_t *oriel_mapping_home(oriel_process_t *process)
{
    if (ORIEL_LIKELY(process->mapping != ORIEL_UNTRIED))
        return process->home;
    const oriel_card_t *card = process->card;
    process->mapping = ORIEL_FAILS;
    if (!process->is_neighbour || card->key_length == 0)
        return NULL;
    oriel_mapping_t *mappings = oriel_must(calloc(ORIEL_SEGMENTS_MAX, sizeof *mappings));
    if (!map(process, oriel_card_key(card), (oriel_place_t){ORIEL_HOME_SEGMENT, card->home},
             &mappings[0])) {
        free(mappings);
        return NULL;
    }
    process->mapping = ORIEL_WORKS;
    process->home = (oriel_home_t *)oriel_pointer(card->home + mappings[0].shift);
    oriel_release(&process->mappings, mappings);
    return process->home;
}

static void unmap_if_retired(const oriel_process_t *process, size_t index)
{
    oriel_mapping_t *mapping = &oriel_peek(&process->mappings)[index];
    oriel_segment_id_t id = oriel_peek(&mapping->id);
    if (id != 0 && id != oriel_acquire(&process->home->segments[index].id)) {
        oriel_poke(&mapping->id, 0);
        ucp_rkey_destroy(mapping->rkey);
    }
}

void oriel_mapping_sweep(oriel_process_t *process)
{
    if (process->home == NULL || process->retired == oriel_peek(&process->home->retired))
        return;
    process->retired = oriel_acquire(&process->home->retired);
    for (size_t i = 1; i < ORIEL_SEGMENTS_MAX; i++)
        unmap_if_retired(process, i);
}

void *oriel_mapping_open(oriel_process_t *process, oriel_place_t place)
{
    if (process == &oriel_self)
        return oriel_pointer(place.address);
    if (place.segment == 0 || oriel_mapping_home(process) == NULL)
        return NULL;
    size_t index = place.segment % ORIEL_SEGMENTS_MAX;
    oriel_mapping_t *mapping = &oriel_peek(&process->mappings)[index];
    const oriel_segment_t *segment = &process->home->segments[index];
    if (oriel_peek(&mapping->id) != place.segment) {
        /* A program may free a window's memory before the window. */
        if (mapping->refused == place.segment || oriel_acquire(&segment->id) != place.segment ||
            segment->key.length == 0)
            return NULL;
        oriel_mapping_sweep(process);
        unmap_if_retired(process, index);
        oriel_place_t start = {place.segment, oriel_peek(&segment->address)};
        if (!has_room(process, oriel_peek(&segment->size)) ||
            !map(process, segment->key.bytes, start, mapping)) {
            mapping->refused = place.segment;
            return NULL;
        }
    }
    return oriel_pointer(place.address + mapping->shift);
}

void *oriel_mapping_reach(oriel_process_t *process, oriel_place_t place)
{
    if (place.segment == 0)
        return process == &oriel_self ? oriel_pointer(place.address) : NULL;
    const oriel_mapping_t *mappings = oriel_acquire(&process->mappings);
    size_t index = place.segment % ORIEL_SEGMENTS_MAX;
    if (ORIEL_LIKELY(mappings != NULL && oriel_acquire(&mappings[index].id) == place.segment))
        return oriel_pointer(place.address + mappings[index].shift);
    oriel_progress_lock();
    void *local = oriel_mapping_open(process, place);
    oriel_progress_unlock();
    return local;
}
