#include "route/grant.h"

#include "fabric/farlink.h"
#include "fabric/registration.h"
#include "fabric/transport.h"

#include <inttypes.h>
#include <stdlib.h>

/* An origin that has a region's key. */
typedef struct holder {
    oriel_process_t *process;
    uint64_t serial;
    int64_t lease;
    ucp_rkey_h lease_key;
    uint64_t in_use; /* as last read */
    int requests;    /* unfinished */
} holder_t;

typedef struct granted {
    ucp_mem_h registration; /* NULL if the memory cannot be pinned */
    oriel_packed_key_t key;
    oriel_table_t holders; /* by uid */
} granted_t;

static void free_holder(void *holder)
{
    oriel_ucp.rkey_destroy(((holder_t *)holder)->lease_key);
    free(holder);
}

static void free_granted(void *context)
{
    granted_t *granted = context;
    oriel_table_clear(&granted->holders, free_holder);
    oriel_deregister(granted->registration);
    free(granted);
}

static granted_t *granted_for(oriel_exposure_t *exposure, const oriel_grant_t *range)
{
    granted_t *granted = oriel_table_get(&exposure->grants, (uint64_t)range->start);
    if (granted != NULL)
        return granted;
    granted = oriel_must(calloc(1, sizeof *granted));
    /* A window from MPI_BOTTOM spans unmapped addresses. */
    if (range->base + range->start != 0)
        granted->registration =
            oriel_register(range->base + range->start, range->end - range->start, &granted->key);
    oriel_table_put(&exposure->grants, (uint64_t)range->start, granted);
    return granted;
}

/* An origin asks again only once it has dropped the key, or before the answer has reached it. */
static bool add_holder(granted_t *granted, oriel_process_t *origin, const oriel_key_query_t *query)
{
    holder_t *old = oriel_table_get(&granted->holders, origin->info.uid);
    ucp_rkey_h key;
    if ((old != NULL && old->serial >= query->oldest_unanswered) || query->key.length == 0 ||
        oriel_ucp.ep_rkey_unpack(oriel_process_endpoint(origin, ORIEL_SERVICE), query->key.bytes,
                                 &key) != UCS_OK)
        return false;
    if (old != NULL)
        free_holder(old);
    holder_t *holder = oriel_must(malloc(sizeof *holder));
    *holder = (holder_t){origin, query->serial, query->lease, key, 0, 0};
    oriel_table_put(&granted->holders, origin->info.uid, holder);
    return true;
}

bool oriel_grant_give(oriel_exposure_t *exposure, oriel_process_t *origin, int64_t offset,
                      const oriel_key_query_t *query, oriel_grant_t *grant)
{
    oriel_region_t region = {.end = exposure->size};
    if (origin->addresses == NULL ||
        (exposure->regions != NULL
             ? oriel_regions_find(exposure->regions, NULL, offset, &region) != ORIEL_LOOKUP_FOUND
             : exposure->size == 0))
        return false;
    *grant = (oriel_grant_t){region.start, region.end, exposure->memory.base, {0, ""}};
    granted_t *granted = granted_for(exposure, grant);
    grant->key = granted->key;
    return exposure->regions == NULL || add_holder(granted, origin, query);
}

static void check(const holder_t *holder, ucs_status_t rc)
{
    if (rc != UCS_OK)
        oriel_die("cannot take back a region's rkey from process %" PRId64
                  ": %s; it may have ended",
                  holder->process->info.pid, oriel_ucp.status_string(rc));
}

static void on_done(void *request, ucs_status_t rc, void *context)
{
    holder_t *holder = context;
    check(holder, rc);
    holder->requests--;
    oriel_farlink_count(ORIEL_SERVICE, ORIEL_ERRAND_TRANSFER, -1);
    oriel_ucp.request_free(request);
}

static void track(holder_t *holder, ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_PTR(request)) {
        check(holder, UCS_PTR_STATUS(request));
        return;
    }
    holder->requests++;
    oriel_farlink_count(ORIEL_SERVICE, ORIEL_ERRAND_TRANSFER, 1);
}

/* Writes the revocation, or reads the mark of use, at every holder that may have one. */
static void visit_holders(oriel_wait_t *wait, const granted_t *granted, bool revokes)
{
    static const uint64_t revoked = 1;
    holder_t *holder;
    for (size_t at = 0; (holder = oriel_table_next(&granted->holders, &at)) != NULL;) {
        ucp_ep_h endpoint = oriel_process_endpoint(holder->process, ORIEL_SERVICE);
        ucp_request_param_t params = {
            .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
            .cb.send = on_done,
            .user_data = holder,
        };
        if (revokes) {
            holder->in_use = holder->serial;
            track(holder, oriel_ucp.put_nbx(endpoint, &revoked, sizeof revoked,
                                            holder->lease + offsetof(oriel_lease_t, is_revoked),
                                            holder->lease_key, &params));
            track(holder, oriel_ucp.ep_flush_nbx(endpoint, &params));
        } else if (holder->in_use == holder->serial) {
            track(holder, oriel_ucp.get_nbx(endpoint, &holder->in_use, sizeof holder->in_use,
                                            holder->lease + offsetof(oriel_lease_t, in_use),
                                            holder->lease_key, &params));
        }
    }
    for (size_t at = 0; (holder = oriel_table_next(&granted->holders, &at)) != NULL;)
        while (holder->requests > 0)
            oriel_wait_step_locked(wait, "an origin to stop accessing the region", -1);
}

static bool may_be_in_use(const granted_t *granted)
{
    const holder_t *holder;
    for (size_t at = 0; (holder = oriel_table_next(&granted->holders, &at)) != NULL;)
        if (holder->in_use == holder->serial)
            return true;
    return false;
}

void oriel_grant_revoke(oriel_wait_t *wait, oriel_exposure_t *exposure, int64_t start)
{
    granted_t *granted = oriel_table_take(&exposure->grants, (uint64_t)start);
    if (granted == NULL)
        return;
    visit_holders(wait, granted, true);
    for (visit_holders(wait, granted, false); may_be_in_use(granted);
         visit_holders(wait, granted, false))
        oriel_wait_step_locked(wait, "an origin to stop accessing the region", -1);
    free_granted(granted);
}

void oriel_grants_end(oriel_exposure_t *exposure)
{
    oriel_table_clear(&exposure->grants, free_granted);
}
