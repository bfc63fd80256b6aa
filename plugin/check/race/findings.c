#include "race/findings.h"

#include "base/gaps.h"

enum { QUEUE = 1024, PAIRS = 16384 };

static oriel_finding_t queue[QUEUE];
static unsigned added, taken;
static uint64_t pairs[PAIRS];
static unsigned pair_count;

static uint64_t key_of(const oriel_touch_t *touch)
{
    return oriel_mix(oriel_mix(touch->site + 1) + (uint64_t)touch->rank);
}

void oriel_findings_add(const oriel_finding_t *finding)
{
    uint64_t key =
        (key_of(&finding->touches[0]) + key_of(&finding->touches[1]) + 2 * finding->fault) | 1;
    size_t at = (key >> 32) % PAIRS;
    while (pairs[at] != 0 && pairs[at] != key)
        at = (at + 1) % PAIRS;
    if (pairs[at] == key)
        return;
    if (added - taken == QUEUE || pair_count == PAIRS / 2) {
        oriel_gap_note(ORIEL_GAP_TOO_MANY_FINDINGS);
        return;
    }
    pairs[at] = key;
    pair_count++;
    queue[added % QUEUE] = *finding;
    oriel_store_field(added, added + 1);
}

bool oriel_findings_take(oriel_finding_t *finding)
{
    if (added == taken)
        return false;
    *finding = queue[taken % QUEUE];
    oriel_store_field(taken, taken + 1);
    return true;
}

bool oriel_findings_are_queued(void)
{
    return oriel_load_field(added) != oriel_load_field(taken);
}
