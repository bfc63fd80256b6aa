/* The running totals that Oriel's device reports under the hint oriel_counters. */
#ifndef CONFORMANCE_COUNTERS_H
#define CONFORMANCE_COUNTERS_H

#include "window.h"

enum { TRIES = 8 };

typedef struct counters {
    int64_t messages, message_bytes, round_trips, rkey_bytes, copy_bytes;
} counters_t;

/* Collective. Turns the counters on and requires that they appear, which no host's own window would
 * do: this is how a test knows who served it. */
void require_oriel(MPI_Win win);
/* Like on_window, with the counters on from the start. */
void on_counted_window(window_kind_t kind, MPI_Aint bytes, window_fn *body);

/* One counter, such as "oriel_messages". */
int64_t oriel_count(MPI_Win win, const char *name);
counters_t counters_of(const window_t *w);
counters_t counters_since(const window_t *w, counters_t before);
/* The least that `action` costs in several tries, for a timer may send a batch early in any one. */
counters_t cost_of(window_t *w, window_fn *action);

#endif
