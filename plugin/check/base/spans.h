/* A set of ranges that may overlap: a treap in which each node knows how far its subtree reaches.
 * The nodes are the caller's, so nothing here allocates. Not thread-safe. */
#ifndef ORIEL_CHECK_BASE_SPANS_H
#define ORIEL_CHECK_BASE_SPANS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct oriel_span {
    struct oriel_span *children[2];
    int64_t low, high; /* these three stay as they are while it is in a set */
    uint64_t tag;
    int64_t reach;
} oriel_span_t;

typedef struct oriel_spans {
    oriel_span_t *root;
} oriel_spans_t;

/* Returns whether to go on. It must not change the set. */
typedef bool oriel_span_fn(oriel_span_t *span, void *context);

void oriel_spans_insert(oriel_spans_t *set, oriel_span_t *span);
void oriel_spans_remove(oriel_spans_t *set, oriel_span_t *span);

/* Visits those that overlap [low, high), lowest first. Returns false if a visit has stopped it. */
bool oriel_spans_visit(const oriel_spans_t *set, int64_t low, int64_t high, oriel_span_fn *visit,
                       void *context);

/* The same for those with this `low` and `tag`. */
bool oriel_spans_visit_equal(const oriel_spans_t *set, int64_t low, uint64_t tag,
                             oriel_span_fn *visit, void *context);

/* The lowest that overlaps [low, high), or NULL. */
oriel_span_t *oriel_spans_find(const oriel_spans_t *set, int64_t low, int64_t high);

#endif
