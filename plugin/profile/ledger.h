/* Tallies by window. Windows of one site, name and kind share a row, so a program that makes
 * windows for ever needs no more memory for it. Not thread-safe. */
#ifndef ORIEL_PROFILE_LEDGER_H
#define ORIEL_PROFILE_LEDGER_H

#include "common/site.h"
#include "tally.h"

enum {
    ORIEL_NAME_BYTES = 128, /* MPI_MAX_OBJECT_NAME on the hosts that allow most */
    ORIEL_LEDGER_ROWS = 256,
    ORIEL_KEY_OTHERS = 0
};

typedef enum oriel_win_kind {
    ORIEL_KIND_MIXED, /* the row for the windows that did not fit */
    ORIEL_KIND_CREATED,
    ORIEL_KIND_ALLOCATED,
    ORIEL_KIND_SHARED,
    ORIEL_KIND_DYNAMIC,
    ORIEL_KIND_COUNT
} oriel_win_kind_t;

typedef struct oriel_row {
    uint64_t key;
    char name[ORIEL_NAME_BYTES + 1];
    oriel_win_kind_t kind;
    oriel_site_t site;
    uint64_t windows; /* how many this process made; in a report, the most that any rank made */
    oriel_tally_t tally;
} oriel_row_t;

/* All zeros is an empty ledger. Its pages are touched only as rows come into use. */
typedef struct oriel_ledger {
    size_t count;
    oriel_row_t rows[ORIEL_LEDGER_ROWS + 1];
} oriel_ledger_t;

/* The row with this key, made if need be; past ORIEL_LEDGER_ROWS, the row for all others. */
oriel_row_t *oriel_ledger_row(oriel_ledger_t *ledger, uint64_t key);

/* Adds one window to the row of its site, name and kind, and returns that row. */
oriel_row_t *oriel_ledger_enter(oriel_ledger_t *ledger, const oriel_site_t *site, const char *name,
                                oriel_win_kind_t kind);

const char *oriel_kind_name(oriel_win_kind_t kind);

#endif
