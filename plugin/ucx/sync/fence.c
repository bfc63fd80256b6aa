/* A fence is a flush and a dissemination barrier. In round k a rank tells the one 2^k above it that
 * it has arrived: by a store to its control block if that is mapped, and otherwise by a message. */
#include "progress/engine.h"
#include "proto/flush.h"
#include "sync/epoch.h"
#include "sync/sync.h"

/* A barrier makes no target of a rank on another node. */
static oriel_control_t *control_of(oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_guess(win, rank);
    if (target->rank == rank || (target = oriel_target_find(win, rank)) != NULL)
        return target->control;
    return oriel_group_is_neighbour(win->group, rank) ? oriel_target_make(win, rank)->control
                                                      : NULL;
}

void oriel_barrier(oriel_wait_t *wait, oriel_dev_win_t *win)
{
    oriel_completion_t sends = {0};
    uint32_t number = ++oriel_win_sync_of(win)->barriers;
    for (int round = 0; INT64_C(1) << round < win->size; round++) {
        int to = oriel_rank_at(win->rank, INT64_C(1) << round, win->size);
        int from = oriel_rank_at(win->rank, -(INT64_C(1) << round), win->size);
        oriel_control_t *control = control_of(win, to);
        if (control != NULL) {
            oriel_store_release(&control->arrivals[round], number);
        } else {
            oriel_engine_lock();
            oriel_win_send(
                win, to,
                (oriel_header_t){.value = number, .kind = ORIEL_MSG_BARRIER, .extra = round}, NULL,
                0, &sends);
            oriel_engine_unlock();
        }
        while (!oriel_count_has_reached(oriel_load_acquire(&win->control->arrivals[round]), number))
            oriel_wait_step(wait, "its turn in this collective call", from);
    }
    while (!oriel_completion_is_done(&sends))
        oriel_wait_step(wait, "its notices to leave", -1);
}

bool oriel_barrier_receive(oriel_dev_win_t *win, const oriel_received_t *message)
{
    if (message->header.extra >= ORIEL_BARRIER_ROUNDS)
        return false;
    oriel_store_release(&win->control->arrivals[message->header.extra],
                        (uint32_t)message->header.value);
    return true;
}

/* Even with MPI_MODE_NOPRECEDE it is a barrier: no operation may reach a target before that has
 * opened its epoch. */
oriel_status_t oriel_win_fence(oriel_dev_win_t *win, int mode)
{
    (void)mode;
    oriel_wait_t wait = {.call = "MPI_Win_fence", .subject = win};
    oriel_status_t status = oriel_flush_window(&wait, win, ORIEL_LEVEL_CLOSE);
    oriel_barrier(&wait, win);
    return status;
}
