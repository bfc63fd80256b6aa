/* A mock of NVIDIA's driver, libcuda.so.1, which needs no GPU. Where the documentation leaves the
 * driver a choice, the mock takes the one that is hardest on its caller:
 *
 *   - Device memory faults when the CPU touches it. Managed and pinned memory do not.
 *   - A copy reads and writes nothing until somebody waits for its stream.
 *   - What the documentation calls undefined prints a line and aborts, such as using the stream of
 *     a destroyed context, or an IPC mapping of memory that has been freed.
 *
 * It only counts an exporter that frees memory which another process still has open. That too is
 * undefined, but MPI_Win_detach is local, so no MPI that keeps its mappings can avoid it.
 *
 * This header has what the mock exports beyond the driver's calls. Any thread may use it. */
#ifndef MOCK_CONTROL_H
#define MOCK_CONTROL_H

#include "driver_api.h"

#include <stdbool.h>
#include <stdint.h>

/* The last device is no other's peer, so it cannot open their IPC handles, nor they its. */
enum { MOCK_DEVICES = 3, MOCK_LONE_DEVICE = 2, MOCK_MAX_PITCH = INT32_MAX };

typedef enum mock_counter {
    /* Totals since the mock was loaded. */
    MOCK_CALLS,
    MOCK_REFUSALS, /* calls that failed, though no failure was injected */
    MOCK_INJECTED, /* calls that failed because one was */
    MOCK_QUERIES,  /* about a pointer */
    MOCK_COPIES,
    MOCK_DEVICE_TO_DEVICE_BYTES,
    MOCK_HOST_BYTES,          /* copied to or from pageable or pinned memory */
    MOCK_DEFAULT_STREAM_USES, /* also of streams that synchronize with it */
    MOCK_OPENS,               /* of IPC handles */
    MOCK_FREED_WHILE_MAPPED,  /* allocations that another process still had open */
    /* How many there are now. */
    MOCK_PENDING_COPIES,
    MOCK_MAPPINGS,
    MOCK_CONTEXTS,
    MOCK_COUNTERS
} mock_counter_t;

#define MOCK_EXPORT __attribute__((visibility("default")))

MOCK_EXPORT int64_t mock_count(mock_counter_t counter);

/* From the `nth` next call of `name` on, where 1 is the very next, `times` of them do nothing and
 * return `code`. A wait that fails discards its stream's copies. `name` may be the start of several
 * names, and must stay valid. This replaces any earlier injection, and NULL injects nothing. */
MOCK_EXPORT void mock_fail(const char *name, int nth, int times, CUresult code);

/* cuMemcpy2DAsync "may fail" within a device unless its pitches are such as cuMemAllocPitch gives.
 * At first the mock accepts any. */
MOCK_EXPORT void mock_refuse_odd_pitches(bool refuses);

/* Shuts the driver down, as the exit of the process does. */
MOCK_EXPORT void mock_deinitialize(void);

#endif
