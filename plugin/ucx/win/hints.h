/* The hints in effect on a window. */
#ifndef ORIEL_UCX_WIN_HINTS_H
#define ORIEL_UCX_WIN_HINTS_H

#include <oriel/device.h>

/* All zeros is the standard's defaults. */
typedef struct oriel_win_hints {
    bool no_locks, same_size, same_disp_unit, noncontiguous, same_op, counters;
    uint8_t unordered;     /* the orderings given up: a bit each for rar, raw, war and waw */
    bool wants_other_kind; /* of memory than the host's own */
    bool is_host_only;
    char *asserted_kinds; /* as they were given, or NULL. Whoever has read hints frees it. */
    int64_t granularity, alignment;
} oriel_win_hints_t;

/* Ignores unknown keys, and warns of values that it cannot use. */
void oriel_hints_read(oriel_win_hints_t *hints, oriel_hints_t given);
void oriel_hints_emit(const oriel_win_hints_t *hints, oriel_emit_fn *emit, void *context);

/* Whether the program has said that its accumulates are of single words. */
static inline bool oriel_hints_ask_for_words(const oriel_win_hints_t *hints)
{
    return hints->granularity > 0 && hints->granularity <= 8;
}

void oriel_emit_number(oriel_emit_fn *emit, void *context, const char *key, int64_t value);

#endif
