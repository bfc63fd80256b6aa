/* The origin's decoder: where fetched bytes belong, oldest first. Replies come in order, so they
 * carry no addresses, and no reply can direct a byte elsewhere. */
#ifndef ORIEL_UCX_DATA_LANDING_H
#define ORIEL_UCX_DATA_LANDING_H

#include "data/apply.h"
#include "data/wire.h"

typedef struct oriel_site {
    oriel_piece_t piece;
    oriel_kernel_fn *copy;
} oriel_site_t;

/* All zeros is empty. The caller frees `sites`. */
typedef struct oriel_landing {
    oriel_site_t *sites;
    uint32_t capacity, first, end;
} oriel_landing_t;

/* The sites of one record must add up to its chunk. */
void oriel_landing_expect(oriel_landing_t *landing, oriel_site_t site);

/* Delivers a reply's chunks, and adds any refusal in them to `*refusal`. Returns false
 * if they do not match what was expected. */
bool oriel_landing_deliver(oriel_landing_t *landing, const char *chunks, size_t length,
                           oriel_refusal_t *refusal);

#endif
