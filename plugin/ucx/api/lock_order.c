#include "api/lock_order.h"

#include "api/admission.h"
#include "api/locking.h"
#include "route/batch.h"
#include "route/completion.h"

/* Longer than taking a free lock should be, connecting included. Any value is correct. */
#define FIRST_PATIENCE (10 * ORIEL_MILLISECOND)

enum { EVERY_RANK = -1, SOME_ON_OTHER_NODES = 1 << 30 };

atomic_int oriel_locks_put_off;

/* Each lock takes the one before it, so only the last can be outstanding. */
static _Thread_local struct {
    bool is_set;
    int rank;
    uint64_t window, pass;
} put_off;

void oriel_order_note_lock(const oriel_peer_t *peer)
{
    if ((oriel_peek(&oriel_locks_put_off) & SOME_ON_OTHER_NODES) == 0)
        atomic_fetch_or(&oriel_locks_put_off, SOME_ON_OTHER_NODES);
    put_off = (__typeof__(put_off)){true, peer->rank, peer->win->id, 0};
}

void oriel_order_forget_lock(const oriel_peer_t *peer)
{
    if (put_off.window == peer->win->id && put_off.rank == peer->rank)
        put_off.is_set = false;
}

void oriel_order_note_lock_all(oriel_dev_win_t *win)
{
    atomic_fetch_add(&oriel_locks_put_off, 1);
    oriel_release(&win->lazy_pass, win->views.pass);
    put_off = (__typeof__(put_off)){true, EVERY_RANK, win->id, win->views.pass};
}

static void end_laziness(oriel_dev_win_t *win)
{
    if (oriel_peek(&win->lazy_pass) != 0 && atomic_exchange(&win->lazy_pass, 0) != 0)
        atomic_fetch_sub(&oriel_locks_put_off, 1);
}

void oriel_order_forget_lock_all(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock_all", .subject = win};
    end_laziness(win);
    while (atomic_load(&win->lock_takers) > 0)
        oriel_wait_step(&wait, "another thread to get a shared lock", -1);
}

/* Releases the locks under which nothing has been accessed, but for those being dealt with. */
static void give_back_unused(oriel_wait_t *wait, oriel_dev_win_t *win)
{
    oriel_peer_t *peer;
    for (uint32_t position = 0; (peer = oriel_peer_next(win, &position)) != NULL;) {
        if (atomic_exchange(&peer->is_entering, true))
            continue;
        if (!oriel_peer_is_open(win, peer, peer->rank)) {
            if (oriel_peek(&peer->hold) == ORIEL_HOLD_REMOTE)
                oriel_complete_peer(wait, peer, ORIEL_GOAL_UNLOCK);
            oriel_lock_let_go(peer);
        }
        oriel_peer_leave(peer);
    }
}

/* Starts to take a peer's shared lock, and returns whether `claim` has to be retried. */
static bool ask(oriel_peer_t *peer, oriel_claim_t *claim)
{
    bool is_new = oriel_peek(&peer->hold) == ORIEL_HOLD_NOTHING;
    peer->lock_kind = ORIEL_LOCK_SHARED;
    if (peer->control != NULL)
        return is_new && !oriel_lockword_take(&peer->control->lock, ORIEL_LOCK_SHARED, claim);
    if (is_new)
        oriel_lock_defer(peer);
    oriel_engine_lock();
    if (peer->stream.asked < peer->lock_mark)
        oriel_batch_send(peer, ORIEL_FLAG_ACK, NULL);
    oriel_engine_unlock();
    return false;
}

/* Takes one lock. Its holder may want another that this has taken, so if the wait outlasts
 * `patience` those are given back, and this returns false. */
static bool take_keeping_others(oriel_wait_t *wait, oriel_peer_t *peer, int64_t patience)
{
    oriel_claim_t claim;
    bool has_kept = true;
    oriel_peer_enter(wait, peer);
    bool is_queued = ask(peer, &claim);
    for (int64_t since = 0; is_queued ? !oriel_lockword_retry(&peer->control->lock, &claim)
                                      : oriel_peer_owes_lock(peer);) {
        since = since != 0 ? since : oriel_now();
        oriel_wait_step(wait, "a shared lock of an earlier MPI_Win_lock_all", peer->rank);
        if (has_kept && oriel_now() - since > patience) {
            give_back_unused(wait, peer->win);
            has_kept = false;
        }
    }
    if (peer->control != NULL)
        oriel_release(&peer->hold, ORIEL_HOLD_DIRECT);
    oriel_peer_leave(peer);
    return has_kept;
}

static void take_all(const char *call, oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = call, .subject = win};
    int64_t patience = FIRST_PATIENCE;
    for (int rank = 0; rank < win->size && oriel_peek(&win->lazy_pass) != 0;) {
        bool has_kept = take_keeping_others(&wait, oriel_peer_of(win, rank), patience);
        rank = has_kept ? rank + 1 : 0;
        patience = has_kept ? patience : oriel_min(2 * patience, ORIEL_SECOND);
    }
    end_laziness(win);
}

/* Another thread may have ended the epoch, or even freed the window. */
void oriel_order_catch_up_slowly(const char *call)
{
    if (!put_off.is_set)
        return;
    put_off.is_set = false;
    oriel_engine_lock();
    oriel_dev_win_t *win = oriel_table_get(&oriel_windows, put_off.window);
    if (win != NULL)
        atomic_fetch_add(&win->lock_takers, 1);
    oriel_engine_unlock();
    if (win == NULL)
        return;
    if (put_off.rank != EVERY_RANK)
        oriel_lock_confirm(call, oriel_peer_of(win, put_off.rank));
    else if (atomic_load(&win->lazy_pass) == put_off.pass)
        take_all(call, win);
    atomic_fetch_sub(&win->lock_takers, 1);
}
