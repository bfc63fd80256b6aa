/* Chooses the protocol of each operation, and starts it. */
#ifndef ORIEL_UCX_PROTO_SELECT_H
#define ORIEL_UCX_PROTO_SELECT_H

#include "proto/proto.h"

/* The protocols that have a flush. The message protocol is the last, since it carries notices. */
enum { ORIEL_FLUSHED_PROTOS = 2 };
extern ORIEL_HIDDEN const oriel_proto_t *const oriel_flushed_protos[ORIEL_FLUSHED_PROTOS];

/* Checks the operation's range and starts it, for a target that the epoch has opened. Its counter,
 * if it has one, exists, and rises once the operation is done. Outside every lock. */
oriel_status_t oriel_proto_start(oriel_target_t *target, oriel_operation_t *operation);

/* The same for an operation that has bytes, and whose range is known and valid. */
oriel_status_t oriel_proto_start_checked(oriel_target_t *target, oriel_operation_t *operation);

/* The calling thread's number in this window, which is 0 unless the window is dynamic. */
int oriel_thread_number(const oriel_dev_win_t *win);

#endif
