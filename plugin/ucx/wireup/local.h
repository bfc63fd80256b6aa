/* Maps the memory of other ranks on this node, which decides how messages and data reach them. */
#ifndef ORIEL_UCX_WIREUP_LOCAL_H
#define ORIEL_UCX_WIREUP_LOCAL_H

#include "progress/wait.h"
#include "wireup/address_table.h"

/* Under the engine's lock. Maps a neighbour's first segment through /proc, unless that has been
 * tried. With a `wait` it may ask the neighbour for its descriptors instead, which drops the lock
 * and works only while both are in wire-up. */
void oriel_local_map(oriel_process_t *process, oriel_wait_t *wait);

/* Collective. Returns whether every two ranks of a node can map each other's mailbox. Neighbours
 * that could not be mapped later are mapped now. Sets whether this rank has any neighbour. */
bool oriel_local_connect(oriel_wait_t *wait, const oriel_comm_t *comm,
                         const oriel_address_table_t *table, bool *has_neighbours);

/* The job warns once that memory cannot be mapped. The first call records a lasting cause. The
 * second gives a word for a maximum over the ranks, from which the third picks the one to warn. */
void oriel_local_note_failure(const char *cause);
int64_t oriel_local_failure_word(int rank);
void oriel_local_warn_once(int64_t maximum, int rank);

#endif
