/* The target's decoder. It trusts nothing: no input reaches a byte outside the window. */
#ifndef ORIEL_UCX_ROUTE_RECORDS_H
#define ORIEL_UCX_ROUTE_RECORDS_H

#include "base/table.h"
#include "data/apply.h"
#include "route/wire.h"
#include "state/regions.h"

/* A registration of private memory for the rkey route. */
typedef struct oriel_registration {
    ucp_mem_h handle;
    oriel_key_t key;
} oriel_registration_t;

/* What one rank exposes in a window. */
typedef struct oriel_exposure {
    oriel_memory_t memory;
    int64_t size;
    oriel_regions_t *regions;    /* of a dynamic window, or NULL */
    oriel_table_t registrations; /* by the address of the window or region */
} oriel_exposure_t;

/* Room for chunks: `next` advances towards `end`, and ORIEL_REFUSAL_BYTES more lie beyond it. */
typedef struct oriel_reply {
    char *next, *end;
    bool has_refusal;
} oriel_reply_t;

/* Applies a batch's records. `*refusing` carries over from one batch of an origin to its next.
 * Returns false, having applied those before it, at a record that no origin would send. */
bool oriel_records_apply(const oriel_exposure_t *exposure, const char *records, size_t length,
                         bool *refusing, oriel_reply_t *reply);

#endif
