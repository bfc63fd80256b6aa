/* This process's profile: its live windows, what freed ones left behind, and the end of the job. */
#ifndef ORIEL_PROFILE_PROFILE_H
#define ORIEL_PROFILE_PROFILE_H

#include "ledger.h"
#include "paths.h"
#include "targets.h"

struct oriel_dev_win {
    oriel_dev_win_t *inner;
    oriel_team_t *team;
    int rank; /* this process's, in the window */
    oriel_pending_t pending[ORIEL_LANE_COUNT];
    oriel_tally_t lanes[ORIEL_LANE_COUNT];
    oriel_dev_win_t *next, *previous;
    oriel_win_kind_t kind;
    const oriel_site_t *site;
    char name[ORIEL_NAME_BYTES + 1];
};

oriel_status_t oriel_profile_start(const oriel_host_t *host, const oriel_device_v1_t *inner);

/* The lanes for the calls that belong to no window. */
extern oriel_tally_t oriel_profile_unattached[ORIEL_LANE_COUNT];

/* A record for the window that this thread is about to make, or NULL. */
oriel_dev_win_t *oriel_profile_prepare(oriel_win_kind_t kind, int ranks);
void oriel_profile_discard(oriel_dev_win_t *win);

/* Counts a window that the device has just declined, and keeps the reason for the first. */
void oriel_profile_count_declined(void);

/* Collective: learns who the members of the new window are. */
void oriel_profile_open(oriel_dev_win_t *win, const oriel_comm_t *comm);
void oriel_profile_rename(oriel_dev_win_t *win, const char *name);

/* Enters the window's counts under its site and name, and frees the record. */
void oriel_profile_close(oriel_dev_win_t *win);

/* Collective: rank 0 prints the report. With no `job`, this process reports alone. */
void oriel_profile_finish(const oriel_comm_t *job);

#endif
