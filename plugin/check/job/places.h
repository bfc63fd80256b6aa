/* The places from which each rank calls MPI, in tables that the other ranks can read. */
#ifndef ORIEL_CHECK_JOB_PLACES_H
#define ORIEL_CHECK_JOB_PLACES_H

#include "common/site.h"
#include "race/touch.h"

typedef struct oriel_place {
    char routine[40];
    oriel_site_t site;
} oriel_place_t;

/* Before the shadow window opens. */
void oriel_places_start(void);

/* A touch of no bytes by the call that this thread is in. Past the table's end, its place is empty.
 */
oriel_touch_t oriel_touch_by_call(oriel_role_t role, uint64_t window);

/* The same, but its place may be in a library that called MPI for the program. That spares a walk
 * up the stack, for a call that a report will hardly ever name. */
oriel_touch_t oriel_touch_by_caller(oriel_role_t role, uint64_t window);

/* A touch by an instruction must be this rank's. */
void oriel_place_of_touch(const oriel_touch_t *touch, oriel_place_t *place);

#endif
