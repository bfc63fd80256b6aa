/* The three ways to lock a target behind one interface, for rules about how they meet. */
#ifndef CONFORMANCE_LOCK_H
#define CONFORMANCE_LOCK_H

#include "window.h"

typedef enum lock_kind { LOCK_SHARED, LOCK_ALL, LOCK_EXCLUSIVE, LOCK_KINDS } lock_kind_t;

static inline void lock_take(const window_t *w, lock_kind_t kind, int target)
{
    if (kind == LOCK_ALL)
        MPI_Win_lock_all(0, w->win);
    else
        MPI_Win_lock(kind == LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, w->win);
}

static inline void lock_release(const window_t *w, lock_kind_t kind, int target)
{
    if (kind == LOCK_ALL)
        MPI_Win_unlock_all(w->win);
    else
        MPI_Win_unlock(target, w->win);
}

static inline const char *lock_name(lock_kind_t kind)
{
    return kind == LOCK_ALL ? "lock-all" : kind == LOCK_SHARED ? "shared lock" : "exclusive lock";
}

#endif
