/* Maps a neighbour's first segment, which settles for good how messages and memory reach it. */
#ifndef ORIEL_UCX_WIREUP_NEIGHBOUR_H
#define ORIEL_UCX_WIREUP_NEIGHBOUR_H

#include "base/poller.h"
#include "fabric/process.h"

/* Each gives the record of a process, with its memory mapped if it can be. The first may wait for a
 * handover, so the other process must be in wire-up too. The second runs under the engine's lock,
 * and tries only /proc. */
oriel_process_t *oriel_neighbour_meet(oriel_wait_t *wait, const oriel_contact_t *contact);
oriel_process_t *oriel_neighbour_meet_locked(const oriel_contact_t *contact);

/* Whether the second would find a mailbox, and every neighbour so far has had one. Maps nothing. */
bool oriel_neighbour_is_open(const oriel_contact_t *contact);

#endif
