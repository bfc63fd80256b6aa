/* A device's own record of the memory that it has mapped, which it may let the shim read. The shim
 * then serves a plain put or get, or a flush with nothing to wait for, without calling the device.
 * For an accumulate of one element it goes straight to the device's function for that update.
 *
 * The device changes these fields with release stores, and frees nothing here before the window. */
#ifndef ORIEL_VIEW_H
#define ORIEL_VIEW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The region of a dynamic window that was used last. It is attached as long as `*generation` equals
 * `seen`. `sequence` is odd while the device changes the rest, and while there is none. */
typedef struct oriel_view_region {
    uint64_t sequence;
    int64_t start, end; /* displacements */
    int64_t base;       /* the address of displacement 0 */
    uint64_t seen;
    const uint64_t *generation; /* never changes */
} oriel_view_region_t;

/* Updates one element at `address`, which is `offset` in the window, atomically with every other
 * accumulate. `result` may be NULL, `origin` is unused for NO_OP, and `compare` is used only for a
 * swap. Complete on return, and never fails: it gives 0. */
typedef int oriel_view_update_fn(const void *origin, void *result, const void *compare,
                                 char *address, int64_t offset, void *context);

enum { ORIEL_VIEW_TYPES = 32, ORIEL_VIEW_OPS = 16, ORIEL_VIEW_SWAP = ORIEL_VIEW_OPS - 1 };

/* By oriel_type_t, and by oriel_op_t or ORIEL_VIEW_SWAP for a compare-and-swap. Any may be NULL. */
typedef struct oriel_view_updates {
    oriel_view_update_fn *of[ORIEL_VIEW_TYPES][ORIEL_VIEW_OPS];
} oriel_view_updates_t;

/* One target. While its ticket is the window's pass plus its rank, loads and stores may reach the
 * `size` bytes at `base`, and the region, as far as the epoch allows. `unit`, `size` and `base`
 * never change. */
typedef struct oriel_view {
    uint64_t ticket;
    int64_t unit, size, base;
    bool is_pending; /* a flush needs more than a memory fence */
    oriel_view_region_t region;
    void *context; /* for the updates, and never changes. Absent unless the window has those. */
} oriel_view_t;

/* The view of rank r is looked for in slot `r & mask` alone. No slot is NULL. */
typedef struct oriel_view_table {
    uint64_t mask;
    oriel_view_t *slots[];
} oriel_view_table_t;

/* One window. */
typedef struct oriel_views {
    oriel_view_table_t *table;
    uint64_t pass;
    bool has_pending;    /* MPI_Win_flush_all needs more than a memory fence */
    bool has_local_work; /* a local flush has something to do */
} oriel_views_t;

#define ORIEL_VIEW_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

/* Sets the view of `rank`, which is in the window, and says whether it has one with a ticket. */
static inline __attribute__((always_inline)) bool oriel_view_find(const oriel_views_t *views,
                                                                  int rank, oriel_view_t **view)
{
    const oriel_view_table_t *table = ORIEL_VIEW_LOAD(views->table);
    *view = ORIEL_VIEW_LOAD(table->slots[(uint32_t)rank & table->mask]);
    return __builtin_expect(ORIEL_VIEW_LOAD((*view)->ticket) == views->pass + (uint32_t)rank, 1);
}

/* Says whether the view holds `bytes`, 1 or more, at a displacement. If so, sets their offset in
 * the window and their address. */
static inline __attribute__((always_inline)) bool oriel_view_locate(const oriel_view_t *view,
                                                                    int64_t disp, int64_t bytes,
                                                                    int64_t *offset, char **address)
{
    if (__builtin_expect(__builtin_mul_overflow(disp, view->unit, offset) || *offset < 0, 0))
        return false;
    if (__builtin_expect(*offset <= view->size - bytes, 1)) {
        *address = (char *)(intptr_t)(view->base + *offset);
        return true;
    }
    const oriel_view_region_t *region = &view->region;
    uint64_t sequence = ORIEL_VIEW_LOAD(region->sequence);
    if (sequence % 2 != 0 || *offset < ORIEL_VIEW_LOAD(region->start) ||
        *offset > ORIEL_VIEW_LOAD(region->end) - bytes)
        return false;
    *address = (char *)(intptr_t)((uint64_t)ORIEL_VIEW_LOAD(region->base) + (uint64_t)*offset);
    return ORIEL_VIEW_LOAD(region->seen) == ORIEL_VIEW_LOAD(*region->generation) &&
           ORIEL_VIEW_LOAD(region->sequence) == sequence;
}

#endif
