/* Completes this rank's operations on some targets, in one round trip for all. Outside every lock.
 *
 * Each reports an operation that a target has refused: any, if the flush ends an epoch or this
 * thread has none of its own to complete, and otherwise only one of its own. */
#ifndef ORIEL_UCX_PROTO_FLUSH_H
#define ORIEL_UCX_PROTO_FLUSH_H

#include "proto/proto.h"

/* `notice` is as in oriel_flush_t, and has left this process on return. */
oriel_status_t oriel_flush_targets(oriel_wait_t *wait, oriel_target_t *const *targets, int count,
                                   oriel_level_t level, unsigned notice);
oriel_status_t oriel_flush_target(oriel_wait_t *wait, oriel_target_t *target, oriel_level_t level);
oriel_status_t oriel_flush_window(oriel_wait_t *wait, oriel_dev_win_t *win, oriel_level_t level);

#endif
