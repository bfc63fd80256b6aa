/* A device's own record of the memory that it has mapped, which it may let the shim read. The shim
 * then serves a plain put or get, or a flush with nothing to wait for, without calling the device.
 *
 * The device changes these fields with release stores, and frees nothing here before the window. */
#ifndef ORIEL_VIEW_H
#define ORIEL_VIEW_H

#include <stdbool.h>
#include <stdint.h>

/* One target. While its ticket is the window's pass plus its rank, loads and stores may reach the
 * `size` bytes at `base`, as far as the epoch allows. Those three fields never change. */
typedef struct oriel_view {
    uint64_t ticket;
    int64_t unit, size, base;
    bool is_pending; /* a flush needs more than a memory fence */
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

#endif
