/* The agent: the thread that carries out duties while the application computes. It never calls MPI.
 */
#ifndef ORIEL_UCX_PROGRESS_AGENT_H
#define ORIEL_UCX_PROGRESS_AGENT_H

#include "progress/engine.h"

/* What the agent's loop needs of a thread. */
typedef struct oriel_bed {
    /* Blocks as the rest says or until woken, and returns a bit for each readable source. */
    unsigned (*rest)(const oriel_rest_t *rest);
    atomic_bool must_stop;
} oriel_bed_t;

/* Returns once it is woken and finds `must_stop`. */
void oriel_agent_run(oriel_bed_t *bed);

#endif
