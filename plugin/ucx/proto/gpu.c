#include "proto/gpu.h"

#include "gpu/apply.h"
#include "gpu/mapping.h"
#include "progress/engine.h"
#include "proto/proto.h"

#include <stdlib.h>

/* An allocation of the target's that this rank has asked for. */
typedef struct import {
    struct import *next;
    int64_t start, end;
    uint64_t id;
    uint64_t generation;          /* of the target's regions, when it answered */
    oriel_gpu_mapping_t *mapping; /* NULL if it cannot be mapped */
} import_t;

/* For one target, under the engine's lock. The target's lock lets one thread ask at a time. */
typedef struct imports {
    import_t *first;
    bool is_asking;
    bool has_handle;
    oriel_gpu_export_t answer;
} imports_t;

static imports_t *imports_of(const oriel_target_t *target)
{
    return oriel_state_of(&target->states, ORIEL_STATE_GPU);
}

/* Forgets those that overlap a range, but gives one that has this id. */
static import_t *forget(imports_t *imports, int64_t start, int64_t end, const uint64_t *spared)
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

static import_t *ask_owner(oriel_target_t *target, imports_t *imports, oriel_operation_t *operation,
                           const oriel_gpu_block_t *opener)
{
    const oriel_gpu_export_t *answer = &imports->answer;
    imports->is_asking = true;
    oriel_win_send(target->win, target->rank,
                   (oriel_header_t){.value = (uint64_t)operation->range.low,
                                    .kind = ORIEL_MSG_GPU_QUERY},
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
    *import = (import_t){imports->first, answer->start, answer->end, answer->id, 0,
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
    imports_t *imports = oriel_state_make(&target->states, ORIEL_STATE_GPU, sizeof *imports);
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
    operation->access->route = ORIEL_ROUTE_GPU;
    bool is_done =
        oriel_gpu_apply(memory, range->offset, operation->action, operation->access, sides);
    if (!is_done)
        oriel_operation_fail_in_gpu();
    oriel_gpu_mapping_release(mapping);
    return is_done ? ORIEL_STARTED : ORIEL_FAILED;
}

const oriel_proto_t oriel_proto_gpu = {.name = "GPU", .start = start};

/* The answer has the bounds of the allocation, and flags of 1 if it has a handle too. For memory
 * that is not exposed, it has only the byte that was asked for. */
bool oriel_gpu_receive_query(oriel_dev_win_t *win, const oriel_received_t *message)
{
    int rank = message->header.rank;
    oriel_vector_t byte = {(int64_t)message->header.value, 1, 1, 0};
    if (!oriel_group_is_neighbour(win->group, rank) || byte.start < 0 ||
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
    imports_t *imports = target != NULL ? imports_of(target) : NULL;
    if (imports == NULL || !imports->is_asking || message->length != sizeof imports->answer)
        return false;
    memcpy(&imports->answer, message->payload, sizeof imports->answer);
    imports->has_handle = message->header.flags != 0;
    imports->is_asking = false;
    return true;
}

void oriel_gpu_withdraw(oriel_dev_win_t *win, int64_t start, int64_t end)
{
    const oriel_table_t *importers = oriel_state_of(&win->states, ORIEL_STATE_GPU);
    for (int rank = 0; importers != NULL && rank < win->size; rank++)
        if (oriel_table_get(importers, (uint64_t)rank) != NULL)
            oriel_win_send(win, rank,
                           (oriel_header_t){.value = (uint64_t)start, .kind = ORIEL_MSG_GPU_WITHDRAW},
                           &end, sizeof end, NULL);
}

bool oriel_gpu_receive_withdrawal(oriel_dev_win_t *win, const oriel_received_t *message)
{
    const oriel_target_t *target = oriel_target_find(win, message->header.rank);
    int64_t end;
    if (target == NULL || imports_of(target) == NULL || message->length != sizeof end)
        return false;
    memcpy(&end, message->payload, sizeof end);
    forget(imports_of(target), (int64_t)message->header.value, end, NULL);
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
