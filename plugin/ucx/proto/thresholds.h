/* Every size at which an operation changes its way. `oriel --info` prints them. */
#ifndef ORIEL_UCX_PROTO_THRESHOLDS_H
#define ORIEL_UCX_PROTO_THRESHOLDS_H

#include "base/util.h"

#include <oriel/device.h>

/* The field, its value, and what it means. */
#define ORIEL_THRESHOLDS(X)                                                                        \
    X(copy, oriel_config.copy_min, "bytes from which the kernel copies private memory")            \
    X(shared_copy, 32 << 10, "bytes from which a waiting target does half of that copy")           \
    X(rdma, oriel_config.rkey_min, "bytes from which a put or get always goes by rkey")            \
    X(notified, oriel_max(oriel_config.rkey_min, 128 << 10), "the same, if it is notified")        \
    X(rdma_row, oriel_max(oriel_config.rkey_min, 4 << 10), "bytes in each row, if it has gaps")    \
    X(rdma_short, 4, "shorter ones that go by rkey between two flushes")                           \
    X(registration, ORIEL_REGISTER_AT_ONCE,                                                        \
      "bytes from which a buffer is registered at first use")                                      \
    X(rdma_gpu, oriel_max(oriel_config.rkey_min, 1 << 20),                                         \
      "bytes from which a GPU buffer goes by rkey, if it can")                                     \
    X(zero_copy, 128 << 10, "bytes from which messages leave from the buffer or the window")

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name */
#define ORIEL_THRESHOLD_FIELD(field, value, meaning) int64_t field;
typedef struct oriel_thresholds {
    ORIEL_THRESHOLDS(ORIEL_THRESHOLD_FIELD)
} oriel_thresholds_t;

extern ORIEL_HIDDEN oriel_thresholds_t oriel_thresholds;

/* Once the settings are read. */
void oriel_thresholds_init(void);
void oriel_thresholds_emit(oriel_emit_fn *emit, void *context);

#endif
