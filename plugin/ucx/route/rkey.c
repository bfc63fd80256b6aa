#include "route/rkey.h"

#include "route/completion.h"
#include "route/held.h"
#include "route/transfer.h"

static bool opens(const oriel_key_t *key, const oriel_aim_t *aim)
{
    return key != NULL && key->handle != NULL && aim->high <= key->end;
}

static bool start(oriel_wait_t *wait, oriel_key_t *key, oriel_action_t action,
                  oriel_access_t *access, int64_t offset)
{
    oriel_transfer_t *transfer = oriel_transfer_new(key, action, 0);
    if (!oriel_transfer_start(transfer)) {
        oriel_transfer_free(transfer);
        return false;
    }
    const oriel_buffer_t *buffer = action == ORIEL_ACTION_PUT ? &access->origin : &access->result;
    oriel_cursor_t cursors[2];
    oriel_piece_t pieces[2];
    oriel_cursor_open(&cursors[0], &access->target, offset, access->bytes);
    oriel_cursor_open(&cursors[1], buffer, oriel_address(buffer->address), access->bytes);
    for (int64_t left = access->bytes, taken;
         left > 0 && (taken = oriel_cursor_take(cursors, 2, left, pieces)) > 0; left -= taken)
        for (int64_t row = 0; row < pieces[0].rows; row++)
            oriel_transfer_add_run(wait, transfer, pieces[0].start + row * pieces[0].stride,
                                   oriel_pointer(pieces[1].start + row * pieces[1].stride),
                                   pieces[0].length);
    oriel_transfer_seal(transfer, access->request);
    return true;
}

/* It is worth a round trip for the key. Queries that were out may crowd out its own. */
static bool submit_long(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                        oriel_access_t *access, const oriel_aim_t *aim)
{
    oriel_transfers_throttle(wait, peer);
    oriel_key_t *key = oriel_key_find(peer, aim->low);
    if (key == NULL && peer->rdma.query_count > 0) {
        oriel_complete_quietly(wait, peer, ORIEL_GOAL_REMOTE);
        key = oriel_key_find(peer, aim->low);
    }
    if (key == NULL)
        oriel_key_ask(peer, aim->low);
    if (key == NULL && peer->rdma.query_count > 0) {
        oriel_complete_quietly(wait, peer, ORIEL_GOAL_REMOTE);
        key = oriel_key_find(peer, aim->low);
    }
    return opens(key, aim) && start(wait, key, action, access, aim->offset);
}

/* While the stream is owed something, the next flush needs the target anyway. */
static bool submit_short(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action, int issuer,
                         oriel_access_t *access, const oriel_aim_t *aim)
{
    if (oriel_stream_is_owed(&peer->stream) || peer->stream.busy != 0 ||
        peer->rdma.held_count == ORIEL_HELD_MAX)
        return false;
    oriel_key_t *key = oriel_key_find(peer, aim->low);
    if (!opens(key, aim))
        return false;
    if (access->bytes > ORIEL_HELD_BYTES_MAX || (action == ORIEL_ACTION_GET && access->request))
        return start(wait, key, action, access, aim->offset);
    oriel_held_add(key, action, issuer, aim->offset,
                   action == ORIEL_ACTION_PUT ? access->origin.address : access->result.address,
                   access->bytes);
    return true;
}

bool oriel_rkey_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action, int issuer,
                       oriel_access_t *access, const oriel_aim_t *aim)
{
    bool is_forced = oriel_config.force == ORIEL_FORCE_RKEY;
    peer->stream.unflushed |= (uint64_t)(peer->win->flavor == ORIEL_DYNAMIC) << issuer;
    if (action <= ORIEL_ACTION_GET && (is_forced || oriel_access_is_flat(action, access))) {
        if (is_forced || access->bytes >= oriel_config.rkey_min) {
            if (submit_long(wait, peer, action, access, aim))
                return true;
        } else {
            oriel_transfers_throttle(wait, peer);
            if (submit_short(wait, peer, action, issuer, access, aim))
                return true;
        }
    }
    oriel_held_release(peer, false);
    if (!is_forced && oriel_key_find(peer, aim->low) == NULL)
        oriel_key_ask(peer, aim->low);
    return false;
}
