#include "route/held.h"

#include "route/stream.h"
#include "route/transfer.h"
#include "route/unsent.h"

void oriel_held_add(oriel_key_t *key, oriel_action_t action, int issuer, int64_t offset,
                    char *buffer, int64_t bytes)
{
    oriel_peer_t *peer = key->peer;
    bool is_put = action == ORIEL_ACTION_PUT;
    oriel_transfer_t *transfer = oriel_transfer_new(key, action, is_put ? bytes : 0);
    transfer->issuer = issuer;
    transfer->offset = offset;
    transfer->bytes = bytes;
    transfer->buffer = is_put ? memcpy(transfer->copy, buffer, (size_t)bytes) : buffer;
    ucs_list_add_tail(&peer->rdma.held, &transfer->link);
    peer->rdma.held_count++;
    oriel_unsent_update(peer);
    oriel_release_field(peer->win->views.has_local_work, true);
}

void oriel_held_release(oriel_peer_t *peer, bool by_rkey)
{
    if (peer->rdma.held_count == 0)
        return;
    for (; peer->rdma.held_count > 0; peer->rdma.held_count--) {
        oriel_transfer_t *held = ucs_list_extract_head(&peer->rdma.held, oriel_transfer_t, link);
        if (by_rkey && oriel_transfer_start(held)) {
            oriel_transfer_add_run(NULL, held, held->offset, held->buffer, held->bytes);
            oriel_transfer_seal(held, NULL);
        } else {
            oriel_stream_add_run(peer, held->action, held->issuer, held->offset, held->buffer,
                                 held->bytes);
            oriel_transfer_free(held);
        }
    }
    oriel_unsent_update(peer);
}
