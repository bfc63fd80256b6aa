#include "tally.h"

void oriel_tally_add(oriel_tally_t *sum, const oriel_tally_t *part)
{
    for (int i = 0; i < ORIEL_TALLY_WORDS; i++)
        sum->words[i] += part->words[i];
}

oriel_usage_t oriel_tally_sum(const oriel_tally_t *tally, oriel_routine_t first,
                              oriel_routine_t last)
{
    oriel_usage_t sum = {0};
    for (oriel_routine_t routine = first; routine <= last; routine++) {
        sum.calls += tally->routines[routine].calls;
        sum.bytes += tally->routines[routine].bytes;
        sum.time += tally->routines[routine].time;
    }
    return sum;
}

oriel_usage_t oriel_tally_total(const oriel_tally_t *tally)
{
    return oriel_tally_sum(tally, 0, ORIEL_CALL_COUNT - 1);
}

static void add_flows(oriel_flow_t *sums, const oriel_flow_t *parts, int count)
{
    for (int i = 0; i < count; i++) {
        sums[i].operations += parts[i].operations;
        sums[i].bytes += parts[i].bytes;
    }
}

oriel_traffic_t oriel_tally_traffic(const oriel_tally_t *tally)
{
    oriel_traffic_t sum = tally->others;
    add_flows(sum.routes, tally->own.routes, ORIEL_ROUTE_COUNT);
    add_flows(sum.sizes, tally->own.sizes, ORIEL_SIZE_CLASSES);
    return sum;
}

oriel_flow_t oriel_traffic_flow(const oriel_traffic_t *traffic)
{
    oriel_flow_t sum = {0};
    for (int route = 0; route < ORIEL_ROUTE_COUNT; route++)
        add_flows(&sum, &traffic->routes[route], 1);
    return sum;
}

oriel_flow_t oriel_tally_own_flow(const oriel_tally_t *tally, oriel_path_t path)
{
    uint64_t rest = oriel_traffic_flow(&tally->own).operations - tally->polls;
    return (oriel_flow_t){path == ORIEL_PATH_POLL ? tally->polls : rest, tally->paths[path].bytes};
}

const char *oriel_routine_name(oriel_routine_t routine)
{
    static const char *const names[ORIEL_CALL_COUNT] = {
        [ORIEL_CALL_PUT] = "MPI_Put",
        [ORIEL_CALL_RPUT] = "MPI_Rput",
        [ORIEL_CALL_ACCUMULATE] = "MPI_Accumulate",
        [ORIEL_CALL_RACCUMULATE] = "MPI_Raccumulate",
        [ORIEL_CALL_GET] = "MPI_Get",
        [ORIEL_CALL_RGET] = "MPI_Rget",
        [ORIEL_CALL_GET_ACCUMULATE] = "MPI_Get_accumulate",
        [ORIEL_CALL_RGET_ACCUMULATE] = "MPI_Rget_accumulate",
        [ORIEL_CALL_FETCH_AND_OP] = "MPI_Fetch_and_op",
        [ORIEL_CALL_COMPARE_AND_SWAP] = "MPI_Compare_and_swap",
        [ORIEL_CALL_PUT_NOTIFY] = "MPIX_Put_notify",
        [ORIEL_CALL_RPUT_NOTIFY] = "MPIX_Rput_notify",
        [ORIEL_CALL_ACCUMULATE_NOTIFY] = "MPIX_Accumulate_notify",
        [ORIEL_CALL_RACCUMULATE_NOTIFY] = "MPIX_Raccumulate_notify",
        [ORIEL_CALL_GET_NOTIFY] = "MPIX_Get_notify",
        [ORIEL_CALL_RGET_NOTIFY] = "MPIX_Rget_notify",
        [ORIEL_CALL_GET_ACCUMULATE_NOTIFY] = "MPIX_Get_accumulate_notify",
        [ORIEL_CALL_RGET_ACCUMULATE_NOTIFY] = "MPIX_Rget_accumulate_notify",
        [ORIEL_CALL_FLUSH_LOCAL] = "MPI_Win_flush_local",
        [ORIEL_CALL_FLUSH_LOCAL_ALL] = "MPI_Win_flush_local_all",
        [ORIEL_CALL_FLUSH] = "MPI_Win_flush",
        [ORIEL_CALL_FLUSH_ALL] = "MPI_Win_flush_all",
        [ORIEL_CALL_UNLOCK] = "MPI_Win_unlock",
        [ORIEL_CALL_UNLOCK_ALL] = "MPI_Win_unlock_all",
        [ORIEL_CALL_LOCK] = "MPI_Win_lock",
        [ORIEL_CALL_LOCK_ALL] = "MPI_Win_lock_all",
        [ORIEL_CALL_SYNC] = "MPI_Win_sync",
        [ORIEL_CALL_FENCE] = "MPI_Win_fence",
        [ORIEL_CALL_POST] = "MPI_Win_post",
        [ORIEL_CALL_START] = "MPI_Win_start",
        [ORIEL_CALL_COMPLETE] = "MPI_Win_complete",
        [ORIEL_CALL_WAIT] = "MPI_Win_wait",
        [ORIEL_CALL_TEST] = "MPI_Win_test",
        [ORIEL_CALL_CREATE] = "MPI_Win_create",
        [ORIEL_CALL_ALLOCATE] = "MPI_Win_allocate",
        [ORIEL_CALL_ALLOCATE_SHARED] = "MPI_Win_allocate_shared",
        [ORIEL_CALL_CREATE_DYNAMIC] = "MPI_Win_create_dynamic",
        [ORIEL_CALL_FREE] = "MPI_Win_free",
        [ORIEL_CALL_ATTACH] = "MPI_Win_attach",
        [ORIEL_CALL_DETACH] = "MPI_Win_detach",
        [ORIEL_CALL_SHARED_QUERY] = "MPI_Win_shared_query",
        [ORIEL_CALL_SET_INFO] = "MPI_Win_set_info",
        [ORIEL_CALL_GET_INFO] = "MPI_Win_get_info",
        [ORIEL_CALL_GET_GROUP] = "MPI_Win_get_group",
        [ORIEL_CALL_SET_NUM_NOTIFY] = "MPIX_Win_set_num_notify",
        [ORIEL_CALL_GET_NUM_NOTIFY] = "MPIX_Win_get_num_notify",
        [ORIEL_CALL_GET_NOTIFY_VALUE] = "MPIX_Win_get_notify_value",
        [ORIEL_CALL_RESET_NOTIFY_VALUE] = "MPIX_Win_reset_notify_value",
        [ORIEL_CALL_GET_NOTIFY_REQUEST] = "MPIX_Win_get_notify_request",
        [ORIEL_CALL_ALLOC_MEM] = "MPI_Alloc_mem",
        [ORIEL_CALL_FREE_MEM] = "MPI_Free_mem",
        [ORIEL_CALL_REQUEST_WAIT] = "request wait",
    };
    return names[routine];
}

const char *oriel_route_name(oriel_route_t route)
{
    static const char *const names[ORIEL_ROUTE_COUNT] = {
        [ORIEL_ROUTE_UNKNOWN] = "unknown", [ORIEL_ROUTE_MAPPED] = "mapped",
        [ORIEL_ROUTE_RKEY] = "rkey",       [ORIEL_ROUTE_COPY] = "copy",
        [ORIEL_ROUTE_MESSAGE] = "message", [ORIEL_ROUTE_PRIVATE_MESSAGE] = "private-message",
    };
    return names[route];
}
