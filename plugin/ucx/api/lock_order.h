/* Programs avoid deadlock by taking locks in one order. So a lock that a thread has put off, be it
 * one on another node or those of MPI_Win_lock_all, is taken before that thread takes another. */
#ifndef ORIEL_UCX_API_LOCK_ORDER_H
#define ORIEL_UCX_API_LOCK_ORDER_H

#include "state/peer.h"

/* Not 0 if any thread may have put off a lock. It spares the others a thread-local lookup. */
extern ORIEL_HIDDEN atomic_int oriel_locks_put_off;

void oriel_order_catch_up_slowly(const char *call);

/* Before any lock: takes what this thread has put off. */
ORIEL_INLINE void oriel_order_catch_up(const char *call)
{
    if (ORIEL_UNLIKELY(oriel_peek(&oriel_locks_put_off) != 0))
        oriel_order_catch_up_slowly(call);
}

/* This thread has put off one peer's lock, or those of the window's MPI_Win_lock_all. */
void oriel_order_note_lock(const oriel_peer_t *peer);
void oriel_order_note_lock_all(oriel_dev_win_t *win);

/* Before the unlock, by any thread. */
void oriel_order_forget_lock(const oriel_peer_t *peer);
void oriel_order_forget_lock_all(oriel_dev_win_t *win);

#endif
