/* Tells when pages may have left their addresses, after which a registration would reach the old
 * ones. It installs no hook, since Open MPI and UCX each overwrite the other's.
 *
 * liboriel.so sees the calls that the program and Oriel make. Only a hook inside the C library also
 * sees what free and realloc do, and UCX has one wherever the host runs on UCX. Each source is
 * trusted only once it has reported pages that were given back as a trial. */
#ifndef ORIEL_UCX_TRANSPORT_PAGE_WATCH_H
#define ORIEL_UCX_TRANSPORT_PAGE_WATCH_H

#include <internal/memory_hooks.h>

typedef enum oriel_watched {
    ORIEL_WATCHED_NOTHING,
    ORIEL_WATCHED_CALLS, /* pages that the C library does not give back by itself */
    ORIEL_WATCHED_ALL
} oriel_watched_t;

typedef struct oriel_page_watcher {
    /* May run on any thread, inside malloc or in a signal handler. */
    void (*lose)(oriel_pages_t pages);
    void (*before_fork)(void);
} oriel_page_watcher_t;

/* All under the engine's lock. The first needs UCX loaded, and does nothing a second time. */
void oriel_page_watch_start(oriel_page_watcher_t watcher);
/* If somebody has rewritten the C library's hook since the trial, this loses all pages first. */
oriel_watched_t oriel_page_watch_extent(void);
/* Grows whenever the program or the dynamic linker may have mapped something, perhaps where the C
 * library has given pages back unseen. */
uint64_t oriel_page_watch_mappings(void);
/* Makes UCX's own caches forget the pages, without telling the watcher. */
void oriel_page_watch_tell_ucx(oriel_pages_t pages);

#endif
