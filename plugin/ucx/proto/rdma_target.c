/* The target's side of the RDMA protocol. Its state for a window is a table of what it has
 * registered, by the start of the window or region. That stays registered until it is freed or
 * detached. */
#include "proto/rdma.h"
#include "proto/rdma_state.h"
#include "transport/registration.h"
#include "transport/ucp.h"

#include <inttypes.h>
#include <stdlib.h>

/* An origin that has a region's rkey. */
typedef struct borrower {
    oriel_process_t *process;
    uint64_t serial;
    int64_t lease;
    ucp_rkey_h lease_rkey;
    uint64_t in_use; /* as last read */
    int requests;    /* unfinished */
} borrower_t;

typedef struct registered {
    oriel_registration_t *registration; /* NULL if the memory cannot be pinned */
    oriel_packed_rkey_t rkey;
    oriel_table_t borrowers; /* by uid */
} registered_t;

static void free_borrower(void *borrower)
{
    oriel_ucp.rkey_destroy(((borrower_t *)borrower)->lease_rkey);
    free(borrower);
}

static void free_registered(void *context)
{
    registered_t *registered = context;
    oriel_table_clear(&registered->borrowers, free_borrower);
    oriel_registration_release(registered->registration);
    free(registered);
}

static registered_t *register_once(oriel_dev_win_t *win, const oriel_region_t *region)
{
    oriel_table_t *table = oriel_state_make(&win->states, ORIEL_STATE_RDMA, sizeof *table);
    registered_t *registered = oriel_table_get(table, (uint64_t)region->start);
    if (registered != NULL)
        return registered;
    registered = oriel_must(calloc(1, sizeof *registered));
    int64_t address = win->exposure.memory.base + region->start;
    oriel_vector_t all = {region->start, region->end - region->start, 1, 0};
    if (address != 0) { /* a window from MPI_BOTTOM spans unmapped addresses */
        registered->rkey.length = sizeof registered->rkey.bytes;
        registered->registration =
            (oriel_exposure_may_be_on_gpu(&win->exposure, &all) ? oriel_register_gpu
                                                                : oriel_register)(
                address, all.length, registered->rkey.bytes, &registered->rkey.length);
    }
    if (win->flavor == ORIEL_ALLOCATED || win->flavor == ORIEL_SHARED)
        oriel_registration_allow_fork(registered->registration);
    oriel_table_put(table, (uint64_t)region->start, registered);
    return registered;
}

/* An origin asks again only once it has dropped the key, or before the answer has reached it. */
static bool lend(registered_t *registered, oriel_process_t *origin, const oriel_rkey_query_t *query)
{
    borrower_t *old = oriel_table_get(&registered->borrowers, origin->info.uid);
    ucp_rkey_h rkey;
    if ((old != NULL && old->serial >= query->oldest_unanswered) || query->rkey.length == 0 ||
        oriel_ucp.ep_rkey_unpack(oriel_process_endpoint(origin, ORIEL_SERVICE), query->rkey.bytes,
                                 &rkey) != UCS_OK)
        return false;
    if (old != NULL)
        free_borrower(old);
    borrower_t *borrower = oriel_must(malloc(sizeof *borrower));
    *borrower = (borrower_t){origin, query->serial, query->lease, rkey, 0, 0};
    oriel_table_put(&registered->borrowers, origin->info.uid, borrower);
    return true;
}

bool oriel_rdma_receive_query(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_exposure_t *exposure = &win->exposure;
    oriel_process_t *origin = oriel_group_member(win->group, message->header.rank);
    oriel_rkey_query_t query;
    if (message->length != sizeof query || origin->addresses == NULL)
        return false;
    memcpy(&query, message->payload, sizeof query);
    oriel_exposure_begin_serving(exposure);
    oriel_region_t region = {.end = exposure->size};
    oriel_rkey_reply_t reply = {0};
    if (exposure->regions == NULL
            ? exposure->size > 0
            : oriel_regions_find(exposure->regions, NULL, (int64_t)message->header.value,
                                 &region) == ORIEL_LOOKUP_FOUND) {
        registered_t *registered = register_once(win, &region);
        if (exposure->regions == NULL || lend(registered, origin, &query))
            reply = (oriel_rkey_reply_t){region.start, region.end, exposure->memory.base,
                                         registered->rkey};
    }
    oriel_win_send(win, message->header.rank, (oriel_header_t){.kind = ORIEL_MSG_RKEY_REPLY},
                   &reply, sizeof reply, NULL);
    return true;
}

static void check(const borrower_t *borrower, ucs_status_t rc)
{
    oriel_ucp_check(rc, "taking back a region's rkey from", borrower->process->info.pid);
}

static void on_done(void *request, ucs_status_t rc, void *context)
{
    borrower_t *borrower = context;
    check(borrower, rc);
    borrower->requests--;
    oriel_ucp_count(ORIEL_SERVICE, ORIEL_OUTSTANDING_TRANSFER, -1);
    oriel_ucp.request_free(request);
}

static void track(borrower_t *borrower, ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_PTR(request)) {
        check(borrower, UCS_PTR_STATUS(request));
        return;
    }
    borrower->requests++;
    oriel_ucp_count(ORIEL_SERVICE, ORIEL_OUTSTANDING_TRANSFER, 1);
}

/* Writes the revocation to every lease, or reads each that may be in use. Returns whether any may.
 */
static bool visit_leases(oriel_wait_t *wait, const registered_t *registered, bool revokes)
{
    static const uint64_t revoked = 1;
    borrower_t *borrower;
    for (size_t at = 0; (borrower = oriel_table_next(&registered->borrowers, &at)) != NULL;) {
        ucp_ep_h endpoint = oriel_process_endpoint(borrower->process, ORIEL_SERVICE);
        ucp_request_param_t params = {
            .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
            .cb.send = on_done,
            .user_data = borrower,
        };
        if (revokes) {
            borrower->in_use = borrower->serial;
            track(borrower, oriel_ucp.put_nbx(endpoint, &revoked, sizeof revoked,
                                              borrower->lease + offsetof(oriel_lease_t, is_revoked),
                                              borrower->lease_rkey, &params));
            track(borrower, oriel_ucp.ep_flush_nbx(endpoint, &params));
        } else if (borrower->in_use == borrower->serial) {
            track(borrower, oriel_ucp.get_nbx(endpoint, &borrower->in_use, sizeof borrower->in_use,
                                              borrower->lease + offsetof(oriel_lease_t, in_use),
                                              borrower->lease_rkey, &params));
        }
    }
    bool may_be_in_use = false;
    for (size_t at = 0; (borrower = oriel_table_next(&registered->borrowers, &at)) != NULL;) {
        while (borrower->requests > 0)
            oriel_wait_step_locked(wait, "an origin to stop accessing the region", -1);
        may_be_in_use |= borrower->in_use == borrower->serial;
    }
    return may_be_in_use;
}

/* It needs no call from any origin, and waits for one only while that accesses the region. */
void oriel_rdma_revoke(oriel_wait_t *wait, oriel_dev_win_t *win, int64_t start)
{
    oriel_registrations_drop(win);
    oriel_table_t *table = oriel_state_of(&win->states, ORIEL_STATE_RDMA);
    registered_t *registered = table == NULL ? NULL : oriel_table_take(table, (uint64_t)start);
    if (registered == NULL)
        return;
    oriel_trace("window %08" PRIx32 ": taking back the rkey of the region at %#" PRIx64,
                (uint32_t)win->id, start);
    visit_leases(wait, registered, true);
    while (visit_leases(wait, registered, false))
        oriel_wait_step_locked(wait, "an origin to stop accessing the region", -1);
    free_registered(registered);
}

void oriel_rdma_cleanup_target(oriel_dev_win_t *win)
{
    oriel_table_t *table = oriel_state_of(&win->states, ORIEL_STATE_RDMA);
    if (table != NULL)
        oriel_table_clear(table, free_registered);
    oriel_registrations_drop(oriel_table_count(&oriel_windows) > 0 ? win : NULL);
}

const void *oriel_rdma_window_at(int64_t address, int64_t size)
{
    oriel_dev_win_t *win;
    for (size_t at = 0; (win = oriel_table_next(&oriel_windows, &at)) != NULL;) {
        oriel_exposure_t *exposure = &win->exposure;
        oriel_region_t region = {.start = exposure->memory.base};
        region.end = region.start == 0 ? 0 : region.start + exposure->size; /* not MPI_BOTTOM */
        if (exposure->regions != NULL) {
            oriel_exposure_begin_serving(exposure); /* so that a detach comes to the protocol */
            if (oriel_regions_find(exposure->regions, NULL, address, &region) != ORIEL_LOOKUP_FOUND)
                continue;
        }
        if (region.start <= address && address + size <= region.end)
            return win;
    }
    return NULL;
}
