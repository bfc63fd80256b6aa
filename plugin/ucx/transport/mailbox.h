/* What a process keeps in shared memory for its neighbours: its inbox, and whether it is looking.
 *
 * A message wakes nobody, for that is slow. Its sender watches the inbox until it has been read,
 * and rings the doorbell, a socket that the progress thread sleeps on, if the owner has no
 * heartbeat. */
#ifndef ORIEL_UCX_TRANSPORT_MAILBOX_H
#define ORIEL_UCX_TRANSPORT_MAILBOX_H

#include "transport/inbox.h"

typedef struct oriel_mailbox {
    uint64_t uid; /* its owner's */
    _Alignas(128) _Atomic(int64_t) heartbeat;
    _Alignas(128) atomic_bool needs_doorbell;    /* the progress thread sleeps */
    _Alignas(128) _Atomic(uint64_t) shared_copy; /* see proto/copy.c */
    oriel_inbox_t inbox;
} oriel_mailbox_t;

#endif
