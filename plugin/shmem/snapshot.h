/* What a forked child gets of a store: a private copy of most segments, and the inherited ones as
 * they are. Only fork runs handlers, so system, popen, posix_spawn and vfork copy nothing. */
#ifndef ORIEL_SHMEM_SNAPSHOT_H
#define ORIEL_SHMEM_SNAPSHOT_H

#include "shmem/store.h"

/* Takes the store's lock, and copies the pages that have been touched. */
void oriel_snapshot_take(oriel_store_t *store);
/* Each releases the lock. The parent drops the copies, and the child moves them into place. */
void oriel_snapshot_drop(oriel_store_t *store);
void oriel_snapshot_adopt(oriel_store_t *store);

/* Whether a child that was forked since `store->forks` had the value `forks` still maps the
 * inherited segments. It does until it exits or calls exec. The caller holds the lock. */
bool oriel_snapshot_has_child(const oriel_store_t *store, int64_t forks);

/* Replaces a run of shared pages with a private copy, in this process. Takes no lock. */
bool oriel_snapshot_run(const oriel_store_t *store, const oriel_segment_t *segment,
                        oriel_page_run_t run);

#endif
