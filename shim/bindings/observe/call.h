/* One call that the race checker observes, and the parts of the bindings that read it. */
#ifndef ORIEL_BINDINGS_OBSERVE_CALL_H
#define ORIEL_BINDINGS_OBSERVE_CALL_H

#include "host/abi.h"

#include <internal/observer.h>
#include <pthread.h>

typedef struct oriel_call {
    const oriel_call_form_t *form;
    routine_fn *routine;
    word_t *arguments;
} oriel_call_t;

/* NULL until the checker has started. */
extern ORIEL_HIDDEN const oriel_observer_t *oriel_observer;

/* Guards the counts and lists of this folder. Nothing calls MPI or the checker under it. */
extern ORIEL_HIDDEN pthread_mutex_t oriel_observer_lock;

/* The argument that `field` of the form places. */
#define ORIEL_ARGUMENT(call, type, field) ((type)(call)->arguments[(call)->form->field - 1])

static inline int oriel_call_make(const oriel_call_t *call)
{
    return (int)oriel_call_with(call->routine, call->arguments);
}

/* A bijection of each of the two, which every rank computes alike. */
static inline uint64_t oriel_key_join(uint64_t key, uint64_t more)
{
    key = (key ^ key >> 31) * UINT64_C(0x9e3779b97f4a7c15) + more;
    return (key ^ key >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* Zeroed. Ends the job if there is no memory. */
void *oriel_observer_allocate(size_t count, size_t size);

#endif
