/* A process's table of its open windows. It lies in the process's first shared segment, so a
 * neighbour finds its size and control block for a window without any help from it. */
#ifndef ORIEL_UCX_TRANSPORT_WINDOW_TABLE_H
#define ORIEL_UCX_TRANSPORT_WINDOW_TABLE_H

#include "shmem/segment.h"
#include "transport/mailbox.h"

enum { ORIEL_WINDOW_SLOTS = 8192, ORIEL_WINDOW_NO_SLOT = -1 };
/* A slot holds one of these, or the id of a window, which has this bit. */
enum { ORIEL_SLOT_FREE, ORIEL_SLOT_CLAIMED, ORIEL_WINDOW_ID_BIT };

typedef struct oriel_extent {
    int64_t size, unit;
} oriel_extent_t;

/* What an origin needs to know of one rank of a window. */
typedef struct oriel_win_info {
    oriel_extent_t extent;
    oriel_place_t control;
} oriel_win_info_t;

/* All zeros is empty. The lowest free slot is taken, so few pages are ever touched. */
typedef struct oriel_window_table {
    atomic_int used; /* no slot from here on has ever been taken */
    _Atomic(uint64_t) ids[ORIEL_WINDOW_SLOTS];
    oriel_win_info_t infos[ORIEL_WINDOW_SLOTS];
} oriel_window_table_t;

/* What a process shows its neighbours in the header of its first segment. */
typedef struct oriel_shared_header {
    oriel_mailbox_t mailbox;
    oriel_window_table_t windows;
} oriel_shared_header_t;

/* For the owner, from any thread. A slot is claimed before the ranks agree on the window's id. */
int oriel_window_table_claim(oriel_window_table_t *table);
void oriel_window_table_put(oriel_window_table_t *table, int slot, uint64_t id,
                            oriel_win_info_t info);
void oriel_window_table_release(oriel_window_table_t *table, int slot);

/* The result is good until the window is freed. NULL if the owner has yet to put it there. */
const oriel_win_info_t *oriel_window_table_find(const oriel_window_table_t *table, uint64_t id);

#endif
