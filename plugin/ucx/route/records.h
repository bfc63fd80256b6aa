/* The target's decoder. It trusts nothing: no input reaches a byte outside the window. */
#ifndef ORIEL_UCX_ROUTE_RECORDS_H
#define ORIEL_UCX_ROUTE_RECORDS_H

#include "data/wire.h"
#include "state/exposure.h"

/* Room for chunks: `next` advances towards `end`, and ORIEL_REFUSAL_BYTES more lie beyond it. */
typedef struct oriel_reply {
    char *next, *end;
    char *refusal; /* where it was written, or NULL */
} oriel_reply_t;

/* Applies a batch's records. `*refusing`, a bit for each issuer, carries over from one batch of an
 * origin to its next. Returns false, having applied those before it, at a record that no origin
 * would send. */
bool oriel_records_apply(oriel_exposure_t *exposure, oriel_process_t *origin, const char *records,
                         size_t length, uint64_t *refusing, oriel_reply_t *reply);

#endif
