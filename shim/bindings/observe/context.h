/* What the race checker needs to know of a communicator. It is kept in an attribute. */
#ifndef ORIEL_BINDINGS_OBSERVE_CONTEXT_H
#define ORIEL_BINDINGS_OBSERVE_CONTEXT_H

#include "call.h"

#include <sys/queue.h>

/* Whether one thread alone has used something. */
typedef struct oriel_user {
    pthread_t thread;
    bool is_set, is_shared;
} oriel_user_t;

typedef struct oriel_context {
    uint64_t key;    /* the same on all its ranks, and for any communicator of the same ranks */
    uint64_t serial; /* unique in this process */
    uint64_t collectives;
    int references;
    int rank;
    int lowest; /* of its ranks in the job */
    bool is_inter, has_strangers;
    oriel_user_t sender, receiver;
    TAILQ_HEAD(, oriel_receive) receives; /* those that are pending, in the order of posting */
    int peer_count;
    int peers[]; /* their ranks in the job, or MPI_UNDEFINED for a process of another job */
} oriel_context_t;

/* `job` holds the processes that the checker follows. */
void oriel_contexts_start(MPI_Comm job);
int oriel_contexts_own_rank(void);

/* Gives a reference, or NULL for a null communicator. */
oriel_context_t *oriel_context_of(MPI_Comm comm);
void oriel_context_release(oriel_context_t *context);

/* The checker cannot follow order through another job. So whatever passes to one is taken to come
 * before whatever comes back later, by way of this cell. */
static inline oriel_cell_t oriel_strangers_cell(void)
{
    return (oriel_cell_t){.owner = 0, .table = ORIEL_CELLS_REUSED, .key = 1};
}

#endif
