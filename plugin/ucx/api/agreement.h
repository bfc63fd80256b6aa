/* How the ranks of a new window agree on it, in one reduction of fixed size. */
#ifndef ORIEL_UCX_API_AGREEMENT_H
#define ORIEL_UCX_API_AGREEMENT_H

#include "win/window.h"
#include "wireup/wireup.h"

/* What a rank lacks of the things that atomics by the card need. The last counts for more. */
enum { ORIEL_LACKS_NOTHING, ORIEL_LACKS_HINT, ORIEL_LACKS_PROGRESS_THREAD };

/* The ranks take the maximum of each word. */
typedef struct oriel_creation_info {
    int64_t first_failure; /* see oriel_minloc_of */
    int64_t id, mapping_failure, has_gpu_memory;
    int64_t alignment, wants_contiguous;
    int64_t lacks_slot, lack;
    oriel_minmax_t flavor; /* in the upper half, with the rank in the lower */
    oriel_minmax_t size, unit;
    oriel_group_query_t group;
} oriel_creation_info_t;

/* Collective. `status` is how this rank's preparation went. Succeeds or fails on all ranks, and
 * gives the window its id and group. */
oriel_status_t oriel_agree(oriel_wait_t *wait, const oriel_win_params_t *params,
                           oriel_dev_win_t *win, oriel_status_t status);

#endif
