/* The transfers that have a request, and the calls that take requests. */
#ifndef ORIEL_BINDINGS_OBSERVE_REQUESTS_H
#define ORIEL_BINDINGS_OBSERVE_REQUESTS_H

#include "transfer.h"

/* Takes `transfer`, which came from malloc. */
void oriel_requests_keep(oriel_transfer_t *transfer, MPI_Request request);

/* Each makes the call, and returns its result. */
int oriel_observe_operation(const oriel_call_t *call);
int oriel_observe_start(const oriel_call_t *call);
int oriel_observe_completion(const oriel_call_t *call);
int oriel_observe_free(const oriel_call_t *call);
int oriel_observe_cancel(const oriel_call_t *call);

#endif
