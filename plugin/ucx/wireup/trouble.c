#include "wireup/trouble.h"

#include "memory/segment.h"

enum { HAS_CAUSE = 1, HAS_WARNED = 2 };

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

uint8_t oriel_trouble_note(void)
{
    return (own_cause() != NULL ? HAS_CAUSE : 0) | (oriel_peek(&has_warned) ? HAS_WARNED : 0);
}

void oriel_trouble_compare(const uint8_t *notes, size_t stride, int size, int rank)
{
    int speaker = -1;
    uint8_t all = 0;
    for (int other = size - 1; other >= 0; other--) {
        all |= notes[(size_t)other * stride];
        speaker = (notes[(size_t)other * stride] & HAS_CAUSE) != 0 ? other : speaker;
    }
    if (all != 0 && !atomic_exchange(&has_warned, true) && all == HAS_CAUSE && speaker == rank &&
        oriel_config.force == ORIEL_FORCE_NOTHING)
        oriel_log(ORIEL_LOG_WARN, "the mapped route is refused, so neighbours use messages: %s",
                  own_cause());
}
