/* Neighbours' segments, mapped by rkey on first use. The cache is keyed by segment id: a new
 * segment often gets a freed one's address, and an old mapping would swallow stores. */
#ifndef ORIEL_UCX_FABRIC_MAPPING_H
#define ORIEL_UCX_FABRIC_MAPPING_H

#include "fabric/process.h"

struct oriel_mapping {
    _Atomic(oriel_segment_id_t) id; /* of the segment mapped, or 0 */
    int64_t shift;                  /* from its owner's addresses to ours */
    ucp_rkey_h rkey;
    oriel_segment_id_t refused; /* the last one that could not be mapped */
};

/* Under the progress lock: a process's home, or a place in its memory, or NULL if out of reach. */
oriel_home_t *oriel_mapping_home(oriel_process_t *process);
void *oriel_mapping_open(oriel_process_t *process, oriel_place_t place);
/* Under the progress lock: unmaps the segments that the process has destroyed. */
void oriel_mapping_sweep(oriel_process_t *process);

/* Like oriel_mapping_open, from outside the lock, which it takes only on first use. */
void *oriel_mapping_reach(oriel_process_t *process, oriel_place_t place);

/* The job warns once that the mapped route is refused. Ranks compare notes when they make a window:
 * whether this one has a cause to tell, and whether it knows that the job has been told. */
bool oriel_mapping_has_trouble(void);
bool oriel_mapping_has_warned(void);
/* `speaks` is for one rank with trouble. Everyone else only notes that the job has been told. */
void oriel_mapping_warn(bool speaks);
/* A leader, rank 0 of the first window that it shares, tells of its own trouble at once. */
void oriel_mapping_note_rank(int rank);

#endif
