#include "paths.h"

enum { WORD_BYTES = 8 };

static uint32_t load(const uint32_t *field)
{
    return __atomic_load_n(field, __ATOMIC_RELAXED);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it. */
static void store(uint32_t *field, uint32_t value)
{
    __atomic_store_n(field, value, __ATOMIC_RELAXED);
}

/* How long a flush waits for a route. The others are complete on return. */
static int slowness(uint32_t route)
{
    if (route == ORIEL_ROUTE_MESSAGE)
        return 3;
    return route == ORIEL_ROUTE_RKEY ? 2 : route == ORIEL_ROUTE_PRIVATE_MESSAGE;
}

void oriel_pending_add(oriel_pending_t *pending, oriel_path_t path)
{
    if (path == ORIEL_PATH_POLL || path == ORIEL_PATH_OWN) {
        store(&pending->is_polled, path == ORIEL_PATH_POLL);
        return;
    }
    uint32_t remote = load(&pending->remote);
    if (remote == 0 || slowness(path) >= slowness(load(&pending->route)))
        store(&pending->route, path);
    store(&pending->remote, remote + 1);
    store(&pending->local, load(&pending->local) + 1);
}

/* Targets are not told apart, so a call for one rank is taken to complete one operation. Every
 * call that has work is then charged, and idle ones stop being charged soon. */
static bool take(uint32_t *count, unsigned completes)
{
    uint32_t before = load(count);
    store(count, before == 0 || (completes & ORIEL_COMPLETES_ALL) ? 0 : before - 1);
    return before > 0;
}

oriel_path_t oriel_pending_complete(oriel_pending_t *pending, unsigned completes)
{
    if (completes & ORIEL_COMPLETES_OWN)
        return load(&pending->is_polled) ? ORIEL_PATH_POLL : ORIEL_PATH_OWN;
    bool had_work = take(&pending->local, completes);
    if (!(completes & ORIEL_COMPLETES_LOCALLY))
        had_work = take(&pending->remote, completes);
    return had_work ? (oriel_path_t)load(&pending->route) : ORIEL_PATH_NONE;
}

static bool is_get(oriel_routine_t routine)
{
    return routine == ORIEL_CALL_GET || routine == ORIEL_CALL_RGET ||
           routine == ORIEL_CALL_GET_NOTIFY || routine == ORIEL_CALL_RGET_NOTIFY;
}

static bool is_get_accumulate(oriel_routine_t routine)
{
    return (routine >= ORIEL_CALL_GET_ACCUMULATE && routine <= ORIEL_CALL_FETCH_AND_OP) ||
           routine == ORIEL_CALL_GET_ACCUMULATE_NOTIFY ||
           routine == ORIEL_CALL_RGET_ACCUMULATE_NOTIFY;
}

static bool only_reads(oriel_routine_t routine, const oriel_access_t *access)
{
    return is_get(routine) || (is_get_accumulate(routine) && access->op == ORIEL_OP_NO_OP);
}

bool oriel_access_is_poll(oriel_routine_t routine, const oriel_access_t *access)
{
    return access->bytes > 0 && access->bytes <= WORD_BYTES && only_reads(routine, access);
}

static bool has_list(const oriel_layout_t *layout)
{
    while (layout != NULL && layout->kind == ORIEL_LAYOUT_STRIDE)
        layout = layout->child;
    return layout != NULL && layout->kind == ORIEL_LAYOUT_LIST;
}

/* The sides that a routine does not use are not set, nor is any in a notification of no bytes. */
bool oriel_access_is_irregular(oriel_routine_t routine, const oriel_access_t *access)
{
    if (access->bytes == 0)
        return false;
    bool fetches = is_get(routine) || is_get_accumulate(routine);
    return has_list(access->target.layout) || (fetches && has_list(access->result.layout)) ||
           (!only_reads(routine, access) && has_list(access->origin.layout));
}

bool oriel_access_has_blocked(oriel_routine_t routine, const oriel_access_t *access)
{
    return (routine == ORIEL_CALL_RGET || routine == ORIEL_CALL_RGET_ACCUMULATE) &&
           *access->request == NULL && slowness(access->route) > 0;
}

static oriel_usage_t both(oriel_usage_t a, oriel_usage_t b)
{
    return (oriel_usage_t){a.calls + b.calls, a.bytes + b.bytes, a.time + b.time};
}

size_t oriel_slow_paths(const oriel_tally_t *tally, oriel_slow_path_t paths[ORIEL_SLOW_PATHS])
{
    const oriel_usage_t *on = tally->paths;
    const oriel_slow_path_t all[ORIEL_SLOW_PATHS] = {
        {"messages", "the target serves them, with no RDMA", on[ORIEL_ROUTE_MESSAGE]},
        {"private-memory", "a neighbour's memory is not mapped",
         both(on[ORIEL_ROUTE_COPY], on[ORIEL_ROUTE_PRIVATE_MESSAGE])},
        {"irregular-types", "moved block by block", on[ORIEL_PATH_IRREGULAR]},
        {"blocking-requests", "a request-based call had to wait",
         both(on[ORIEL_PATH_BLOCKED], tally->routines[ORIEL_CALL_REQUEST_WAIT])},
        {"first-window", "the device starts, and the ranks meet", on[ORIEL_PATH_FIRST_WINDOW]},
    };
    size_t count = 0;
    for (size_t i = 0; i < ORIEL_SLOW_PATHS; i++) {
        if (all[i].usage.calls == 0)
            continue;
        size_t at = count++;
        for (; at > 0 && paths[at - 1].usage.time < all[i].usage.time; at--)
            paths[at] = paths[at - 1];
        paths[at] = all[i];
    }
    return count;
}
