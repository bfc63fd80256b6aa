/* A set of ranks that takes memory only where it has had members: a tree whose leaves are words of
 * 64 ranks, and up to 64 ranks one word in all. Writers must take turns; readers need no lock. */
#ifndef ORIEL_BINDINGS_RANKSET_H
#define ORIEL_BINDINGS_RANKSET_H

#include "host/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ORIEL_RANKSET_BITS = 6, ORIEL_RANKSET_FAN = 1 << ORIEL_RANKSET_BITS };

typedef struct oriel_rankset {
    uint64_t root; /* a leaf if `shift` is 0; otherwise the address of a node, or 0 */
    unsigned shift;
} oriel_rankset_t;

/* An empty set for ranks below `size`, which is a limit on every `rank` that follows. */
oriel_rankset_t oriel_rankset_make(int size);
void oriel_rankset_destroy(oriel_rankset_t *set);
void oriel_rankset_clear(oriel_rankset_t *set);
/* Makes the leaf of `rank`, or returns NULL if memory runs out. */
uint64_t *oriel_rankset_grow(oriel_rankset_t *set, unsigned rank);

ORIEL_INLINE uint64_t *oriel_rankset_leaf(oriel_rankset_t *set, unsigned rank)
{
    uint64_t *word = &set->root;
    for (unsigned shift = set->shift; ORIEL_UNLIKELY(shift > 0); shift -= ORIEL_RANKSET_BITS) {
        uint64_t *node = (uint64_t *)(uintptr_t)ORIEL_LOAD(*word);
        if (node == NULL)
            return NULL;
        word = &node[(rank >> shift) % ORIEL_RANKSET_FAN];
    }
    return word;
}

ORIEL_INLINE bool oriel_rankset_has(oriel_rankset_t *set, unsigned rank)
{
    const uint64_t *leaf = oriel_rankset_leaf(set, rank);
    return leaf != NULL && (ORIEL_LOAD(*leaf) >> rank % ORIEL_RANKSET_FAN & 1) != 0;
}

/* Returns false if memory runs out. */
ORIEL_INLINE bool oriel_rankset_add(oriel_rankset_t *set, unsigned rank)
{
    uint64_t *leaf = oriel_rankset_leaf(set, rank);
    if (ORIEL_UNLIKELY(leaf == NULL) && (leaf = oriel_rankset_grow(set, rank)) == NULL)
        return false;
    ORIEL_STORE(*leaf, *leaf | UINT64_C(1) << rank % ORIEL_RANKSET_FAN);
    return true;
}

/* Adds or removes `rank`, if that changes the set and takes no memory. Says whether it has. */
ORIEL_INLINE bool oriel_rankset_try_change(oriel_rankset_t *set, unsigned rank, bool is_member)
{
    uint64_t *leaf = oriel_rankset_leaf(set, rank), bit = UINT64_C(1) << rank % ORIEL_RANKSET_FAN;
    if (ORIEL_UNLIKELY(leaf == NULL) || ORIEL_UNLIKELY(((*leaf & bit) != 0) == is_member))
        return false;
    ORIEL_STORE(*leaf, *leaf ^ bit);
    return true;
}

ORIEL_INLINE void oriel_rankset_remove(oriel_rankset_t *set, unsigned rank)
{
    uint64_t *leaf = oriel_rankset_leaf(set, rank);
    if (leaf != NULL)
        ORIEL_STORE(*leaf, *leaf & ~(UINT64_C(1) << rank % ORIEL_RANKSET_FAN));
}

#ifdef __cplusplus
}
#endif

#endif
