/* The ranks of a group that share this node. They keep one list between them: each appends itself
 * to a file in /dev/shm, which has a name only until all have. */
#ifndef ORIEL_UCX_WIREUP_ROSTER_H
#define ORIEL_UCX_WIREUP_ROSTER_H

#include "fabric/process.h"

typedef struct oriel_roster_entry {
    int64_t rank;
    oriel_contact_t contact;
} oriel_roster_entry_t;

/* All zeros is empty. It never changes once it is read, so it needs no lock. */
typedef struct oriel_roster {
    const oriel_roster_entry_t *entries; /* in no order */
    int count;
} oriel_roster_t;

/* Appends this process, and gives a descriptor or -1. */
int oriel_roster_sign(uint64_t group, int rank);
/* Once every rank has tried to sign. Closes `fd`, which may be -1, and removes the name. */
bool oriel_roster_read(uint64_t group, int fd, oriel_roster_t *roster);
void oriel_roster_close(oriel_roster_t *roster);

/* The entry of `rank`, or NULL. */
const oriel_roster_entry_t *oriel_roster_find(const oriel_roster_t *roster, int rank);

#endif
