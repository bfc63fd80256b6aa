/* The request of MPI_Rget or its kin. Its holder frees it once it is complete. */
#ifndef ORIEL_UCX_WIN_REQUEST_H
#define ORIEL_UCX_WIN_REQUEST_H

#include "base/config.h"
#include "base/list.h"

#include <stdlib.h>

struct oriel_dev_request {
    atomic_bool is_complete;
    int rank;
    uint64_t sequence; /* with which it completes */
    ucs_list_link_t link;
    void (*callback)(void *); /* or NULL */
    void *context;
};

static inline oriel_dev_request_t *oriel_request_new(int rank)
{
    oriel_dev_request_t *request = (oriel_dev_request_t *)oriel_must(malloc(sizeof *request));
    oriel_store_relaxed(&request->is_complete, false);
    request->rank = rank;
    request->callback = NULL;
    request->context = NULL;
    return request;
}

/* Under the engine's lock. Another thread may free the request as soon as it is complete. */
static inline void oriel_request_complete(oriel_dev_request_t *request)
{
    void (*callback)(void *) = request->callback;
    void *context = request->context;
    oriel_store_release(&request->is_complete, true);
    if (callback != NULL)
        callback(context);
}

#endif
