#include "job/places.h"

#include "base/thread.h"
#include "job/shadow.h"

#include <stdio.h>

enum { PLACES = 2048, SLOTS = 2 * PLACES };

static struct {
    const oriel_site_t *site;
    const char *routine;
    uint64_t number;
} known[SLOTS];
static uint64_t place_count = 1;
static int64_t places_at;
static oriel_spinlock_t lock;

void oriel_places_start(void)
{
    places_at = oriel_shadow_claim(PLACES * sizeof(oriel_place_t), sizeof(oriel_place_t));
}

static int64_t offset_of(uint64_t number)
{
    return places_at + (int64_t)(number * sizeof(oriel_place_t));
}

static uint64_t number_of(const oriel_site_t *site)
{
    const char *routine = oriel_thread.routine;
    size_t at = oriel_mix((uintptr_t)site) % SLOTS;
    oriel_spin_lock(&lock);
    while (known[at].site != NULL && (known[at].site != site || known[at].routine != routine))
        at = (at + 1) % SLOTS;
    if (known[at].site == NULL && place_count < PLACES) {
        oriel_place_t *place = oriel_shadow_at(offset_of(place_count));
        snprintf(place->routine, sizeof place->routine, "%s", routine);
        place->site = *site;
        known[at].site = site;
        known[at].routine = routine;
        known[at].number = place_count++;
    }
    uint64_t number = known[at].number;
    oriel_spin_unlock(&lock);
    return number;
}

static oriel_touch_t touch_at(const oriel_site_t *site, oriel_role_t role, uint64_t window)
{
    return (oriel_touch_t){.site = number_of(site),
                           .window = window,
                           .rank = oriel_clocks.rank,
                           .role = role,
                           .type = ORIEL_TYPE_COUNT};
}

oriel_touch_t oriel_touch_by_call(oriel_role_t role, uint64_t window)
{
    return touch_at(oriel_site_of_return(oriel_thread.caller), role, window);
}

oriel_touch_t oriel_touch_by_caller(oriel_role_t role, uint64_t window)
{
    return touch_at(oriel_site_of_code((uintptr_t)oriel_thread.caller - 1), role, window);
}

void oriel_place_of_touch(const oriel_touch_t *touch, oriel_place_t *place)
{
    if (touch->role == ORIEL_ROLE_INSTRUCTION) {
        snprintf(place->routine, sizeof place->routine, "%s", touch->writes ? "store" : "load");
        place->site = *oriel_site_of_code(touch->site);
        return;
    }
    oriel_shadow_get(touch->rank, offset_of(touch->site), place, sizeof *place);
    oriel_shadow_flush();
}
