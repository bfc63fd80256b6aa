/* Where a process puts its part of each window, in its first segment, so that a neighbour finds
 * that part without any help from it. */
#ifndef ORIEL_UCX_FABRIC_SHELF_H
#define ORIEL_UCX_FABRIC_SHELF_H

#include "fabric/mailbox.h"
#include "memory/segment.h"

enum { ORIEL_SHELF_SLOTS = 8192, ORIEL_SHELF_NO_SLOT = -1 };
/* A slot holds one of these, or the id of a window, which has this bit. */
enum { ORIEL_SHELF_FREE, ORIEL_SHELF_CLAIMED, ORIEL_WINDOW_ID_BIT };

typedef struct oriel_extent {
    int64_t size, unit;
} oriel_extent_t;

typedef struct oriel_part {
    oriel_extent_t extent;
    oriel_place_t control;
} oriel_part_t;

/* All zeros is empty. The lowest free slot is taken, so few pages are ever touched. */
typedef struct oriel_shelf {
    atomic_int used; /* no slot from here on has ever been taken */
    _Atomic(uint64_t) windows[ORIEL_SHELF_SLOTS];
    oriel_part_t parts[ORIEL_SHELF_SLOTS];
} oriel_shelf_t;

/* What a process shows its neighbours in the header of its first segment. */
typedef struct oriel_front {
    oriel_mailbox_t mailbox;
    oriel_shelf_t shelf;
} oriel_front_t;

/* For the owner, from any thread. A slot is claimed before the ranks agree on the window's id. */
int oriel_shelf_claim(oriel_shelf_t *shelf);
void oriel_shelf_put(oriel_shelf_t *shelf, int slot, uint64_t window, oriel_part_t part);
void oriel_shelf_release(oriel_shelf_t *shelf, int slot);

/* The part, good until its window is freed, or NULL if its owner has yet to put it there. */
const oriel_part_t *oriel_shelf_find(const oriel_shelf_t *shelf, uint64_t window);

#endif
