/* Ordered delivery of messages between two processes: through the receiver's mailbox where that is
 * in reach, and otherwise through UCX. */
#ifndef ORIEL_UCX_TRANSPORT_TRANSPORT_H
#define ORIEL_UCX_TRANSPORT_TRANSPORT_H

#include "progress/engine.h"
#include "transport/shm.h"
#include "transport/ucp.h"

ORIEL_INLINE bool oriel_transport_is_shm(const oriel_process_t *process)
{
    return process->mailbox != NULL && oriel_config.ring &&
           oriel_config.force == ORIEL_FORCE_NOTHING;
}

/* Under the engine's lock. Takes the message, and never blocks. `completion` may be NULL. */
ORIEL_INLINE void oriel_transport_send(oriel_process_t *process, oriel_side_t side,
                                       oriel_message_t *message, oriel_completion_t *completion)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    message->completion = completion;
    if (oriel_transport_is_shm(process))
        oriel_shm_send(process, side, message);
    else
        oriel_ucp_send(process, side, message);
}

/* Under the engine's lock: counts the replies that are due from a process. While any is, waits poll
 * the transport that it will come through. */
ORIEL_INLINE void oriel_transport_expect_reply(const oriel_process_t *process, int change)
{
    if (!oriel_transport_is_shm(process))
        oriel_ucp_count(ORIEL_ORIGIN, ORIEL_OUTSTANDING_REPLY, change);
}

/* Needs no lock: a short message through shared memory that wakes nobody, and is lost if the inbox
 * is full. */
static inline void oriel_transport_send_hint(const oriel_process_t *process, const void *message,
                                             uint32_t length)
{
    assert(oriel_transport_is_shm(process));
    oriel_inbox_push(&process->mailbox->inbox, message, length);
}

/* Under the engine's lock: gives back all that this process holds of another. */
static inline void oriel_transport_disconnect(oriel_process_t *process)
{
    oriel_shm_disconnect(process);
    oriel_ucp_disconnect(process);
}

#endif
