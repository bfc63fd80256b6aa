#include "state/lockword.h"

/* The state: two flags, and three counts of 20 bits. */
#define WRITER UINT64_C(1)
#define PHASE UINT64_C(2)
#define READER (UINT64_C(1) << 2)
#define WAITING_READER (UINT64_C(1) << 22)
#define WAITING_WRITER (UINT64_C(1) << 42)
#define ALL(unit) ((unit)*UINT64_C(0xfffff))

#define LEAST_PATIENCE ORIEL_MILLISECOND
#define MOST_PATIENCE ORIEL_SECOND

static bool swap(oriel_lockword_t *lock, uint64_t *state, uint64_t next)
{
    return atomic_compare_exchange_weak(&lock->state, state, next);
}

bool oriel_lockword_take(oriel_lockword_t *lock, oriel_lock_kind_t kind, oriel_claim_t *claim)
{
    bool writes = kind == ORIEL_LOCK_EXCLUSIVE, is_free;
    uint64_t obstacles = writes ? ~PHASE : WRITER | ALL(WAITING_WRITER);
    uint64_t holder = writes ? WRITER : READER, waiter = writes ? WAITING_WRITER : WAITING_READER;
    uint64_t state = oriel_peek(&lock->state);
    do
        is_free = (state & obstacles) == 0;
    while (!swap(lock, &state, state + (is_free ? holder : waiter)));
    if (ORIEL_LIKELY(is_free))
        return true;

    int64_t now = oriel_now();
    if (writes && (state & ALL(WAITING_WRITER)) == 0)
        oriel_poke(&lock->writer_since, now);
    int64_t patience = oriel_max(now - oriel_peek(&lock->writer_since), LEAST_PATIENCE);
    claim->kind = kind;
    claim->turn = writes ? atomic_fetch_add(&lock->tickets, 1) : state & PHASE;
    claim->deadline = now + oriel_min(patience, MOST_PATIENCE);
    return false;
}

bool oriel_lockword_retry(oriel_lockword_t *lock, const oriel_claim_t *claim)
{
    uint64_t state = atomic_load(&lock->state);
    if (claim->kind == ORIEL_LOCK_SHARED) {
        if ((state & PHASE) != claim->turn)
            return true; /* a leaving writer has let this reader in */
        return (state & WRITER) == 0 && oriel_now() >= claim->deadline &&
               swap(lock, &state, state - WAITING_READER + READER);
    }
    if (atomic_load(&lock->serving) != claim->turn || (state & (WRITER | ALL(READER))) != 0 ||
        !swap(lock, &state, state - WAITING_WRITER + WRITER))
        return false;
    oriel_poke(&lock->writer_since, oriel_now());
    atomic_fetch_add(&lock->serving, 1);
    return true;
}

bool oriel_lockword_release(oriel_lockword_t *lock, oriel_lock_kind_t kind)
{
    uint64_t state;
    if (kind == ORIEL_LOCK_SHARED) {
        state = atomic_fetch_sub(&lock->state, READER);
    } else {
        uint64_t next;
        state = oriel_peek(&lock->state);
        do
            next = (state & ALL(WAITING_WRITER)) | (~state & PHASE) |
                   (state & ALL(WAITING_READER)) / WAITING_READER * READER;
        while (!swap(lock, &state, next));
    }
    oriel_fence_after_atomic();
    return (state & (ALL(WAITING_READER) | ALL(WAITING_WRITER))) != 0;
}
