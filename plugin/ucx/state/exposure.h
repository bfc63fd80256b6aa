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
    atomic_bool is_served;    /* a batch has arrived, so a detach must look out for more */
    oriel_table_t grants;     /* by the start of the window or region; under the engine's lock */
    oriel_board_t board;      /* neighbours read the copy in the control block */
} oriel_exposure_t;

#endif
