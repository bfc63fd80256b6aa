/* The host's collectives. This thread goes on serving requests while it waits for one. */
#ifndef ORIEL_UCX_WIREUP_COLLECTIVE_H
#define ORIEL_UCX_WIREUP_COLLECTIVE_H

#include "progress/wait.h"
#include "transport/plan.h"

#include <oriel/device.h>

/* Gives the `bytes` of every rank, in rank order, for the caller to free. */
void *oriel_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine, size_t bytes);

/* Each replaces every int64_t in `bytes` of them with its maximum: over all ranks, or over those
 * below the caller, which leaves rank 0's undefined. */
void oriel_allreduce_max(oriel_wait_t *wait, const oriel_comm_t *comm, void *words, size_t bytes);
void oriel_exscan_max(oriel_wait_t *wait, const oriel_comm_t *comm, void *words, size_t bytes);

/* Whether `mine` is true on any rank. Also a barrier. */
bool oriel_allreduce_or(oriel_wait_t *wait, const oriel_comm_t *comm, bool mine);

/* Gives ORIEL_OK if no rank has a reason. Otherwise every rank describes the lowest such rank's,
 * and gives ORIEL_DECLINED, or ORIEL_ERR_NO_MEM if that is the reason. */
oriel_status_t oriel_agree_on_reason(oriel_wait_t *wait, const oriel_comm_t *comm,
                                     const oriel_reason_t *mine);

/* The maximum of these two words gives both the highest and the lowest of a value. */
typedef struct oriel_minmax {
    int64_t max, inverted_min;
} oriel_minmax_t;

static inline oriel_minmax_t oriel_minmax_of(int64_t value)
{
    return (oriel_minmax_t){value, ~value};
}

static inline bool oriel_minmax_is_equal(oriel_minmax_t value)
{
    return value.max == ~value.inverted_min;
}

/* Like MPI_MINLOC: the maximum of these words names the lowest rank for which `condition` holds,
 * and has that rank's `detail` in its lowest byte. It is 0 if there is no such rank. */
static inline int64_t oriel_minloc_of(bool condition, int rank, uint8_t detail)
{
    return condition ? (int64_t)(INT32_MAX - rank) << 8 | detail : 0;
}

/* That rank, or -1. */
static inline int oriel_minloc_rank(int64_t word)
{
    return word == 0 ? -1 : INT32_MAX - (int)(word >> 8);
}

#endif
