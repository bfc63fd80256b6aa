/* Which path each call's time belongs to. An operation knows its own. A call that completes
 * operations does not, so a window remembers a little about those that are pending. */
#ifndef ORIEL_PROFILE_PATHS_H
#define ORIEL_PROFILE_PATHS_H

#include "tally.h"

/* All zeros means that nothing is pending. Threads share one without a lock: an update that is
 * lost only leaves a flush's time out of its path. */
typedef struct oriel_pending {
    uint32_t route;     /* the slowest of the operations on other ranks */
    uint32_t remote;    /* how many of those no flush has followed */
    uint32_t local;     /* the same, but a local flush counts too */
    uint32_t is_polled; /* the rank's latest operation on itself was a poll */
} oriel_pending_t;

/* What a call completes, as bits. Without any, it is one other rank's operations, at that rank. */
enum { ORIEL_COMPLETES_LOCALLY = 1, ORIEL_COMPLETES_ALL = 2, ORIEL_COMPLETES_OWN = 4 };

/* Records an operation, whose path is a route or one of the two on the rank itself. */
void oriel_pending_add(oriel_pending_t *pending, oriel_path_t path);

/* Records a completion, and returns the path that it waited for, or else ORIEL_PATH_NONE. */
oriel_path_t oriel_pending_complete(oriel_pending_t *pending, unsigned completes);

/* Whether it only reads one word, as a rank does that waits for a flag. */
bool oriel_access_is_poll(oriel_routine_t routine, const oriel_access_t *access);

/* Whether any side has a list of blocks, as an indexed or struct type does. */
bool oriel_access_is_irregular(oriel_routine_t routine, const oriel_access_t *access);

/* After the call: whether a request-based fetch waited for its reply instead of giving a request.
 */
bool oriel_access_has_blocked(oriel_routine_t routine, const oriel_access_t *access);

/* One of Oriel's slow paths, as the report names it. */
typedef struct oriel_slow_path {
    const char *id, *meaning;
    oriel_usage_t usage;
} oriel_slow_path_t;

enum { ORIEL_SLOW_PATHS = 5 };

/* Fills in those that were taken, the most time first, and returns how many. */
size_t oriel_slow_paths(const oriel_tally_t *tally, oriel_slow_path_t paths[ORIEL_SLOW_PATHS]);

#endif
