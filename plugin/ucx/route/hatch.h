/* Adds a burst of short puts and accumulates to a batch without the engine's lock, so that threads
 * with different windows or targets share nothing until a batch leaves. */
#ifndef ORIEL_UCX_ROUTE_HATCH_H
#define ORIEL_UCX_ROUTE_HATCH_H

#include "state/peer.h"

/* Under the engine's lock. Opening needs a batch, and no operation that is part way. */
void oriel_hatch_open(oriel_stream_t *stream);
void oriel_hatch_shut_slowly(oriel_stream_t *stream);

ORIEL_INLINE void oriel_hatch_shut(oriel_stream_t *stream)
{
    if (oriel_peek(&stream->hatch.is_open))
        oriel_hatch_shut_slowly(stream);
}

/* Without that lock: adds a flat put or accumulate if the hatch is open and the batch has room. */
bool oriel_hatch_try(oriel_stream_t *stream, oriel_action_t action, int issuer, int64_t offset,
                     const oriel_access_t *access);

#endif
