#include "win/target.h"

#include "progress/engine.h"
#include "transport/transport.h"
#include "wireup/local.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Fills empty slots, so that the fast path needs no test for NULL. */
static oriel_target_t nobody = {.rank = -1};

/* An outgrown table stays readable, so the slot after a table's last remembers the one before. */
static oriel_view_table_t *new_table(uint64_t slots, oriel_view_table_t *outgrown)
{
    oriel_view_table_t *table =
        oriel_must(malloc(sizeof *table + (slots + 1) * sizeof *table->slots));
    table->mask = slots - 1;
    for (uint64_t i = 0; i < slots; i++)
        table->slots[i] = &nobody.view;
    table->slots[slots] = (void *)outgrown;
    return table;
}

void oriel_targets_init(oriel_dev_win_t *win)
{
    win->views.table = new_table(8, NULL);
    win->views.pass = 1;
    ucs_list_head_init(&win->pending);
}

/* Ranks a power of two apart, as in a barrier, share a first slot; each then goes its own way. */
static oriel_view_t **slot_for(oriel_view_table_t *table, int rank, oriel_target_t **target)
{
    for (uint32_t at = (uint32_t)rank;; at += (uint32_t)oriel_mix((uint64_t)rank) | 1) {
        *target = (oriel_target_t *)oriel_load_field(table->slots[at & table->mask]);
        if ((*target)->rank == rank || *target == &nobody)
            return &table->slots[at & table->mask];
    }
}

oriel_target_t *oriel_target_find(oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target;
    slot_for(oriel_load_field(win->views.table), rank, &target);
    return target == &nobody ? NULL : target;
}

oriel_target_t *oriel_target_next(oriel_dev_win_t *win, uint32_t *position)
{
    oriel_view_table_t *table = oriel_load_field(win->views.table);
    while (*position <= table->mask) {
        oriel_view_t *view = oriel_load_field(table->slots[(*position)++]);
        if (view != &nobody.view)
            return (oriel_target_t *)view;
    }
    return NULL;
}

static void place(oriel_view_table_t *table, oriel_target_t *target)
{
    oriel_target_t *occupant;
    oriel_store_field(*slot_for(table, target->rank, &occupant), &target->view);
}

/* The shim looks for a view only in its first slot, so each mapped target gets that: the table
 * grows until no two of them want the same, and they are placed before the others. */
static void insert(oriel_dev_win_t *win, oriel_target_t *target)
{
    enum { SLOTS_MAX = 1 << 16 }; /* for that purpose */
    oriel_view_table_t *table = win->views.table;
    uint64_t slots = (table->mask + 1) << (2 * (uint64_t)win->target_count++ > table->mask);
    const oriel_target_t *rival = oriel_target_guess(win, target->rank);
    bool is_displaced = oriel_target_is(target, ORIEL_TARGET_MAPPED) && rival != &nobody;
    while (is_displaced && oriel_target_is(rival, ORIEL_TARGET_MAPPED) && slots < SLOTS_MAX &&
           (uint64_t)(rival->rank ^ target->rank) % slots == 0)
        slots *= 2;
    if (slots == table->mask + 1 && !is_displaced) {
        place(table, target);
        return;
    }
    table = new_table(slots, table);
    for (int is_mapped = 1; is_mapped >= 0; is_mapped--) {
        oriel_target_t *next = target;
        for (uint32_t position = 0; next != NULL; next = oriel_target_next(win, &position))
            if (oriel_target_is(next, ORIEL_TARGET_MAPPED) == is_mapped)
                place(table, next);
    }
    oriel_store_field(win->views.table, table);
}

static void map_target(oriel_dev_win_t *win, oriel_target_t *target, oriel_place_t control)
{
    bool is_self = target->rank == win->rank;
    if (!is_self && (!target->process->is_neighbour || oriel_config.force != ORIEL_FORCE_NOTHING))
        return;
    target->control = oriel_process_reach(target->process, control);
    if (target->control == NULL || target->control->memory.segment == ORIEL_SEGMENT_GPU)
        return;
    target->view.context = &target->control->acc_locks;
    if (win->flavor == ORIEL_SHARED)
        target->view.base = oriel_address(win->shared.base) + win->shared.offsets[target->rank];
    else if (target->size > 0)
        target->view.base =
            oriel_address(oriel_process_reach(target->process, target->control->memory));
    if (is_self || target->view.base != 0)
        target->view.size = target->size;
}

static void note_mapping_failure(const oriel_process_t *process)
{
    const char *cause =
        process->mappings == NULL ? NULL : oriel_mappings_trouble(process->mappings);
    if (cause != NULL)
        oriel_local_note_failure(cause);
}

static unsigned flags_of(const oriel_target_t *target)
{
    oriel_process_t *process = target->process;
    unsigned shm = oriel_transport_is_shm(process) ? ORIEL_TARGET_SHM : 0;
    if (target->control != NULL)
        return ORIEL_TARGET_MAPPED | shm;
    if (oriel_config.force == ORIEL_FORCE_RKEY)
        return ORIEL_TARGET_RDMA | ORIEL_TARGET_RDMA_FORCED;
    /* Over TCP, UCX emulates a put with messages of its own, which the target does not check. */
    bool has_rdma = oriel_config.force == ORIEL_FORCE_NOTHING && !process->is_neighbour &&
                    oriel_process_has_rdma(process);
    return has_rdma ? ORIEL_TARGET_RDMA : shm;
}

static oriel_target_t *add(oriel_dev_win_t *win, int rank, oriel_process_t *process,
                           oriel_win_info_t info)
{
    oriel_target_t *target = oriel_must(malloc(sizeof *target));
    *target = (oriel_target_t){.view = {.unit = info.extent.unit, .region.sequence = 1},
                               .rank = rank,
                               .size = info.extent.size,
                               .win = win,
                               .process = process};
    ucs_list_head_init(&target->refused_requests);
    map_target(win, target, info.control);
    note_mapping_failure(target->process);
    target->flags = flags_of(target) | (win->has_card_atomics ? ORIEL_TARGET_ATOMICS : 0);
    insert(win, target);
    return target;
}

/* Whether the two ranks tell each other their extents. Both come to the same answer. */
static bool must_ask(const oriel_dev_win_t *win, int rank)
{
    return win->infos == NULL && !win->is_uniform && !oriel_group_is_neighbour(win->group, rank);
}

/* Finds what can be had without asking. False until a neighbour has put the window in its table. */
static bool find_info(const oriel_dev_win_t *win, int rank, const oriel_process_t *process,
                      oriel_win_info_t *info)
{
    const oriel_window_table_t *table = oriel_process_windows(process);
    const oriel_win_info_t unmapped = {.extent = win->extent};
    const oriel_win_info_t *found = win->infos != NULL ? &win->infos[rank]
                                    : table != NULL    ? oriel_window_table_find(table, win->id)
                                                       : &unmapped;
    if (found != NULL)
        *info = *found;
    return found != NULL;
}

oriel_target_t *oriel_target_make_locked(oriel_dev_win_t *win, int rank)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    oriel_target_t *target = oriel_target_find(win, rank);
    if (target != NULL || must_ask(win, rank))
        return target;
    oriel_win_info_t info;
    oriel_process_t *process = oriel_group_member(win->group, rank);
    return find_info(win, rank, process, &info) ? add(win, rank, process, info) : NULL;
}

/* The header's `extra` says whether the sender wants the other's extent in return. */
static void send_extent(oriel_dev_win_t *win, int rank, bool is_asking)
{
    oriel_lookup_traffic.messages_sent++;
    oriel_win_send(win, rank, (oriel_header_t){.kind = ORIEL_MSG_EXTENT, .extra = is_asking},
                   &win->extent, sizeof win->extent, NULL);
}

bool oriel_target_receive_extent(oriel_dev_win_t *win, const oriel_received_t *message)
{
    int rank = message->header.rank;
    oriel_process_t *process = oriel_group_member(win->group, rank);
    oriel_win_info_t info;
    if (message->length != sizeof info.extent)
        return false;
    oriel_lookup_traffic.bytes_received += (int64_t)sizeof message->header + message->length;
    if (oriel_target_find(win, rank) != NULL || !find_info(win, rank, process, &info))
        return true;
    if (message->header.extra != 0)
        send_extent(win, rank, false);
    memcpy(&info.extent, message->payload, sizeof info.extent);
    add(win, rank, process, info);
    return true;
}

static ORIEL_OUT_OF_LINE oriel_target_t *look_up(oriel_dev_win_t *win, int rank)
{
    oriel_wait_t wait = {.call = "the first access to a rank", .subject = win};
    oriel_target_t *target;
    oriel_engine_lock();
    if (must_ask(win, rank) && oriel_target_find(win, rank) == NULL)
        send_extent(win, rank, true);
    while ((target = oriel_target_make_locked(win, rank)) == NULL)
        oriel_wait_step_locked(&wait, "the size of the window", rank);
    oriel_engine_unlock();
    return target;
}

oriel_target_t *oriel_target_make(oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_find(win, rank);
    if (ORIEL_LIKELY(target != NULL))
        return target;
    oriel_engine_lock();
    target = oriel_target_make_locked(win, rank);
    oriel_engine_unlock();
    return target != NULL ? target : look_up(win, rank);
}

void oriel_target_set_pending(oriel_target_t *target)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    oriel_dev_win_t *win = target->win;
    oriel_store_field(win->views.has_local_work, true);
    if (oriel_target_is_pending(target))
        return;
    ucs_list_add_tail(&win->pending, &target->pending);
    oriel_store_field(win->views.has_pending, true);
    oriel_store_field(target->view.is_pending, true);
}

void oriel_target_clear_pending(oriel_target_t *target)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    if (!oriel_target_is_pending(target))
        return;
    ucs_list_del(&target->pending);
    oriel_store_field(target->win->views.has_pending, !ucs_list_is_empty(&target->win->pending));
    oriel_store_field(target->view.is_pending, false);
}

void oriel_targets_destroy(oriel_dev_win_t *win)
{
    oriel_target_t *target;
    for (uint32_t position = 0; (target = oriel_target_next(win, &position)) != NULL;) {
        if (target->process->mappings != NULL)
            oriel_mappings_sweep(target->process->mappings);
        oriel_states_free(&target->states);
        free(target);
    }
    for (oriel_view_table_t *table = win->views.table, *next; table != NULL; table = next) {
        next = (void *)table->slots[table->mask + 1];
        free(table);
    }
}

oriel_range_error_t oriel_range_error_of_gpu(int thread)
{
    oriel_range_error_t error = {.threads = UINT64_C(1) << thread};
    snprintf(error.gpu_failure, sizeof error.gpu_failure, "%s", oriel_gpu_failure());
    return error;
}

void oriel_range_error_add(oriel_range_error_t *error, oriel_range_error_t added)
{
    if (error->threads == 0)
        *error = added;
    error->threads |= added.threads;
}

oriel_status_t oriel_range_error_fail(const oriel_range_error_t *error, int rank)
{
    if (error->gpu_failure[0] != '\0')
        return oriel_fail(ORIEL_ERR_OTHER, "an operation on rank %d failed in a GPU's driver: %.*s",
                          rank, ORIEL_GPU_FAILURE_MAX, error->gpu_failure);
    return oriel_fail(ORIEL_ERR_RMA_RANGE,
                      "rank %d refused an operation on %" PRId64 " bytes at %#" PRIx64
                      ", which are not all attached there",
                      rank, error->length, error->start);
}
