#include "transfer.h"

/* All ranks number the collectives of a communicator alike. Those whose call comes first release
 * into one cell before they enter, and those whose return comes later acquire it. */
static void read_collective(const oriel_call_t *call, oriel_transfer_t *transfer)
{
    oriel_context_t *context = transfer->context;
    oriel_call_flow_t flow = context->is_inter ? ORIEL_FLOW_ALL : call->form->flow;
    bool is_root = flow != ORIEL_FLOW_ALL && ORIEL_ARGUMENT(call, int, root) == context->rank;
    /* A call that only some of the ranks make cannot have a number. */
    oriel_cell_t cell = {context->lowest, ORIEL_CELLS_REUSED, ~context->key};
    if (context->has_strangers)
        cell = oriel_strangers_cell();
    else if (!call->form->is_for_some)
        cell =
            (oriel_cell_t){context->lowest, ORIEL_CELLS_ONCE,
                           oriel_key_join(~context->key, __atomic_add_fetch(&context->collectives,
                                                                            1, __ATOMIC_RELAXED))};
    transfer->collective.cell = cell;
    transfer->collective.releases = flow != ORIEL_FLOW_FROM_ROOT || is_root;
    transfer->collective.acquires = flow != ORIEL_FLOW_TO_ROOT || is_root;
    /* A buffer means nothing on a rank that does not use it. A broadcast's root only sends. */
    const oriel_call_form_t *form = call->form;
    if (transfer->collective.releases && !context->is_inter)
        transfer->collective.sent = oriel_buffer_read(call, form->sent);
    if (transfer->collective.acquires && !context->is_inter &&
        !(is_root && form->received == form->sent) &&
        (form->sent == 0 || call->arguments[form->sent - 1] != (word_t)MPI_IN_PLACE ||
         form->shares_count))
        transfer->collective.received = oriel_buffer_read(call, form->received);
}

bool oriel_transfer_read(const oriel_call_t *call, oriel_transfer_t *transfer)
{
    *transfer = (oriel_transfer_t){
        .form = call->form, .context = oriel_context_of(ORIEL_ARGUMENT(call, MPI_Comm, comm))};
    if (transfer->context == NULL)
        return false;
    oriel_send_read(call, transfer->context, &transfer->send);
    oriel_receive_read(call, transfer->context, &transfer->receive);
    if (call->form->kind == ORIEL_OBSERVE_COLLECTIVE)
        read_collective(call, transfer);
    return true;
}

void oriel_transfer_begin(oriel_transfer_t *transfer)
{
    oriel_cell_t *cell = &transfer->collective.cell;
    transfer->is_active = true;
    if (transfer->form->is_persistent && cell->table == ORIEL_CELLS_ONCE)
        cell->key = oriel_key_join(cell->key, 1);
    oriel_observer->touch(transfer->collective.sent.address, transfer->collective.sent.bytes,
                          false);
    if (transfer->collective.releases)
        oriel_observer->release(cell, 1);
    oriel_send_begin(transfer->context, &transfer->send);
    oriel_receive_begin(transfer->context, &transfer->receive);
}

void oriel_transfer_end(oriel_transfer_t *transfer, const MPI_Status *status)
{
    int is_cancelled = 0;
    if (!transfer->is_active)
        return;
    transfer->is_active = false;
    if (transfer->context == NULL) {
        oriel_observer->redeem(transfer->ticket);
        return;
    }
    if (transfer->receive.is_pending && transfer->form->request != 0 &&
        !transfer->form->has_no_status)
        PMPI_Test_cancelled(status, &is_cancelled);
    if (is_cancelled) {
        oriel_receive_abandon(transfer->context, &transfer->receive, false);
        return;
    }
    if (transfer->collective.acquires)
        oriel_observer->acquire(&transfer->collective.cell, 1);
    oriel_observer->touch(transfer->collective.received.address,
                          transfer->collective.received.bytes, true);
    oriel_send_end(transfer->context, &transfer->send);
    oriel_receive_end(transfer->context, &transfer->receive, status);
}

void oriel_transfer_drop(oriel_transfer_t *transfer)
{
    oriel_receive_abandon(transfer->context, &transfer->receive, true);
    oriel_context_release(transfer->context);
}
