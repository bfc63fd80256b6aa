/* What one rank exposes in a window. */
#ifndef ORIEL_UCX_STATE_EXPOSURE_H
#define ORIEL_UCX_STATE_EXPOSURE_H

#include "base/table.h"
#include "data/apply.h"
#include "state/board.h"
#include "state/regions.h"

typedef struct oriel_exposure {
    oriel_memory_t memory;
    int64_t size;
    oriel_regions_t *regions; /* of a dynamic window, or NULL */
    atomic_bool is_served;    /* a request has arrived, so a detach must look out for more */
    oriel_table_t grants;     /* by the start of the window or region; under the engine's lock */
    oriel_board_t board;      /* neighbours read the copy in the control block */
} oriel_exposure_t;

/* Under the engine's lock, before a request is checked. */
ORIEL_INLINE void oriel_exposure_begin_serving(oriel_exposure_t *exposure)
{
    if (ORIEL_UNLIKELY(!oriel_peek(&exposure->is_served))) {
        oriel_poke(&exposure->is_served, true);
        oriel_fence();
    }
}

ORIEL_INLINE bool oriel_exposure_holds(const oriel_exposure_t *exposure, const oriel_piece_t *piece)
{
    int64_t low, high;
    if (exposure->regions != NULL)
        return oriel_regions_cover(exposure->regions, NULL, piece) == ORIEL_LOOKUP_FOUND;
    return oriel_piece_span(piece, &low, &high) && low >= 0 && high <= exposure->size;
}

#endif
