/* How the race checker learns of the order that the host's routines give.
 *
 * liboriel-check.so exports those routines, but knows no mpi.h. So it hands each call to the
 * bindings, with a description of its arguments. They make the call, and tell the checker what it
 * ordered. Without --check none of this runs. */
#ifndef ORIEL_INTERNAL_OBSERVER_H
#define ORIEL_INTERNAL_OBSERVER_H

#include <internal/words.h>
#include <oriel/device.h>

typedef enum oriel_call_kind {
    ORIEL_OBSERVE_NOTHING,
    ORIEL_OBSERVE_INIT,
    ORIEL_OBSERVE_SESSION,    /* MPI_Session_init */
    ORIEL_OBSERVE_FROM_GROUP, /* MPI_Comm_create_from_group */
    ORIEL_OBSERVE_OPERATION,  /* a one-sided call that gives a request */
    ORIEL_OBSERVE_MESSAGE,
    ORIEL_OBSERVE_PROBE,
    ORIEL_OBSERVE_MATCHED, /* the receive of a message that a probe has taken */
    ORIEL_OBSERVE_COLLECTIVE,
    ORIEL_OBSERVE_START,      /* of persistent requests, or of a partition */
    ORIEL_OBSERVE_COMPLETION, /* MPI_Wait and its kin */
    ORIEL_OBSERVE_FREE,       /* of a request */
    ORIEL_OBSERVE_CANCEL
} oriel_call_kind_t;

/* Whose call of a collective must come before whose return. */
typedef enum oriel_call_flow {
    ORIEL_FLOW_ALL,
    ORIEL_FLOW_FROM_ROOT,
    ORIEL_FLOW_TO_ROOT
} oriel_call_flow_t;

typedef struct oriel_call_form {
    const char *name;
    oriel_call_kind_t kind;
    oriel_call_flow_t flow;
    /* Where each argument is, from 1; or 0 if there is none. A tag follows its rank, and a count
     * and a datatype follow their buffer. */
    uint8_t comm, root, to, from, sent, received, status, request, count, flag, index, indices;
    bool has_large_counts;
    bool shares_count;  /* both buffers have the count that follows the second */
    bool has_no_status; /* some hosts give it none */
    bool is_persistent, is_partitioned;
    bool is_synchronous; /* a send that ends only after its receive has begun */
    bool takes_message;  /* a matching probe */
    bool is_for_some;    /* a collective over a group within its communicator */
    bool may_wait;       /* a loop that waits for a flag may have it in, to drive MPI */
    bool passes_handle;  /* the request comes by value */
} oriel_call_form_t;

/* A place where one thread leaves its vector clock for another. Cells may share storage, which can
 * only add order. Those of one table share with each other alone. */
typedef enum oriel_cell_table {
    ORIEL_CELLS_ONCE, /* each is for one message or collective */
    ORIEL_CELLS_REUSED,
    ORIEL_CELLS_FLAGS, /* for accumulates and notifications */
    ORIEL_CELL_TABLES
} oriel_cell_table_t;

typedef struct oriel_cell {
    int owner; /* a rank of MPI_COMM_WORLD */
    oriel_cell_table_t table;
    uint64_t key;
} oriel_cell_t;

enum { ORIEL_CELLS_AT_ONCE = 16 };

typedef struct oriel_observer {
    /* Collective over the job, once the device is loaded. `job` describes a window of no size.
     * Gives ORIEL_DECLINED if the layer is not among the devices. */
    oriel_status_t (*start)(oriel_win_params_t *job);
    /* What this thread has done comes before what a thread does after it acquires such a cell. Both
     * are complete on return, and wait for no call of another rank's. */
    void (*release)(const oriel_cell_t *cells, int count);
    void (*acquire)(const oriel_cell_t *cells, int count);
    /* The host reads or writes these bytes for the program. */
    void (*touch)(const void *address, int64_t bytes, bool writes);
    /* Names the one-sided call that this thread has just made, or gives 0. `is_finished` tells that
     * its request may be one that all finished calls share. */
    uint64_t (*take_ticket)(bool *is_finished);
    /* The program has seen the request of that call complete. */
    void (*redeem)(uint64_t ticket);
} oriel_observer_t;

/* Calls `routine`, and returns its result. It may change `arguments`, of which there are 15. */
typedef word_t oriel_observe_fn(const oriel_observer_t *observer, const oriel_call_form_t *form,
                                routine_fn *routine, word_t *arguments);

static inline word_t oriel_call_with(routine_fn *routine, const word_t *w)
{
    word_t result = routine(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                            w[11], w[12], w[13], w[14]);
    FORBID_TAIL_CALL();
    return result;
}

/* In liboriel.so. Opens the bindings, or ends the process if there are none for this MPI. */
__attribute__((weak, visibility("default"))) oriel_observe_fn *oriel_observe_find(void);

#endif
