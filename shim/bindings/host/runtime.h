/* What the whole process knows: which device is loaded, and how far MPI has got. */
#ifndef ORIEL_BINDINGS_RUNTIME_H
#define ORIEL_BINDINGS_RUNTIME_H

#include "abi.h"

/* The outermost device. Every entry is present once oriel_device_require has returned. */
extern ORIEL_HIDDEN oriel_device_v1_t oriel_device;

/* ORIEL_RULES, in the order of its choices. */
typedef enum oriel_rules {
    ORIEL_RULES_AUTO,
    ORIEL_RULES_STRICT,
    ORIEL_RULES_LENIENT
} oriel_rules_t;

typedef struct oriel_runtime {
    void *host;            /* the MPI library's handle from dlopen */
    uint64_t buffer_guard; /* see oriel_host_t */
    bool has_device;
    bool is_threaded; /* several threads may be in the bindings at once */
    bool is_ending;   /* inside MPI_Finalize, whose callbacks may still use windows */
    int sessions;
    oriel_rules_t rules;
} oriel_runtime_t;

extern ORIEL_HIDDEN oriel_runtime_t oriel_runtime;

/* Fills oriel_mpi from `host`, the MPI library's handle from dlopen. */
void oriel_runtime_find_routines(void *host);

/* The host's own routine `name`, or NULL. `cache` starts as NULL, and saves the next search. */
void *oriel_runtime_routine(const char *name, void **cache);

/* The first line of what MPI_Get_library_version gives. */
const char *oriel_runtime_version(void);

/* Whether MPI is initialised, by MPI_Init or in a session. */
bool oriel_runtime_has_mpi(void);

/* Whether MPI_COMM_WORLD and MPI_COMM_SELF may be used. */
bool oriel_runtime_has_world(void);

#endif
