#include "rankset.h"

#include <stdlib.h>

oriel_rankset_t oriel_rankset_make(int size)
{
    oriel_rankset_t set = {0, 0};
    while ((int64_t)size > (int64_t)ORIEL_RANKSET_FAN << set.shift)
        set.shift += ORIEL_RANKSET_BITS;
    return set;
}

uint64_t *oriel_rankset_grow(oriel_rankset_t *set, unsigned rank)
{
    uint64_t *word = &set->root;
    for (unsigned shift = set->shift; shift > 0; shift -= ORIEL_RANKSET_BITS) {
        uint64_t *node = (uint64_t *)(uintptr_t)*word;
        if (node == NULL) {
            node = calloc(ORIEL_RANKSET_FAN, sizeof *node);
            if (node == NULL)
                return NULL;
            ORIEL_STORE(*word, (uintptr_t)node);
        }
        word = &node[(rank >> shift) % ORIEL_RANKSET_FAN];
    }
    return word;
}

static void empty_tree(uint64_t *word, unsigned shift, bool frees_nodes)
{
    if (shift > 0 && *word != 0) {
        uint64_t *node = (uint64_t *)(uintptr_t)*word;
        for (int i = 0; i < ORIEL_RANKSET_FAN; i++)
            empty_tree(&node[i], shift - ORIEL_RANKSET_BITS, frees_nodes);
        if (!frees_nodes)
            return; /* a reader may be on its way down */
        free(node);
    }
    ORIEL_STORE(*word, 0);
}

void oriel_rankset_clear(oriel_rankset_t *set)
{
    empty_tree(&set->root, set->shift, false);
}

void oriel_rankset_destroy(oriel_rankset_t *set)
{
    empty_tree(&set->root, set->shift, true);
}
