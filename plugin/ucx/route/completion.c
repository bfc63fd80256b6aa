#include "route/completion.h"

#include "base/config.h"
#include "fabric/link.h"
#include "route/batch.h"
#include "route/held.h"
#include "route/issuer.h"
#include "route/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

/* Local flushes that follow each other this closely share a message on a network. */
#define COALESCE_FOR (50 * ORIEL_MICROSECOND)

void oriel_awaited_init(oriel_awaited_t *awaited)
{
    awaited->debts = awaited->room;
    awaited->count = 0;
    awaited->capacity = sizeof awaited->room / sizeof *awaited->room;
}

void oriel_awaited_add(oriel_awaited_t *awaited, oriel_peer_t *peer)
{
    if (ORIEL_UNLIKELY(awaited->count == awaited->capacity)) {
        oriel_debt_t *old = awaited->debts;
        awaited->capacity *= 2;
        awaited->debts = oriel_must(malloc(awaited->capacity * sizeof *old));
        memcpy(awaited->debts, old, awaited->count * sizeof *old);
        if (old != awaited->room)
            free(old);
    }
    awaited->debts[awaited->count++].peer = peer;
}

void oriel_complete_soon(oriel_peer_t *peer)
{
    oriel_held_release(peer, true);
    if (peer->stream.batch != NULL)
        oriel_batch_send(peer, 0, NULL);
}

/* What is sent has been copied, so only fetches are waited for. But a target may be watching for a
 * put, so that leaves too, unless the agent can send it with those that follow. */
static uint64_t ask_for_fetches(oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    if (stream->batch == NULL)
        return stream->fetched;
    bool is_thrifty =
        stream->chunk_bytes == 0 && oriel_config.agent && !oriel_link_is_near(peer->process);
    if (!is_thrifty || oriel_now() - stream->sent_at > COALESCE_FOR) {
        oriel_batch_send(peer, 0, NULL);
        stream->sent_at = is_thrifty ? oriel_now() : 0;
    }
    return stream->fetched;
}

/* The notice travels behind the data, so it needs a reply only for a fetch or a refusal. */
static uint64_t notify_completion(oriel_peer_t *peer, oriel_completion_t *notices)
{
    oriel_stream_t *stream = &peer->stream;
    if (peer->control == NULL && peer->win->flavor == ORIEL_DYNAMIC &&
        oriel_stream_is_owed(stream)) {
        oriel_batch_send(peer, ORIEL_FLAG_COMPLETE | ORIEL_FLAG_ACK, NULL);
        return stream->asked;
    }
    oriel_batch_send(peer, ORIEL_FLAG_COMPLETE, notices);
    stream->settled = stream->written;
    return stream->fetched;
}

/* The release travels behind the data. With none left to confirm, it needs no reply. */
static uint64_t unlock(oriel_peer_t *peer, oriel_completion_t *notices)
{
    oriel_stream_t *stream = &peer->stream;
    unsigned hold = oriel_peek(&peer->hold);
    oriel_poke(&peer->hold, ORIEL_HOLD_NONE);
    if (oriel_stream_is_owed(stream)) {
        oriel_batch_send(peer, hold | ORIEL_FLAG_ACK, NULL);
        return stream->asked;
    }
    oriel_batch_send(peer, hold, notices);
    stream->settled = stream->written;
    return 0;
}

static bool ends_by_message(const oriel_peer_t *peer, oriel_goal_t goal)
{
    return goal == ORIEL_GOAL_COMPLETE || (goal == ORIEL_GOAL_UNLOCK && peer->control == NULL &&
                                           oriel_peek(&peer->hold) != ORIEL_HOLD_NONE);
}

/* Sends what the goal needs, and returns the mark that the target must answer. */
static uint64_t ask(oriel_peer_t *peer, oriel_goal_t goal, oriel_completion_t *notices)
{
    oriel_stream_t *stream = &peer->stream;
    if (goal == ORIEL_GOAL_LOCAL)
        return ask_for_fetches(peer);
    if (goal == ORIEL_GOAL_COMPLETE)
        return notify_completion(peer, notices);
    if (goal == ORIEL_GOAL_UNLOCK && ends_by_message(peer, goal))
        return unlock(peer, notices);
    if (!oriel_stream_is_owed(stream))
        return 0;
    if (stream->asked < stream->written)
        oriel_batch_send(peer, ORIEL_FLAG_ACK, NULL);
    return stream->asked;
}

static void start_transfers(oriel_debt_t *debt, oriel_goal_t goal)
{
    oriel_peer_t *peer = debt->peer;
    if (peer->rdma.held_count > 0)
        oriel_held_release(peer, !ends_by_message(peer, goal));
    if (goal != ORIEL_GOAL_LOCAL && peer->rdma.unflushed_puts > 0)
        oriel_transfers_flush(peer);
    debt->finished = peer->rdma.started;
}

static const char *what_is_owed(const oriel_debt_t *debt)
{
    if (oriel_acquire(&debt->peer->stream.answered) < debt->answered)
        return "a reply";
    if (oriel_acquire(&debt->peer->rdma.finished) < debt->finished)
        return "transfers by rkey";
    return NULL;
}

/* Enters and leaves with the engine's lock. */
static void reach(oriel_wait_t *wait, oriel_debt_t *debts, size_t count, oriel_goal_t goal)
{
    for (size_t i = 0; i < count; i++)
        start_transfers(&debts[i], goal);
    /* A message can overtake a put, and one that ends an epoch must not. */
    for (size_t i = 0; goal >= ORIEL_GOAL_UNLOCK && i < count; i++)
        while (oriel_peek(&debts[i].peer->rdma.finished) < debts[i].finished)
            oriel_wait_step_locked(wait, "transfers by rkey", debts[i].peer->rank);
    oriel_completion_t notices = {0};
    bool is_round_trip = false;
    for (size_t i = 0; i < count; i++) {
        debts[i].answered = ask(debts[i].peer, goal, &notices);
        is_round_trip |= what_is_owed(&debts[i]) != NULL;
    }
    if (!is_round_trip && oriel_completion_is_done(&notices))
        return;
    debts[0].peer->win->counters.round_trips += is_round_trip;
    oriel_engine_unlock();
    /* While a reply crosses the network, the host's turn costs nothing. */
    if (is_round_trip && !oriel_link_is_near(debts[0].peer->process))
        oriel_config.host->progress();
    for (size_t i = 0; i < count; i++)
        for (const char *what; (what = what_is_owed(&debts[i])) != NULL;)
            oriel_wait_step(wait, what, debts[i].peer->rank);
    while (!oriel_completion_is_done(&notices))
        oriel_wait_step(wait, "its notices to leave", -1);
    oriel_engine_lock();
}

/* The issuers whose refusals this call reports. */
static uint64_t issuers_spoken_for(const oriel_debt_t *debts, size_t count, oriel_goal_t goal,
                                   uint64_t own)
{
    bool has_own = goal == ORIEL_GOAL_LOCAL;
    for (size_t i = 0; goal == ORIEL_GOAL_REMOTE && i < count; i++)
        has_own |= (debts[i].peer->stream.unflushed & own) != 0;
    return has_own ? own : (UINT64_C(1) << ORIEL_ISSUER_WAITING) - 1;
}

static oriel_status_t report_refusal(oriel_peer_t *peer, uint64_t issuers, oriel_status_t status)
{
    oriel_stream_t *stream = &peer->stream;
    uint64_t due = stream->refusal.issuers & issuers;
    stream->refusal.issuers &= ~due;
    if (due == 0 || status != ORIEL_OK)
        return status;
    return oriel_fail(ORIEL_ERR_RMA_RANGE,
                      "rank %d refused an operation on %" PRId64 " bytes at %#" PRIx64
                      ", which are not all attached there",
                      peer->rank, stream->refusal.length, stream->refusal.start);
}

static bool has_transfers(const oriel_peer_t *peer)
{
    return peer->rdma.held_count > 0 || oriel_peek(&peer->rdma.finished) < peer->rdma.started;
}

/* Enters with the engine's lock, and leaves without. */
static oriel_status_t finish(oriel_wait_t *wait, oriel_debt_t *debts, size_t count,
                             oriel_goal_t goal)
{
    oriel_status_t status = ORIEL_OK;
    reach(wait, debts, count, goal);
    uint64_t own = count == 0 ? 0 : UINT64_C(1) << oriel_issuer_in(debts->peer->win);
    uint64_t spoken_for = issuers_spoken_for(debts, count, goal, own);
    for (size_t i = 0; i < count; i++) {
        oriel_peer_t *peer = debts[i].peer;
        if (ORIEL_UNLIKELY(peer->stream.refusal.issuers != 0))
            status = report_refusal(peer, spoken_for, status);
        if (goal != ORIEL_GOAL_LOCAL)
            peer->stream.unflushed &= goal >= ORIEL_GOAL_CLOSE ? 0 : ~own;
        if (!oriel_stream_is_owed(&peer->stream) && peer->stream.refusal.issuers == 0 &&
            peer->rdma.unflushed_puts == 0 && !has_transfers(peer))
            oriel_peer_set_pending(peer, false);
    }
    oriel_engine_unlock();
    return status;
}

static oriel_status_t finish_awaited(oriel_wait_t *wait, oriel_awaited_t *awaited,
                                     oriel_goal_t goal)
{
    oriel_status_t status = finish(wait, awaited->debts, awaited->count, goal);
    if (awaited->debts != awaited->room)
        free(awaited->debts);
    return status;
}

oriel_status_t oriel_complete_awaited(oriel_wait_t *wait, oriel_awaited_t *awaited,
                                      oriel_goal_t goal)
{
    if (awaited->count == 0)
        return ORIEL_OK;
    oriel_engine_lock();
    return finish_awaited(wait, awaited, goal);
}

oriel_status_t oriel_complete_peer(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal)
{
    oriel_engine_lock();
    return finish(wait, &(oriel_debt_t){.peer = peer}, 1, goal);
}

void oriel_complete_quietly(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal)
{
    reach(wait, &(oriel_debt_t){.peer = peer}, 1, goal);
}

static bool has_local_work(const oriel_peer_t *peer)
{
    const oriel_stream_t *stream = &peer->stream;
    return stream->batch != NULL || oriel_peek(&stream->answered) < stream->fetched ||
           has_transfers(peer) || stream->refusal.issuers != 0;
}

oriel_status_t oriel_complete_window(oriel_wait_t *wait, oriel_dev_win_t *win, oriel_goal_t goal)
{
    if (goal != ORIEL_GOAL_LOCAL && !oriel_acquire_field(win->views.has_pending))
        return ORIEL_OK;
    oriel_awaited_t awaited;
    oriel_awaited_init(&awaited);
    oriel_engine_lock();
    oriel_peer_t *peer;
    ucs_list_for_each (peer, &win->pending, pending) {
        if (goal != ORIEL_GOAL_LOCAL || has_local_work(peer))
            oriel_awaited_add(&awaited, peer);
    }
    /* Not before it is all done: another thread's flush must not slip past. */
    if (awaited.count == 0)
        oriel_release_field(win->views.has_local_work, false);
    return finish_awaited(wait, &awaited, goal);
}
