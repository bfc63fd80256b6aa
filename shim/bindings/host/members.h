/* The processes of a communicator: their group, which all its windows share, the check that they
 * all run the same Oriel, and the collectives that a device gets. */
#ifndef ORIEL_BINDINGS_MEMBERS_H
#define ORIEL_BINDINGS_MEMBERS_H

#include "abi.h"

typedef struct oriel_members {
    MPI_Group group;
    int rank, size;
    int job; /* as in oriel_win_params_t */
    int references;
} oriel_members_t;

/* Gives a reference to the members of an intracommunicator. The first call for each one is
 * collective, and stops the job if the ranks' devices differ. */
oriel_members_t *oriel_members_of(const char *call, MPI_Comm comm);
void oriel_members_release(oriel_members_t *members);

/* Drops the host's keyval, before the host shuts down. */
void oriel_members_forget_key(void);

typedef struct oriel_gather {
    MPI_Comm comm;
    MPI_Request request;
    int rank, size;
} oriel_gather_t;

/* The result is valid as long as `gather` is. */
oriel_comm_t oriel_gather_start(oriel_gather_t *gather, MPI_Comm comm,
                                const oriel_members_t *members);

/* The `maximize` of oriel_host_t. */
bool oriel_gather_maximize(const oriel_comm_t *comm, oriel_scope_t scope, int64_t *words,
                           size_t count);

#endif
