#include "route/flush.h"

#include "api/passive.h"
#include "fabric/link.h"
#include "route/rkey.h"
#include "route/stream.h"

#include <inttypes.h>
#include <stdlib.h>

/* Local flushes that follow each other this closely share a message on a network. */
#define COALESCE_FOR (50 * ORIEL_MICROSECOND)

typedef struct oriel_debt debt_t;

void oriel_awaited_init(oriel_awaited_t *awaited)
{
    awaited->debts = awaited->room;
    awaited->count = 0;
    awaited->capacity = sizeof awaited->room / sizeof *awaited->room;
}

void oriel_awaited_add(oriel_awaited_t *awaited, oriel_peer_t *peer)
{
    if (ORIEL_UNLIKELY(awaited->count == awaited->capacity)) {
        debt_t *old = awaited->debts;
        awaited->capacity *= 2;
        awaited->debts = oriel_must(malloc(awaited->capacity * sizeof *old));
        memcpy(awaited->debts, old, awaited->count * sizeof *old);
        if (old != awaited->room)
            free(old);
    }
    awaited->debts[awaited->count++].peer = peer;
}

/* What is sent has been copied, so only fetches are waited for. But a target may be watching for a
 * put, so that leaves too, unless the agent can send it with those that follow. */
static uint64_t ask_for_fetches(oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    if (stream->batch == NULL)
        return stream->fetched;
    bool is_thrifty =
        stream->chunk_bytes == 0 && oriel_config.agent && !oriel_link_uses_inbox(peer->process);
    if (!is_thrifty || oriel_now() - stream->sent_at > COALESCE_FOR) {
        oriel_stream_send(peer, 0);
        stream->sent_at = is_thrifty ? oriel_now() : 0;
    }
    return stream->fetched;
}

/* The notice travels behind the data, so it needs a reply only for a fetch or a refusal. */
static uint64_t notify_completion(oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    if (peer->control == NULL && peer->win->flavor == ORIEL_DYNAMIC &&
        oriel_stream_is_owed(stream)) {
        oriel_stream_send(peer, ORIEL_FLAG_COMPLETE | ORIEL_FLAG_ACK);
        return stream->asked;
    }
    oriel_stream_send(peer, ORIEL_FLAG_COMPLETE);
    stream->settled = stream->written;
    return stream->fetched;
}

/* Sends what the goal needs, and returns the mark that the target must answer. */
static uint64_t ask(oriel_peer_t *peer, oriel_goal_t goal)
{
    oriel_stream_t *stream = &peer->stream;
    if (goal == ORIEL_GOAL_LOCAL)
        return ask_for_fetches(peer);
    if (goal == ORIEL_GOAL_COMPLETE)
        return notify_completion(peer);
    unsigned flags = 0;
    if (goal == ORIEL_GOAL_UNLOCK && oriel_peek(&peer->hold) == ORIEL_HOLD_REMOTE) {
        oriel_poke(&peer->hold, ORIEL_HOLD_NOTHING);
        if (stream->opening != 0 && stream->batch == NULL)
            stream->opening = 0; /* the lock was never used */
        else
            flags = ORIEL_FLAG_UNLOCK |
                    (peer->lock_kind == ORIEL_LOCK_EXCLUSIVE ? ORIEL_FLAG_EXCLUSIVE : 0);
    }
    if (flags == 0 && !oriel_stream_is_owed(stream))
        return 0;
    if (flags != 0 || stream->opening != 0 || stream->asked < stream->written)
        oriel_stream_send(peer, flags | ORIEL_FLAG_ACK);
    return stream->asked;
}

static const char *what_is_owed(const oriel_peer_t *peer, uint64_t mark, oriel_goal_t goal)
{
    if (oriel_acquire(&peer->stream.answered) < mark)
        return "a reply";
    if (oriel_acquire(&peer->transfers) > 0)
        return "transfers by rkey";
    if (goal == ORIEL_GOAL_COMPLETE && oriel_peek(&peer->process->unsent) > 0)
        return "a notice to leave";
    return NULL;
}

/* Enters and leaves with the progress lock. */
static void reach(oriel_wait_t *wait, debt_t *debts, size_t count, oriel_goal_t goal)
{
    for (size_t i = 0; goal != ORIEL_GOAL_LOCAL && i < count; i++)
        if (debts[i].peer->unflushed_puts > 0)
            oriel_rkey_flush(debts[i].peer);
    /* A message can overtake a put, and one that ends an epoch must not. */
    for (size_t i = 0; goal >= ORIEL_GOAL_UNLOCK && i < count; i++)
        while (oriel_peek(&debts[i].peer->transfers) > 0)
            oriel_wait_step_locked(wait, "transfers by rkey", debts[i].peer->rank);
    bool must_wait = false, is_round_trip = false;
    for (size_t i = 0; i < count; i++) {
        oriel_peer_t *peer = debts[i].peer;
        debts[i].mark = ask(peer, goal);
        must_wait |= what_is_owed(peer, debts[i].mark, goal) != NULL;
        is_round_trip |= what_is_owed(peer, debts[i].mark, ORIEL_GOAL_REMOTE) != NULL;
    }
    if (!must_wait)
        return;
    wait->win->counters.round_trips += is_round_trip;
    oriel_progress_unlock_to_wait();
    for (size_t i = 0; i < count; i++)
        for (const char *what; (what = what_is_owed(debts[i].peer, debts[i].mark, goal)) != NULL;)
            oriel_wait_step(wait, what, debts[i].peer->rank);
    oriel_progress_lock();
}

static oriel_status_t settle(oriel_peer_t *peer, oriel_status_t status)
{
    oriel_stream_t *stream = &peer->stream;
    if (ORIEL_UNLIKELY(stream->refusal.length != 0) && status == ORIEL_OK)
        status = oriel_fail(ORIEL_ERR_RMA_RANGE,
                            "rank %d refused an operation on %" PRId64 " bytes at %#" PRIx64
                            ", which are not all attached there",
                            peer->rank, stream->refusal.length, stream->refusal.start);
    stream->refusal.length = 0;
    if (!oriel_stream_is_owed(stream) && peer->unflushed_puts == 0 &&
        oriel_peek(&peer->transfers) == 0)
        oriel_peer_set_pending(peer, false);
    return status;
}

/* Enters with the progress lock, and leaves without. */
static oriel_status_t finish(oriel_wait_t *wait, debt_t *debts, size_t count, oriel_goal_t goal)
{
    oriel_status_t status = ORIEL_OK;
    reach(wait, debts, count, goal);
    for (size_t i = 0; i < count; i++)
        status = settle(debts[i].peer, status);
    oriel_progress_unlock();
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

oriel_status_t oriel_flush_awaited(oriel_wait_t *wait, oriel_awaited_t *awaited, oriel_goal_t goal)
{
    if (awaited->count == 0)
        return ORIEL_OK;
    oriel_progress_lock();
    return finish_awaited(wait, awaited, goal);
}

oriel_status_t oriel_flush_peer(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal)
{
    oriel_progress_lock();
    return finish(wait, &(debt_t){.peer = peer}, 1, goal);
}

void oriel_flush_quietly(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal)
{
    oriel_progress_lock();
    reach(wait, &(debt_t){.peer = peer}, 1, goal);
    oriel_progress_unlock();
}

static bool has_local_work(const oriel_peer_t *peer)
{
    const oriel_stream_t *stream = &peer->stream;
    return stream->batch != NULL || oriel_peek(&stream->answered) < stream->fetched ||
           oriel_peek(&peer->transfers) > 0 || stream->refusal.length != 0;
}

oriel_status_t oriel_flush_pending(oriel_wait_t *wait, oriel_goal_t goal)
{
    oriel_dev_win_t *win = wait->win;
    if (goal != ORIEL_GOAL_LOCAL && oriel_acquire(&win->pending) == NULL)
        return ORIEL_OK;
    oriel_awaited_t awaited;
    oriel_awaited_init(&awaited);
    oriel_progress_lock();
    for (oriel_peer_t *peer = oriel_peek(&win->pending); peer != NULL; peer = peer->next_pending)
        if (goal != ORIEL_GOAL_LOCAL || has_local_work(peer))
            oriel_awaited_add(&awaited, peer);
    /* Not before it is all done: another thread's flush must not slip past. */
    if (awaited.count == 0)
        oriel_release(&win->has_local_work, false);
    return finish_awaited(wait, &awaited, goal);
}

/* With no agent, a loop of flushes may be the only chance that requests get. */
ORIEL_INLINE oriel_status_t idle(void)
{
    if (ORIEL_UNLIKELY(!oriel_config.agent))
        oriel_progress();
    return ORIEL_OK;
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_slowly(oriel_dev_win_t *win, int rank)
{
    oriel_wait_t wait = {.call = "MPI_Win_flush", .win = win};
    oriel_peer_t *peer = oriel_peer_get(win, rank);
    oriel_peer_admit(&wait, peer);
    oriel_fence();
    return oriel_acquire(&peer->is_pending) ? oriel_flush_peer(&wait, peer, ORIEL_GOAL_REMOTE)
                                            : idle();
}

oriel_status_t oriel_win_flush(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_guess(win, rank);
    if (ORIEL_UNLIKELY(!oriel_peer_is_open(win, peer, rank) || oriel_acquire(&peer->is_pending)))
        return flush_slowly(win, rank);
    oriel_fence();
    return idle();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_all(const char *call, oriel_dev_win_t *win,
                                                  oriel_goal_t goal)
{
    return oriel_flush_pending(&(oriel_wait_t){.call = call, .win = win}, goal);
}

oriel_status_t oriel_win_flush_all(oriel_dev_win_t *win)
{
    oriel_fence();
    if (ORIEL_UNLIKELY(oriel_acquire(&win->pending) != NULL))
        return flush_all("MPI_Win_flush_all", win, ORIEL_GOAL_REMOTE);
    return idle();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_locally(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_find(win, rank);
    if (peer == NULL || !oriel_acquire(&peer->is_pending))
        return idle();
    return oriel_flush_peer(&(oriel_wait_t){.call = "MPI_Win_flush_local", .win = win}, peer,
                            ORIEL_GOAL_LOCAL);
}

/* The fence keeps a mapped get's loads ahead of later stores. On x86 it is no instruction. */
oriel_status_t oriel_win_flush_local(oriel_dev_win_t *win, int rank)
{
    atomic_thread_fence(memory_order_acquire);
    return ORIEL_UNLIKELY(oriel_acquire(&win->has_local_work)) ? flush_locally(win, rank) : idle();
}

oriel_status_t oriel_win_flush_local_all(oriel_dev_win_t *win)
{
    atomic_thread_fence(memory_order_acquire);
    if (ORIEL_UNLIKELY(oriel_acquire(&win->has_local_work)))
        return flush_all("MPI_Win_flush_local_all", win, ORIEL_GOAL_LOCAL);
    return idle();
}

/* A program that polls its own memory with this is waiting for the very requests that it serves. */
oriel_status_t oriel_win_sync(oriel_dev_win_t *win)
{
    (void)win;
    oriel_progress();
    oriel_fence();
    return ORIEL_OK;
}

bool oriel_request_test(oriel_dev_request_t *request)
{
    if (oriel_acquire(&request->outstanding) > 0)
        oriel_wait_glance();
    if (oriel_acquire(&request->outstanding) > 0)
        return false;
    free(request);
    return true;
}

void oriel_request_wait(oriel_dev_request_t *request)
{
    oriel_wait_t wait = {.call = "MPI_Rget or its kin"};
    oriel_progress();
    while (oriel_acquire(&request->outstanding) > 0)
        oriel_wait_step(&wait, "a request to complete", request->rank);
    free(request);
}
