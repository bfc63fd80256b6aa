#include "api/agreement.h"

#include "progress/engine.h"
#include "transport/ucp.h"
#include "wireup/local.h"

static oriel_creation_info_t own_info(const oriel_dev_win_t *win, oriel_status_t status)
{
    static _Atomic(uint64_t) serial;
    uint64_t id = oriel_mix(oriel_config.uid + atomic_fetch_add(&serial, 1)) | ORIEL_WINDOW_ID_BIT;
    return (oriel_creation_info_t){
        .first_failure = oriel_minloc_of(status != ORIEL_OK, win->rank, status),
        .has_gpu_memory = oriel_exposure_has_gpu(&win->exposure),
        /* The id is rank 0's: a maximum of many random ones would have few random bits. */
        .id = win->rank == 0 ? (int64_t)id : INT64_MIN,
        .mapping_failure = oriel_local_failure_word(win->rank),
        .alignment = win->hints.alignment,
        .wants_contiguous = !win->hints.noncontiguous,
        .lacks_slot = win->slot == ORIEL_WINDOW_NO_SLOT,
        .lack = !oriel_config.has_progress_thread        ? ORIEL_LACKS_PROGRESS_THREAD
                : oriel_hints_ask_for_words(&win->hints) ? ORIEL_LACKS_NOTHING
                                                         : ORIEL_LACKS_HINT,
        .flavor = oriel_minmax_of((int64_t)win->flavor << 32 | win->rank),
        .size = oriel_minmax_of(win->extent.size),
        .unit = oriel_minmax_of(win->extent.unit),
    };
}

static oriel_status_t check(const oriel_creation_info_t *all)
{
    if ((uint8_t)all->first_failure == ORIEL_DECLINED)
        return oriel_fail(ORIEL_DECLINED,
                          "rank %d has loaded ROCm or Level Zero, whose memory Oriel cannot reach",
                          oriel_minloc_rank(all->first_failure));
    if (all->first_failure != 0)
        return oriel_fail((uint8_t)all->first_failure,
                          "rank %d could not make its part of the window",
                          oriel_minloc_rank(all->first_failure));
    int64_t high = all->flavor.max, low = ~all->flavor.inverted_min;
    if (high >> 32 != low >> 32)
        return oriel_fail(ORIEL_ERR_OTHER, "ranks %d and %d ask for different kinds of window",
                          (int)oriel_min((int)low, (int)high), (int)oriel_max((int)low, (int)high));
    return ORIEL_OK;
}

/* An origin normally learns a target's size on first use, from a neighbour's window table or by
 * asking. This says when the ranks gather all sizes now instead. */
static bool must_gather(const oriel_dev_win_t *win, const oriel_creation_info_t *all)
{
    if (all->lacks_slot)
        return true;
    if (win->is_uniform)
        return false;
    /* A shared window's layout takes every size. */
    if (win->flavor == ORIEL_SHARED || !win->group->maps_neighbours)
        return true;
    /* Only a progress thread answers promptly. For two ranks, asking costs as much as gathering. */
    return !oriel_minmax_is_equal(all->group.node) &&
           (all->lack == ORIEL_LACKS_PROGRESS_THREAD || win->size == 2);
}

/* Every rank must always be able to get the key, which a dynamic window does not promise. And a
 * neighbour's first accumulate must not have to wait for the target to call MPI. */
static bool choose_card_atomics(oriel_wait_t *wait, const oriel_comm_t *comm,
                                const oriel_dev_win_t *win, const oriel_creation_info_t *all)
{
    if (all->lack != ORIEL_LACKS_NOTHING || win->flavor == ORIEL_DYNAMIC || all->has_gpu_memory ||
        !win->group->spans_nodes)
        return false;
    oriel_engine_lock();
    bool can = oriel_ucp_facts().has_atomics && oriel_config.force != ORIEL_FORCE_MESSAGE;
    oriel_engine_unlock();
    return !oriel_allreduce_or(wait, comm, !can);
}

static void adopt(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_dev_win_t *win,
                  const oriel_creation_info_t *all)
{
    win->id = (uint64_t)all->id;
    win->has_gpu_memory = all->has_gpu_memory;
    win->has_card_atomics = choose_card_atomics(wait, comm, win, all);
    win->is_uniform = oriel_minmax_is_equal(all->size) && oriel_minmax_is_equal(all->unit);
    if (win->flavor == ORIEL_SHARED) {
        win->hints.noncontiguous = !all->wants_contiguous;
        win->hints.alignment = all->alignment;
    }
    if (win->group->has_neighbours)
        oriel_local_warn_once(all->mapping_failure, win->rank);
    oriel_win_info_t mine = {win->extent, oriel_segment_place(win->control, sizeof *win->control)};
    if (must_gather(win, all))
        win->infos = oriel_allgather(wait, comm, &mine, sizeof mine);
    else
        oriel_window_table_put(oriel_process_windows(&oriel_self), win->slot, win->id, mine);
}

oriel_status_t oriel_agree(oriel_wait_t *wait, const oriel_win_params_t *params,
                           oriel_dev_win_t *win, oriel_status_t status)
{
    oriel_group_candidates_t candidates;
    win->slot = oriel_window_table_claim(oriel_process_windows(&oriel_self));
    oriel_creation_info_t all = own_info(win, status);
    all.group = oriel_wireup_begin(params, &candidates);
    oriel_allreduce_max(wait, &params->comm, &all, sizeof all);
    if (status == ORIEL_OK || status == ORIEL_DECLINED)
        status = check(&all);
    if (status == ORIEL_OK)
        status =
            oriel_wireup_join(wait, params, &all.group, &candidates, (uint64_t)all.id, &win->group);
    oriel_wireup_end(&candidates);
    if (status == ORIEL_OK)
        adopt(wait, &params->comm, win, &all);
    return status;
}
