#include "proto/rdma.h"
#include "proto/rdma_state.h"
#include "transport/registration.h"
#include "transport/transport.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    QUERIES_MAX = 8, /* to one target of a dynamic window */
    LEASES_MAX = 4096,
    EVICTION_TRIES = 64
};

/* This process's leases lie in one table, which targets reach by RDMA. */
static struct {
    oriel_lease_t *table;
    oriel_registration_t
        *volatile registration; /* of the table, for good; kept for leak checkers */
    oriel_packed_rkey_t rkey;
    oriel_key_t *keys[LEASES_MAX]; /* that have them, or NULL */
    int last;                      /* that was looked at */
    uint64_t serials;
} leases;

/* Ranges that overlap are equal. */
static int by_range(const void *left, const void *right)
{
    const oriel_key_t *a = left, *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static oriel_key_t *overlapping(const oriel_rdma_t *rdma, int64_t start, int64_t end)
{
    oriel_key_t **found = tfind(&(oriel_key_t){.start = start, .end = end}, &rdma->keys, by_range);
    return found == NULL ? NULL : *found;
}

static void free_key(void *context)
{
    oriel_key_t *key = context;
    if (key->owner->last_key == key)
        key->owner->last_key = NULL;
    if (key->rkey != NULL)
        oriel_ucp.rkey_destroy(key->rkey);
    if (key->lease != NULL)
        leases.keys[key->lease - leases.table] = NULL;
    free(key);
}

static bool try_drop(oriel_key_t *key)
{
    if (key->start == key->end || key->users > 0)
        return false;
    tdelete(key, &key->owner->keys, by_range);
    free_key(key);
    return true;
}

static bool has_lease_table(void)
{
    enum { BYTES = LEASES_MAX * sizeof(oriel_lease_t) };
    if (leases.table == NULL) {
        /* Pages of their own, because a forked child may lose those that are registered. */
        void *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        leases.table = oriel_must(pages == MAP_FAILED ? NULL : pages);
        leases.rkey.length = sizeof leases.rkey.bytes;
        leases.registration =
            oriel_register(oriel_address(pages), BYTES, leases.rkey.bytes, &leases.rkey.length);
    }
    return leases.rkey.length > 0;
}

/* Goes round the table, and drops an idle key only if a whole turn finds no free lease. A target
 * may still revoke what the lease stood for before, which only costs a query. */
static bool take_lease(oriel_key_t *key)
{
    for (int tries = 0; tries < LEASES_MAX + EVICTION_TRIES; tries++) {
        leases.last = (leases.last + 1) % LEASES_MAX;
        oriel_key_t **holder = &leases.keys[leases.last];
        if (*holder == NULL || (tries >= LEASES_MAX && try_drop(*holder))) {
            *holder = key;
            key->lease = &leases.table[leases.last];
            key->serial = ++leases.serials;
            __atomic_store_n(&key->lease->is_revoked, 0, __ATOMIC_SEQ_CST);
            return true;
        }
    }
    return false;
}

static bool is_revoked(const oriel_key_t *key)
{
    return key->lease != NULL && __atomic_load_n(&key->lease->is_revoked, __ATOMIC_RELAXED) != 0;
}

oriel_key_t *oriel_key_find(oriel_rdma_t *rdma, int64_t offset)
{
    oriel_key_t *key = rdma->last_key;
    if (ORIEL_UNLIKELY(key == NULL || offset < key->start || offset >= key->end))
        key = rdma->last_key = overlapping(rdma, offset, offset + 1);
    return key != NULL && is_revoked(key) && try_drop(key) ? NULL : key;
}

void oriel_key_ask(oriel_rdma_t *rdma, int64_t offset)
{
    oriel_target_t *target = rdma->target;
    bool is_dynamic = target->win->flavor == ORIEL_DYNAMIC;
    if (oriel_load_relaxed(&rdma->has_all_keys) || rdma->query_count == QUERIES_MAX)
        return;
    oriel_key_t *key = oriel_must(calloc(1, sizeof *key));
    key->owner = rdma;
    /* Without a progress thread a lease could stay in use for as long as the application is away.
     */
    if (is_dynamic && !(oriel_config.has_progress_thread && has_lease_table() && take_lease(key))) {
        free(key);
        return;
    }
    ucs_list_add_tail(&rdma->queries, &key->query);
    rdma->query_count++;
    oriel_store_relaxed(&rdma->has_all_keys, !is_dynamic);
    oriel_rkey_query_t query = {0};
    if (is_dynamic)
        query = (oriel_rkey_query_t){key->serial,
                                     ucs_list_head(&rdma->queries, oriel_key_t, query)->serial,
                                     oriel_address(key->lease), leases.rkey};
    oriel_transport_expect_reply(target->process, 1);
    oriel_win_send(target->win, target->rank,
                   (oriel_header_t){.value = (uint64_t)offset, .kind = ORIEL_MSG_RKEY_QUERY},
                   &query, sizeof query, NULL);
}

static oriel_key_t *end_query(oriel_rdma_t *rdma)
{
    rdma->query_count--;
    oriel_transport_expect_reply(rdma->target->process, -1);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): what was freed had left the list */
    return ucs_list_extract_head(&rdma->queries, oriel_key_t, query);
}

bool oriel_rdma_receive_rkey(oriel_dev_win_t *win, const oriel_received_t *message)
{
    const oriel_target_t *target = oriel_target_find(win, message->header.rank);
    oriel_rdma_t *rdma = target != NULL ? oriel_rdma_of(target) : NULL;
    oriel_rkey_reply_t reply;
    if (rdma == NULL || rdma->query_count == 0 || message->length != sizeof reply)
        return false;
    memcpy(&reply, message->payload, sizeof reply);
    oriel_key_t *key = end_query(rdma), *old = NULL;
    /* Whatever overlaps a region that is attached now was detached before. */
    while (reply.start < reply.end && (old = overlapping(rdma, reply.start, reply.end)) &&
           try_drop(old))
        continue;
    if (reply.start >= reply.end || old != NULL) {
        free_key(key);
        return true;
    }
    key->start = reply.start;
    key->end = reply.end;
    key->base = reply.base;
    ucs_status_t rc = UCS_OK;
    if (reply.rkey.length > 0 && reply.rkey.length <= sizeof reply.rkey.bytes)
        rc = oriel_ucp.ep_rkey_unpack(oriel_process_endpoint(target->process, ORIEL_ORIGIN),
                                      reply.rkey.bytes, &key->rkey);
    if (rc != UCS_OK)
        key->rkey = NULL;
    if (win->has_card_atomics) /* other origins may have the key, so messages would be wrong */
        oriel_ucp_check(rc, "unpacking the rkey of", target->process->info.pid);
    oriel_must(tsearch(key, &rdma->keys, by_range));
    return true;
}

/* The other party is a device, which on Arm lies outside the domain of a thread's fence. */
static void fence_with_devices(void)
{
#if defined(__aarch64__)
    __asm__ volatile("dmb osh" ::: "memory");
#else
    oriel_fence();
#endif
}

bool oriel_key_enter(oriel_key_t *key)
{
    key->users++;
    if (key->lease == NULL)
        return true;
    __atomic_store_n(&key->lease->in_use, key->serial, __ATOMIC_RELAXED);
    fence_with_devices();
    if (!is_revoked(key))
        return true;
    oriel_key_leave(key);
    return false;
}

void oriel_key_leave(oriel_key_t *key)
{
    assert(key->users > 0);
    if (--key->users == 0 && key->lease != NULL)
        __atomic_store_n(&key->lease->in_use, 0, __ATOMIC_RELEASE);
}

void oriel_keys_cleanup(oriel_rdma_t *rdma)
{
    while (rdma->query_count > 0)
        free_key(end_query(rdma));
    tdestroy(rdma->keys, free_key);
}
