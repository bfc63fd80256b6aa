/* A call that gives order, from its start until the program sees it complete. That is at its
 * return, or else when its request completes. */
#ifndef ORIEL_BINDINGS_OBSERVE_TRANSFER_H
#define ORIEL_BINDINGS_OBSERVE_TRANSFER_H

#include "message.h"

typedef struct oriel_transfer {
    LIST_ENTRY(oriel_transfer) link; /* among those that have a request */
    MPI_Request request;
    const oriel_call_form_t *form;
    oriel_context_t *context; /* NULL for a one-sided call */
    bool is_active;
    uint64_t ticket;
    oriel_send_t send;
    oriel_receive_t receive;
    struct {
        oriel_cell_t cell;
        bool releases, acquires;
        oriel_plain_buffer_t sent, received;
    } collective;
} oriel_transfer_t;

/* False if the call has no communicator. Otherwise oriel_transfer_drop must follow. */
bool oriel_transfer_read(const oriel_call_t *call, oriel_transfer_t *transfer);
void oriel_transfer_begin(oriel_transfer_t *transfer);
void oriel_transfer_end(oriel_transfer_t *transfer, const MPI_Status *status);
void oriel_transfer_drop(oriel_transfer_t *transfer);

#endif
