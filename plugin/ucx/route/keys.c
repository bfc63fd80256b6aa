#include "route/keys.h"

#include "route/batch.h"
#include "route/lease.h"

#include <search.h>
#include <stdlib.h>

enum { QUERIES_MAX = 8 }; /* to one target of a dynamic window */

typedef struct query {
    ucs_list_link_t link;
    uint64_t mark;
    oriel_key_t *key;
    oriel_grant_t grant;
} query_t;

/* Ranges that overlap are equal. */
static int by_range(const void *left, const void *right)
{
    const oriel_key_t *a = left, *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static oriel_key_t *overlapping(const oriel_peer_t *peer, int64_t start, int64_t end)
{
    oriel_key_t **found =
        tfind(&(oriel_key_t){.start = start, .end = end}, &peer->rdma.keys, by_range);
    return found == NULL ? NULL : *found;
}

static void free_key(void *context)
{
    oriel_key_t *key = context;
    if (key->handle != NULL)
        oriel_ucp.rkey_destroy(key->handle);
    if (key->lease != NULL)
        oriel_lease_give_back(key->lease);
    free(key);
}

static bool try_drop(oriel_key_t *key)
{
    if (!key->is_granted || key->references > 0)
        return false;
    tdelete(key, &key->peer->rdma.keys, by_range);
    free_key(key);
    return true;
}

static void evict(void *key)
{
    try_drop(key);
}

/* Whatever overlaps a region that has just been granted was detached before. */
static void adopt(oriel_peer_t *peer, oriel_key_t *key, const oriel_grant_t *grant)
{
    oriel_key_t *old = NULL;
    while (grant->start < grant->end && (old = overlapping(peer, grant->start, grant->end)) &&
           try_drop(old))
        continue;
    if (grant->start >= grant->end || old != NULL) {
        free_key(key);
        return;
    }
    key->start = grant->start;
    key->end = grant->end;
    key->base = grant->base;
    key->is_granted = true;
    if (grant->key.length > 0 && grant->key.length <= sizeof grant->key.bytes &&
        oriel_ucp.ep_rkey_unpack(oriel_process_endpoint(peer->process, ORIEL_ORIGIN),
                                 grant->key.bytes, &key->handle) != UCS_OK)
        key->handle = NULL;
    oriel_must(tsearch(key, &peer->rdma.keys, by_range));
}

static query_t *oldest_query(oriel_peer_t *peer)
{
    return peer->rdma.query_count == 0 ? NULL : ucs_list_head(&peer->rdma.queries, query_t, link);
}

static void end_query(oriel_peer_t *peer, query_t *query)
{
    ucs_list_del(&query->link);
    peer->rdma.query_count--;
    adopt(peer, query->key, &query->grant);
    free(query);
}

oriel_key_t *oriel_key_find(oriel_peer_t *peer, int64_t offset)
{
    for (query_t *query;
         (query = oldest_query(peer)) != NULL && query->mark <= oriel_peek(&peer->stream.answered);)
        end_query(peer, query);
    oriel_key_t *key = overlapping(peer, offset, offset + 1);
    bool is_stale = key != NULL && key->lease != NULL && oriel_lease_is_revoked(key->lease);
    return is_stale && try_drop(key) ? NULL : key;
}

/* Without an agent a lease could stay in use for as long as the application is away. */
static bool take_lease(oriel_key_t *key, oriel_key_query_t *data)
{
    static uint64_t serials;
    const query_t *oldest = oldest_query(key->peer);
    if (!oriel_config.agent || oriel_leases_key() == NULL ||
        (key->lease = oriel_lease_take(key, evict)) == NULL)
        return false;
    key->serial = ++serials;
    *data = (oriel_key_query_t){key->serial, (oldest != NULL ? oldest->key : key)->serial,
                                oriel_address(key->lease), *oriel_leases_key()};
    return true;
}

void oriel_key_ask(oriel_peer_t *peer, int64_t offset)
{
    bool is_dynamic = peer->win->flavor == ORIEL_DYNAMIC;
    if (peer->rdma.query_count >= (is_dynamic ? QUERIES_MAX : 1))
        return;
    oriel_key_query_t data = {0};
    oriel_key_t *key = oriel_must(calloc(1, sizeof *key));
    key->peer = peer;
    if (is_dynamic && !take_lease(key, &data)) {
        free(key);
        return;
    }
    query_t *query = oriel_must(calloc(1, sizeof *query));
    oriel_stream_t *stream = &peer->stream;
    int64_t length = (int64_t)offsetof(oriel_key_query_t, key.bytes) + data.key.length;
    oriel_batch_make_room(NULL, peer, ORIEL_BATCH_WHOLE);
    memcpy(oriel_batch_append(stream, (oriel_record_t){.action = ORIEL_ACTION_KEY},
                              &(oriel_piece_t){offset, length, 1, 0}, length, sizeof query->grant),
           &data, (size_t)length);
    oriel_landing_expect(&stream->landing,
                         (oriel_site_t){{oriel_address(&query->grant), sizeof query->grant, 1, 0},
                                        oriel_kernels->copy});
    query->mark = stream->written;
    query->key = key;
    ucs_list_add_tail(&peer->rdma.queries, &query->link);
    peer->rdma.query_count++;
}

bool oriel_key_enter(oriel_key_t *key)
{
    key->running++;
    if (key->lease == NULL || oriel_lease_enter(key->lease, key->serial))
        return true;
    oriel_key_leave(key);
    return false;
}

void oriel_key_leave(oriel_key_t *key)
{
    if (--key->running == 0 && key->lease != NULL)
        oriel_lease_leave(key->lease);
}

void oriel_keys_forget(oriel_peer_t *peer)
{
    if (peer->rdma.query_count > 0) {
        query_t *query, *next;
        ucs_list_for_each_safe (query, next, &peer->rdma.queries, link) {
            query->grant.end = query->grant.start;
            end_query(peer, query);
        }
    }
    tdestroy(peer->rdma.keys, free_key);
}
