#include "api/passive.h"

#include "fabric/link.h"
#include "route/flush.h"
#include "route/serve.h"

/* The last lock that this thread deferred. Programs avoid deadlock by taking locks in one order,
 * so it must be held before the thread takes another. */
static _Thread_local struct {
    bool is_set;
    int rank;
    uint64_t window;
} last_deferred;
static atomic_bool has_deferred; /* spares jobs on one node the thread-local lookup */

void oriel_peer_confirm_lock(oriel_wait_t *wait, oriel_peer_t *peer)
{
    if (oriel_peek(&peer->hold) == ORIEL_HOLD_REMOTE &&
        oriel_acquire(&peer->stream.answered) < peer->lock_mark)
        oriel_flush_quietly(wait, peer, ORIEL_GOAL_REMOTE);
}

static ORIEL_OUT_OF_LINE void confirm_last_deferred(const char *call)
{
    if (!last_deferred.is_set)
        return;
    last_deferred.is_set = false;
    oriel_progress_lock();
    oriel_dev_win_t *win = oriel_table_get(oriel_serve_windows(), last_deferred.window);
    oriel_peer_t *peer = win == NULL ? NULL : oriel_peer_find(win, last_deferred.rank);
    bool is_locked = peer != NULL && oriel_peek(&peer->hold) == ORIEL_HOLD_REMOTE;
    oriel_progress_unlock();
    if (is_locked)
        oriel_peer_confirm_lock(&(oriel_wait_t){.call = call, .win = win}, peer);
}

static ORIEL_OUT_OF_LINE void note_deferred(const oriel_peer_t *peer)
{
    oriel_poke(&has_deferred, true);
    last_deferred.is_set = true;
    last_deferred.rank = peer->rank;
    last_deferred.window = peer->win->id;
}

static ORIEL_OUT_OF_LINE void defer(const char *call, oriel_peer_t *peer)
{
    oriel_progress_lock();
    peer->stream.opening =
        ORIEL_FLAG_LOCK | (peer->lock_kind == ORIEL_LOCK_EXCLUSIVE ? ORIEL_FLAG_EXCLUSIVE : 0);
    peer->lock_mark = peer->stream.written + 1;
    oriel_poke(&peer->hold, ORIEL_HOLD_REMOTE);
    oriel_peer_set_pending(peer, true);
    oriel_progress_unlock();
    /* Loads and stores cannot carry the request. */
    if (peer->win->flavor == ORIEL_SHARED)
        oriel_peer_confirm_lock(&(oriel_wait_t){.call = call, .win = peer->win}, peer);
}

static ORIEL_OUT_OF_LINE void queue(const char *call, oriel_peer_t *peer,
                                    const oriel_claim_t *claim)
{
    oriel_wait_t wait = {.call = call, .win = peer->win};
    while (!oriel_lockword_retry(&peer->control->lock, claim))
        oriel_wait_step(&wait,
                        claim->kind == ORIEL_LOCK_SHARED ? "a shared lock" : "an exclusive lock",
                        peer->rank);
}

ORIEL_INLINE void take(const char *call, oriel_peer_t *peer, oriel_lock_kind_t kind)
{
    oriel_claim_t claim;
    peer->lock_kind = kind;
    if (peer->control == NULL) {
        defer(call, peer);
        return;
    }
    if (ORIEL_UNLIKELY(!oriel_lockword_take(&peer->control->lock, kind, &claim)))
        queue(call, peer, &claim);
    oriel_release(&peer->hold, ORIEL_HOLD_DIRECT);
}

static ORIEL_OUT_OF_LINE void wake_parked(oriel_peer_t *peer)
{
    oriel_progress_lock();
    if (peer->process == &oriel_self)
        oriel_progress_poll(false);
    else
        oriel_link_ring_bell(peer->process);
    oriel_progress_unlock();
}

/* Ends whatever hold is left once the peer's operations are complete. */
ORIEL_INLINE void let_go(oriel_peer_t *peer)
{
    if (oriel_peek(&peer->hold) != ORIEL_HOLD_DIRECT) {
        oriel_fence();
        return;
    }
    oriel_poke(&peer->hold, ORIEL_HOLD_NOTHING);
    if (ORIEL_UNLIKELY(oriel_lockword_release(&peer->control->lock, peer->lock_kind)) &&
        atomic_load(&peer->control->parked) > 0)
        wake_parked(peer);
}

static bool needs_messages(const oriel_peer_t *peer)
{
    return oriel_acquire(&peer->is_pending) || oriel_peek(&peer->hold) == ORIEL_HOLD_REMOTE;
}

/* One thread takes the lock, and others that want the same target wait for it. */
static void lock_for_all(oriel_wait_t *wait, oriel_peer_t *peer, uint64_t ticket)
{
    oriel_dev_win_t *win = peer->win;
    while (atomic_exchange(&peer->is_entering, true))
        oriel_wait_step(wait, "another thread to get a shared lock", peer->rank);
    if (oriel_peek(&peer->ticket) != ticket) {
        take(wait->call, peer, ORIEL_LOCK_SHARED);
        peer->next_locked = atomic_exchange(&win->locked, peer);
        oriel_release(&peer->ticket, ticket);
    }
    oriel_release(&peer->is_entering, false);
}

void oriel_peer_admit(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_dev_win_t *win = peer->win;
    uint64_t ticket = win->pass + (uint32_t)peer->rank;
    if (oriel_acquire(&peer->ticket) == ticket)
        return;
    if (win->entry == ORIEL_ENTRY_LOCK) {
        lock_for_all(wait, peer, ticket);
        return;
    }
    while (win->entry == ORIEL_ENTRY_POST &&
           (int32_t)(oriel_acquire(&peer->posts) - peer->posts_due) < 0)
        oriel_wait_step(wait, "MPI_Win_post", peer->rank);
    oriel_release(&peer->ticket, ticket);
}

ORIEL_INLINE oriel_peer_t *peer_of(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_guess(win, rank);
    return ORIEL_LIKELY(peer->rank == rank) ? peer : oriel_peer_get(win, rank);
}

oriel_status_t oriel_win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank, int mode)
{
    /* NOCHECK often means that an earlier lock protects this target too. */
    if (ORIEL_UNLIKELY(oriel_peek(&has_deferred)))
        confirm_last_deferred("MPI_Win_lock");
    if ((mode & ORIEL_MODE_NOCHECK) != 0) {
        oriel_fence();
        return ORIEL_OK;
    }
    oriel_peer_t *peer = peer_of(win, rank);
    take("MPI_Win_lock", peer, kind);
    if (ORIEL_UNLIKELY(peer->control == NULL))
        note_deferred(peer);
    return ORIEL_OK;
}

static ORIEL_OUT_OF_LINE oriel_status_t unlock_by_message(oriel_peer_t *peer)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock", .win = peer->win};
    if (last_deferred.window == peer->win->id && last_deferred.rank == peer->rank)
        last_deferred.is_set = false;
    return oriel_flush_peer(&wait, peer, ORIEL_GOAL_UNLOCK);
}

oriel_status_t oriel_win_unlock(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = peer_of(win, rank);
    oriel_status_t status = needs_messages(peer) ? unlock_by_message(peer) : ORIEL_OK;
    let_go(peer);
    return status;
}

/* Memory that the program reaches by loads and stores is locked at once, in rank order. */
oriel_status_t oriel_win_lock_all(oriel_dev_win_t *win, int mode)
{
    oriel_wait_t wait = {.call = "MPI_Win_lock_all", .win = win};
    if (oriel_peek(&has_deferred))
        confirm_last_deferred(wait.call);
    if ((mode & ORIEL_MODE_NOCHECK) != 0) {
        oriel_fence();
        return ORIEL_OK;
    }
    oriel_win_begin_epoch(win, ORIEL_ENTRY_LOCK);
    for (int rank = 0; win->flavor == ORIEL_SHARED && rank < win->size; rank++)
        oriel_peer_admit(&wait, peer_of(win, rank));
    for (int i = 0; oriel_peek(&win->is_queried) && i < win->group->neighbour_count; i++) {
        oriel_peer_t *peer = oriel_peer_find(win, win->group->neighbours[i]);
        if (peer != NULL && oriel_peek(&peer->is_queried))
            oriel_peer_admit(&wait, peer);
    }
    oriel_peer_admit(&wait, peer_of(win, win->rank));
    return ORIEL_OK;
}

oriel_status_t oriel_win_unlock_all(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock_all", .win = win};
    if (win->entry != ORIEL_ENTRY_LOCK) {
        oriel_fence();
        return oriel_flush_pending(&wait, ORIEL_GOAL_REMOTE);
    }
    win->entry = ORIEL_ENTRY_FREE;
    oriel_peer_t *locked = atomic_exchange(&win->locked, NULL);
    oriel_awaited_t awaited;
    oriel_awaited_init(&awaited);
    /* Locks with nothing pending go first: a writer behind one may hold up the others' replies. */
    for (oriel_peer_t *peer = locked; peer != NULL; peer = peer->next_locked) {
        if (needs_messages(peer))
            oriel_awaited_add(&awaited, peer);
        else
            let_go(peer);
    }
    oriel_status_t status = oriel_flush_awaited(&wait, &awaited, ORIEL_GOAL_UNLOCK);
    for (oriel_peer_t *peer = locked; peer != NULL; peer = peer->next_locked)
        if (oriel_peek(&peer->hold) == ORIEL_HOLD_DIRECT)
            let_go(peer);
    return status;
}
