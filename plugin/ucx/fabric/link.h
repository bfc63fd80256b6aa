/* Ordered delivery of messages between two processes: through the receiver's mailbox where that is
 * in reach, and otherwise through UCX. */
#ifndef ORIEL_UCX_FABRIC_LINK_H
#define ORIEL_UCX_FABRIC_LINK_H

#include "fabric/farlink.h"
#include "fabric/nearlink.h"

ORIEL_INLINE bool oriel_link_is_near(const oriel_process_t *process)
{
    return process->mailbox != NULL && oriel_config.ring &&
           oriel_config.force == ORIEL_FORCE_NOTHING;
}

/* Under the engine's lock. Takes the message, and never blocks. `completion` may be NULL. */
ORIEL_INLINE void oriel_link_send(oriel_process_t *process, oriel_side_t side,
                                  oriel_message_t *message, oriel_completion_t *completion)
{
    message->completion = completion;
    if (oriel_link_is_near(process))
        oriel_nearlink_send(process, side, message);
    else
        oriel_farlink_send(process, side, message);
}

/* Under the engine's lock: gives back all that this process holds of another. */
static inline void oriel_link_disconnect(oriel_process_t *process)
{
    oriel_nearlink_disconnect(process);
    oriel_farlink_disconnect(process);
}

#endif
