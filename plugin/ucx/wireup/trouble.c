#include "wireup/trouble.h"

#include "memory/segment.h"
#include "wireup/collective.h"

#define HAS_WARNED INT64_MAX

static _Atomic(const char *) refusal;
static atomic_bool has_warned;

void oriel_trouble_add(const char *cause)
{
    if (atomic_exchange(&refusal, cause) != cause)
        oriel_log(ORIEL_LOG_INFO, "cannot map a neighbour's memory: %s", cause);
}

static const char *own_cause(void)
{
    return oriel_segment_trouble() != NULL ? oriel_segment_trouble() : oriel_peek(&refusal);
}

int64_t oriel_trouble_note(int rank)
{
    return oriel_peek(&has_warned) ? HAS_WARNED : oriel_vote(own_cause() != NULL, rank, 0);
}

void oriel_trouble_compare(int64_t highest, int rank)
{
    if (highest != 0 && !atomic_exchange(&has_warned, true) &&
        highest == oriel_vote(true, rank, 0) && oriel_config.force == ORIEL_FORCE_NOTHING)
        oriel_log(ORIEL_LOG_WARN, "the mapped route is refused, so neighbours use messages: %s",
                  own_cause());
}
