/* The running totals that Oriel's device reports under the hint oriel_counters. */
#ifndef CONFORMANCE_COUNTERS_H
#define CONFORMANCE_COUNTERS_H

#include "window.h"

#include <stdlib.h>

enum { TRIES = 8 };

typedef struct counters {
    int64_t messages, message_bytes, round_trips, rkey_bytes, copy_bytes;
} counters_t;

static inline int64_t counter(const window_t *w, const char *key)
{
    char *end;
    const char *text = hint_of(w->win, key);
    int64_t value = strtoll(text, &end, 10);
    CHECK(end != text && *end == '\0');
    return value;
}

static inline counters_t counters_since(const window_t *w, counters_t before)
{
    return (counters_t){
        counter(w, "oriel_messages") - before.messages,
        counter(w, "oriel_message_bytes") - before.message_bytes,
        counter(w, "oriel_round_trips") - before.round_trips,
        counter(w, "oriel_rkey_bytes") - before.rkey_bytes,
        counter(w, "oriel_copy_bytes") - before.copy_bytes,
    };
}

static inline counters_t counters_of(const window_t *w)
{
    return counters_since(w, (counters_t){0});
}

/* The least that `action` costs in several tries, for a timer may send a batch early in any one. */
static inline counters_t cost_of(window_t *w, window_fn *action)
{
    counters_t least = {.messages = INT64_MAX};
    for (int i = 0; i < TRIES; i++) {
        counters_t before = counters_of(w);
        action(w);
        counters_t used = counters_since(w, before);
        if (used.messages < least.messages)
            least = used;
    }
    return least;
}

static inline void on_counted_window(window_kind_t kind, MPI_Aint bytes, window_fn *body)
{
    MPI_Info info = info_with("oriel_counters", "true");
    on_window(kind, bytes, info, body);
    MPI_Info_free(&info);
}

#endif
