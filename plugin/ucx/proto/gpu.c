#include "proto/gpu.h"

#include "gpu/apply.h"
#include "gpu/mapping.h"
#include "progress/engine.h"
#include "transport/transport.h"

#include <stdlib.h>

/* An allocation of the target's that this rank has asked for. */
typedef struct oriel_gpu_import {
    struct oriel_gpu_import *next;
    int64_t start, end;
    uint64_t id;
    uint64_t generation;          /* of the target's regions, when it answered */
    oriel_gpu_mapping_t *mapping; /* NULL if it cannot be mapped */
} import_t;

static oriel_gpu_imports_t *imports_of(const oriel_target_t *target)
{
    return oriel_state_of(&target->states, ORIEL_STATE_GPU);
}

/* Forgets those that overlap a range, but gives one that has this id. */
static import_t *forget(oriel_gpu_imports_t *imports, int64_t start, int64_t end,
                        const uint64_t *spared)
{
    import_t *kept = NULL;
    for (import_t **link = &imports->first, *import; (import = *link) != NULL;) {
        bool overlaps = import->start < end && start < import->end;
        if (overlaps && spared != NULL && import->id == *spared && import->mapping != NULL &&
            oriel_gpu_mapping_is_open(import->mapping))
            kept = import;
        if (!overlaps || import == kept) {
            link = &import->next;
            continue;
        }
        *link = import->next;
        oriel_gpu_mapping_release(import->mapping);
        free(import);
    }
    return kept;
}

static import_t *ask_owner(oriel_target_t *target, oriel_gpu_imports_t *imports,
                           oriel_operation_t *operation, const oriel_gpu_block_t *opener)
{
    const oriel_gpu_export_t *answer = &imports->answer;
    imports->is_asking = true;
    oriel_win_send(
        target->win, target->rank,
        (oriel_header_t){.value = (uint64_t)operation->range.low, .kind = ORIEL_MSG_GPU_QUERY},
        NULL, 0, NULL);
    oriel_transport_expect_reply(target->process, 1);
    target->win->stats.round_trips++;
    while (imports->is_asking)
        oriel_wait_step_locked(&operation->wait, "a handle for GPU memory", target->rank);
    oriel_transport_expect_reply(target->process, -1);
    import_t *import = forget(imports, answer->start, answer->end, &answer->id);
    if (import != NULL)
        return import;
    import = oriel_must(malloc(sizeof *import));
    *import = (import_t){imports->first,
                         answer->start,
                         answer->end,
                         answer->id,
                         0,
                         imports->has_handle ? oriel_gpu_mapping_open(answer, opener) : NULL};
    return imports->first = import;
}

/* Gives a reference to a mapping that holds the whole range, or NULL. */
static oriel_gpu_mapping_t *map(oriel_target_t *target, oriel_operation_t *operation,
                                const oriel_gpu_block_t *opener)
{
    int64_t low = operation->range.base + operation->range.low;
    int64_t high = operation->range.base + operation->range.high;
    uint64_t generation = oriel_load_acquire(&target->control->regions.generation);
    oriel_fairlock_take(&target->lock);
    oriel_engine_lock();
    oriel_gpu_imports_t *imports =
        oriel_state_make(&target->states, ORIEL_STATE_GPU, sizeof *imports);
    import_t *import = imports->first;
    while (import != NULL && (low < import->start || low >= import->end))
        import = import->next;
    if (import == NULL || import->generation != generation ||
        (import->mapping != NULL && !oriel_gpu_mapping_is_open(import->mapping)))
        import = ask_owner(target, imports, operation, opener);
    import->generation = generation;
    oriel_gpu_mapping_t *mapping =
        import->start <= low && high <= import->end ? import->mapping : NULL;
    if (mapping != NULL)
        atomic_fetch_add(&mapping->references, 1);
    oriel_engine_unlock();
    oriel_fairlock_release(&target->lock);
    return mapping;
}

/* A mapping needs a context, and that of a buffer on a GPU is the one that Oriel knows. */
static bool find_opener(const oriel_operation_t *operation, oriel_gpu_block_t *opener)
{
    const oriel_buffer_t *buffer = oriel_operation_buffer(operation);
    int64_t low, high;
    return operation->action <= ORIEL_ACTION_GET && operation->gpu_sides != 0 &&
           oriel_buffer_span(buffer, oriel_address(buffer->address), operation->access->bytes, &low,
                             &high) &&
           oriel_gpu_locate(low, opener) && opener->end != 0;
}

static oriel_outcome_t start(oriel_target_t *target, oriel_operation_t *operation)
{
    const oriel_range_t *range = &operation->range;
    oriel_memory_t memory = {range->base, &target->control->acc_locks};
    unsigned sides = operation->gpu_sides | (range->locality == ORIEL_ON_GPU) * ORIEL_GPU_TARGET;
    oriel_gpu_mapping_t *mapping = NULL;
    if (range->locality == ORIEL_ON_GPU && target->process != &oriel_self) {
        oriel_gpu_block_t opener;
        if (!find_opener(operation, &opener) || (mapping = map(target, operation, &opener)) == NULL)
            return ORIEL_PASSED;
        memory.base += mapping->base;
    }
    operation->access->route = ORIEL_ROUTE_MAPPED;
    bool is_done =
        oriel_gpu_apply(memory, range->offset, operation->action, operation->access, sides);
    if (!is_done)
        oriel_operation_fail_in_gpu(target);
    oriel_gpu_mapping_release(mapping);
    return is_done ? ORIEL_STARTED : ORIEL_FAILED;
}

const oriel_proto_t oriel_proto_gpu = {.name = "GPU", .start = start};

/* Packs the origin buffer, or unpacks the result buffer, as a put to `copy` or a fetch from it. */
static bool exchange(const oriel_operation_t *operation, oriel_action_t action, const char *copy)
{
    oriel_access_t access = *operation->access;
    access.target.layout = NULL;
    access.op = ORIEL_OP_NO_OP;
    return oriel_gpu_apply((oriel_memory_t){oriel_address(copy), NULL}, 0, action, &access,
                           operation->gpu_sides);
}

oriel_status_t oriel_gpu_start_from_host(oriel_target_t *target, oriel_operation_t *operation,
                                         oriel_status_t (*start_on_host)(oriel_target_t *,
                                                                         oriel_operation_t *))
{
    const oriel_access_t *given = operation->access;
    oriel_action_t action = operation->action;
    int64_t bytes = given->bytes, compare;
    char *sent = oriel_must(malloc(2 * (size_t)bytes)), *fetched = sent + bytes;
    oriel_access_t staged = *given;
    oriel_operation_t on_host = *operation;
    staged.origin = (oriel_buffer_t){.address = sent};
    staged.result = (oriel_buffer_t){.address = fetched};
    staged.compare = &compare;
    oriel_dev_request_t *request = NULL;
    staged.request = &request;
    on_host.access = &staged;
    bool is_good =
        (!oriel_action_sends(action, oriel_action_op(action, given)) ||
         exchange(operation, ORIEL_ACTION_PUT, sent)) &&
        (action != ORIEL_ACTION_SWAP || oriel_gpu_read((char *)&compare, given->compare, bytes));
    oriel_status_t status = is_good ? start_on_host(target, &on_host) : ORIEL_OK;
    while (request != NULL && !oriel_load_acquire(&request->is_complete))
        oriel_wait_step(&operation->wait, "an accumulate", target->rank);
    if (request != NULL)
        status = oriel_request_release(request, true);
    if (is_good && status == ORIEL_OK && oriel_action_fetches(action))
        is_good = exchange(operation, ORIEL_ACTION_FETCH, fetched);
    operation->access->route = staged.route;
    free(sent);
    if (is_good)
        return status;
    oriel_operation_fail_in_gpu(target);
    return ORIEL_ERR_OTHER;
}

/* The answer has the bounds of the allocation, and flags of 1 if it has a handle too. For memory
 * that is not exposed, it has only the byte that was asked for. */
bool oriel_gpu_receive_query(oriel_dev_win_t *win, const oriel_received_t *message)
{
    int rank = message->header.rank;
    oriel_vector_t byte = {(int64_t)message->header.value, 1, 1, 0};
    if (!oriel_group_member(win->group, rank)->is_neighbour || byte.start < 0 ||
        byte.start >= INT64_MAX - win->exposure.memory.base)
        return false;
    int64_t address = win->exposure.memory.base + byte.start;
    oriel_gpu_export_t shared = {address, address + 1, 0, {0}};
    oriel_exposure_begin_serving(&win->exposure);
    bool has_handle = oriel_exposure_has_gpu(&win->exposure) &&
                      oriel_exposure_holds(&win->exposure, &byte) &&
                      oriel_gpu_share(address, &shared);
    if (has_handle)
        oriel_table_put(oriel_state_make(&win->states, ORIEL_STATE_GPU, sizeof(oriel_table_t)),
                        (uint64_t)rank, oriel_pointer(rank + 1));
    oriel_win_send(win, rank, (oriel_header_t){.kind = ORIEL_MSG_GPU_HANDLE, .flags = has_handle},
                   &shared, sizeof shared, NULL);
    return true;
}

bool oriel_gpu_receive_handle(oriel_dev_win_t *win, const oriel_received_t *message)
{
    const oriel_target_t *target = oriel_target_find(win, message->header.rank);
    oriel_gpu_imports_t *imports = target != NULL ? imports_of(target) : NULL;
    if (imports == NULL || !imports->is_asking || message->length != sizeof imports->answer)
        return false;
    memcpy(&imports->answer, message->payload, sizeof imports->answer);
    imports->has_handle = message->header.flags != 0;
    imports->is_asking = false;
    return true;
}

/* The window's state is a table of the ranks that have had a handle, each plus one. */
void oriel_gpu_withdraw(oriel_dev_win_t *win, int64_t start)
{
    const oriel_table_t *importers = oriel_state_of(&win->states, ORIEL_STATE_GPU);
    const void *importer;
    for (size_t at = 0; importers != NULL && (importer = oriel_table_next(importers, &at)) != NULL;)
        oriel_win_send(win, (int)oriel_address(importer) - 1,
                       (oriel_header_t){.value = (uint64_t)start, .kind = ORIEL_MSG_GPU_WITHDRAW},
                       NULL, 0, NULL);
}

void oriel_gpu_cleanup(oriel_dev_win_t *win)
{
    oriel_table_t *importers = oriel_state_of(&win->states, ORIEL_STATE_GPU);
    if (importers != NULL)
        oriel_table_clear(importers, NULL);
}

bool oriel_gpu_receive_withdrawal(oriel_dev_win_t *win, const oriel_received_t *message)
{
    const oriel_target_t *target = oriel_target_find(win, message->header.rank);
    if (target == NULL || imports_of(target) == NULL || message->header.value >= INT64_MAX)
        return false;
    forget(imports_of(target), (int64_t)message->header.value, (int64_t)message->header.value + 1,
           NULL);
    return true;
}

void oriel_gpu_close_mappings(oriel_dev_win_t *win)
{
    if (oriel_gpu_kinds() == NULL)
        return;
    const oriel_target_t *target;
    oriel_engine_lock();
    for (uint32_t position = 0; (target = oriel_target_next(win, &position)) != NULL;)
        if (imports_of(target) != NULL)
            forget(imports_of(target), 0, INT64_MAX, NULL);
    oriel_engine_unlock();
}
