/* What the layer counts. A tally is nothing but 64-bit counters, so tallies add up word by word. */
#ifndef ORIEL_PROFILE_TALLY_H
#define ORIEL_PROFILE_TALLY_H

#include <oriel/device.h>

/* Each group is a range, from its first routine to its last, for oriel_tally_sum. */
typedef enum oriel_routine {
    ORIEL_CALL_PUT,
    ORIEL_CALL_RPUT,
    ORIEL_CALL_ACCUMULATE,
    ORIEL_CALL_RACCUMULATE,
    ORIEL_CALL_GET,
    ORIEL_CALL_RGET,
    ORIEL_CALL_GET_ACCUMULATE,
    ORIEL_CALL_RGET_ACCUMULATE,
    ORIEL_CALL_FETCH_AND_OP,
    ORIEL_CALL_COMPARE_AND_SWAP,
    ORIEL_CALL_PUT_NOTIFY,
    ORIEL_CALL_RPUT_NOTIFY,
    ORIEL_CALL_ACCUMULATE_NOTIFY,
    ORIEL_CALL_RACCUMULATE_NOTIFY,
    ORIEL_CALL_GET_NOTIFY,
    ORIEL_CALL_RGET_NOTIFY,
    ORIEL_CALL_GET_ACCUMULATE_NOTIFY,
    ORIEL_CALL_RGET_ACCUMULATE_NOTIFY,

    ORIEL_CALL_FLUSH_LOCAL,
    ORIEL_CALL_FLUSH_LOCAL_ALL,
    ORIEL_CALL_FLUSH,
    ORIEL_CALL_FLUSH_ALL,
    ORIEL_CALL_UNLOCK,
    ORIEL_CALL_UNLOCK_ALL,
    ORIEL_CALL_LOCK,
    ORIEL_CALL_LOCK_ALL,
    ORIEL_CALL_SYNC,

    ORIEL_CALL_FENCE,
    ORIEL_CALL_POST,
    ORIEL_CALL_START,
    ORIEL_CALL_COMPLETE,
    ORIEL_CALL_WAIT,
    ORIEL_CALL_TEST,

    ORIEL_CALL_CREATE,
    ORIEL_CALL_ALLOCATE,
    ORIEL_CALL_ALLOCATE_SHARED,
    ORIEL_CALL_CREATE_DYNAMIC,
    ORIEL_CALL_FREE,

    ORIEL_CALL_ATTACH,
    ORIEL_CALL_DETACH,
    ORIEL_CALL_SHARED_QUERY,
    ORIEL_CALL_SET_INFO,
    ORIEL_CALL_GET_INFO,
    ORIEL_CALL_GET_GROUP,
    ORIEL_CALL_SET_NUM_NOTIFY,
    ORIEL_CALL_GET_NUM_NOTIFY,
    ORIEL_CALL_GET_NOTIFY_VALUE,
    ORIEL_CALL_RESET_NOTIFY_VALUE,
    ORIEL_CALL_GET_NOTIFY_REQUEST,
    ORIEL_CALL_ALLOC_MEM,
    ORIEL_CALL_FREE_MEM,
    ORIEL_CALL_REQUEST_WAIT,
    ORIEL_CALL_COUNT
} oriel_routine_t;

enum {
    ORIEL_ROUTE_COUNT = ORIEL_ROUTE_PRIVATE_MESSAGE + 1,
    ORIEL_SIZE_CLASSES = 9 /* up to 8 bytes, up to 64, and so on; the last has no bound */
};

typedef struct oriel_usage {
    uint64_t calls, bytes;
    uint64_t time; /* clock ticks while the job runs, nanoseconds in a report */
} oriel_usage_t;

typedef struct oriel_flow {
    uint64_t operations, bytes;
} oriel_flow_t;

/* What time is spent on, whatever the routine. A value below ORIEL_ROUTE_COUNT is that route to
 * another rank. A route, and each path to the rank itself, has its operations and the calls that
 * complete them. */
typedef enum oriel_path {
    ORIEL_PATH_NONE = -1,
    ORIEL_PATH_POLL = ORIEL_ROUTE_COUNT, /* a rank reads one word of its own */
    ORIEL_PATH_OWN,                      /* its other operations on itself */
    ORIEL_PATH_IRREGULAR, /* these two hold operations that are on another path too */
    ORIEL_PATH_BLOCKED,
    ORIEL_PATH_FIRST_WINDOW, /* mostly the start of the device */
    ORIEL_PATH_COUNT
} oriel_path_t;

/* The same operations in two breakdowns. */
typedef struct oriel_traffic {
    oriel_flow_t routes[ORIEL_ROUTE_COUNT];
    oriel_flow_t sizes[ORIEL_SIZE_CLASSES];
} oriel_traffic_t;

enum {
    ORIEL_TALLY_WORDS =
        3 * (ORIEL_CALL_COUNT + ORIEL_PATH_COUNT) + 4 * (ORIEL_ROUTE_COUNT + ORIEL_SIZE_CLASSES) + 1
};

typedef union oriel_tally {
    struct {
        oriel_usage_t routines[ORIEL_CALL_COUNT];
        oriel_usage_t paths[ORIEL_PATH_COUNT];
        oriel_traffic_t others, own; /* operations on other ranks, and on the rank itself */
        uint64_t polls;              /* among those on itself */
    };
    uint64_t words[ORIEL_TALLY_WORDS];
} oriel_tally_t;

/* Counters come in two lanes. The thread that loaded the layer has the first to itself and pays
 * for no atomic instruction; all other threads share the second. */
typedef enum oriel_lane { ORIEL_LANE_OWN, ORIEL_LANE_SHARED, ORIEL_LANE_COUNT } oriel_lane_t;

static inline void oriel_counter_add(oriel_lane_t lane, uint64_t *counter, uint64_t amount)
{
    if (lane == ORIEL_LANE_OWN)
        *counter += amount;
    else
        __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

static inline void oriel_flow_add(oriel_lane_t lane, oriel_flow_t *flow, uint64_t bytes)
{
    oriel_counter_add(lane, &flow->operations, 1);
    oriel_counter_add(lane, &flow->bytes, bytes);
}

static inline int oriel_size_class(uint64_t bytes)
{
    int size_class = bytes <= 8 ? 0 : (63 - __builtin_clzll(bytes - 1)) / 3;
    return size_class < ORIEL_SIZE_CLASSES ? size_class : ORIEL_SIZE_CLASSES - 1;
}

/* The largest size in a class that is not the last. */
static inline uint64_t oriel_size_class_bound(int size_class)
{
    return UINT64_C(8) << (3 * size_class);
}

void oriel_tally_add(oriel_tally_t *sum, const oriel_tally_t *part);

/* The routines from `first` to `last`, both included, taken together. */
oriel_usage_t oriel_tally_sum(const oriel_tally_t *tally, oriel_routine_t first,
                              oriel_routine_t last);
oriel_usage_t oriel_tally_total(const oriel_tally_t *tally);

/* The operations that succeeded, on other ranks and on the rank itself together. */
oriel_traffic_t oriel_tally_traffic(const oriel_tally_t *tally);

/* All routes together. */
oriel_flow_t oriel_traffic_flow(const oriel_traffic_t *traffic);

/* The operations of ORIEL_PATH_POLL or ORIEL_PATH_OWN, without the calls that completed them. */
oriel_flow_t oriel_tally_own_flow(const oriel_tally_t *tally, oriel_path_t path);

const char *oriel_routine_name(oriel_routine_t routine);
const char *oriel_route_name(oriel_route_t route);

#endif
