/* One rank's notification counters for one window. They lie in the pool, so that a neighbour raises
 * them without their owner's help. All zeros is a board with none. */
#ifndef ORIEL_UCX_STATE_BOARD_H
#define ORIEL_UCX_STATE_BOARD_H

#include "shmem/segment.h"

typedef _Atomic(int64_t) oriel_cell_t;

/* It changes only between the two barriers of MPIX_Win_set_num_notify. */
typedef struct oriel_board {
    oriel_place_t cells;
    int32_t count;
    int32_t stride;   /* in bytes */
    uint32_t edition; /* how often it has been set, which is the same on every rank */
} oriel_board_t;

ORIEL_INLINE bool oriel_board_has(const oriel_board_t *board, int64_t index)
{
    return (uint64_t)index < (uint64_t)board->count;
}

/* `cells` is the address of the board's cells in this process. */
ORIEL_INLINE oriel_cell_t *oriel_board_cell(const oriel_board_t *board, int64_t cells,
                                            int64_t index)
{
    return (oriel_cell_t *)oriel_pointer(cells + index * board->stride);
}

/* A counter of this process's own, or NULL if there is none such. */
ORIEL_INLINE oriel_cell_t *oriel_board_own(const oriel_board_t *board, int64_t index)
{
    return oriel_board_has(board, index) ? oriel_board_cell(board, board->cells.address, index)
                                         : NULL;
}

/* Starts fetching the counter for writing, so that this overlaps the data's own cache miss. */
ORIEL_INLINE void oriel_cell_claim(oriel_cell_t *cell)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(cell)); /* the builtin needs a compiler flag for it */
#else
    __builtin_prefetch((const void *)cell, 1);
#endif
}

/* Whoever sees the new value also sees this thread's earlier loads and stores as done. */
ORIEL_INLINE void oriel_cell_raise(oriel_cell_t *cell)
{
    atomic_fetch_add_explicit(cell, 1, memory_order_release);
}

#endif
