/* Gives a forked child private memory in place of a store's segments. These are the three handlers
 * of pthread_atfork, so system, popen, posix_spawn and vfork run none of them. */
#ifndef ORIEL_UCX_MEMORY_SNAPSHOT_H
#define ORIEL_UCX_MEMORY_SNAPSHOT_H

#include "memory/store.h"

/* Takes the store's lock, and copies the pages that have been touched. */
void oriel_snapshot_take(oriel_store_t *store);
/* Each releases the lock. The parent drops the copies, and the child moves them into place. */
void oriel_snapshot_drop(oriel_store_t *store);
void oriel_snapshot_adopt(oriel_store_t *store);

#endif
