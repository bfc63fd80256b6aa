/* A finding, with all that a reader needs. Plain data, which travels to rank 0. */
#ifndef ORIEL_CHECK_REPORT_RECORD_H
#define ORIEL_CHECK_REPORT_RECORD_H

#include "job/places.h"
#include "race/findings.h"
#include "race/memory.h"

#include <stdio.h>

typedef struct oriel_record {
    oriel_finding_t finding; /* its bytes count from the window's base, if `has_offsets` */
    oriel_place_t places[2];
    int owner; /* the rank whose memory it is */
    bool is_in_window, has_offsets;
    struct {
        uint64_t id;
        char name[ORIEL_WINDOW_NAME_BYTES + 1];
        oriel_place_t made_at;
    } window;
} oriel_record_t;

typedef struct oriel_totals {
    uint64_t races, assertions, gaps;
    uint64_t records; /* more than were kept, if there was no room */
} oriel_totals_t;

static inline bool oriel_fault_is_race(oriel_fault_t fault)
{
    return fault <= ORIEL_FAULT_CHANGED_BUFFER;
}

/* How many of its touches and places have a meaning. */
static inline int oriel_record_sides(const oriel_record_t *record)
{
    oriel_fault_t fault = record->finding.fault;
    return fault == ORIEL_FAULT_NEVER_FREED ? 0 : fault == ORIEL_FAULT_CHANGED_BUFFER ? 1 : 2;
}

/* The name of the assertion that is false, or NULL. */
const char *oriel_record_assertion(const oriel_record_t *record);

/* What would put it right, as the end of a sentence. */
const char *oriel_record_remedy(const oriel_record_t *record);

/* text.c */
void oriel_record_write_text(const oriel_record_t *record, FILE *out);
void oriel_summary_write_text(const oriel_totals_t *totals, int unfreed, FILE *out);

/* json.c */
void oriel_summary_write_json(const oriel_totals_t *totals, const oriel_record_t *records,
                              int count, FILE *out);

#endif
