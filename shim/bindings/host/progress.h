/* Oriel drives the host, and starts and stops the hook by which the host drives the device. */
#ifndef ORIEL_BINDINGS_PROGRESS_H
#define ORIEL_BINDINGS_PROGRESS_H

#include "members.h"

/* How long a thread may repeat a call back to back before it offers its core to others, in
 * nanoseconds. A run of syncs or tests can only be a wait. A run of flushes may be useful work,
 * and each offer can cost it a whole time slice. */
typedef enum oriel_patience {
    ORIEL_PATIENCE_WAITING = 30000,
    ORIEL_PATIENCE_WORKING = 500000
} oriel_patience_t;

typedef struct oriel_pace {
    int countdown, interval; /* calls until the host is driven, and between two drives */
    int64_t last_drive, spinning_since;
    bool is_waiting; /* since the last drive, a call has shown that the thread only waits */
} oriel_pace_t;

extern ORIEL_HIDDEN ORIEL_PER_THREAD oriel_pace_t oriel_pace;
extern ORIEL_HIDDEN bool oriel_progress_is_ready;
/* A communicator of this process alone, on which errors return. See oriel_progress_prepare. */
extern ORIEL_HIDDEN MPI_Comm oriel_private_comm;

/* Makes the private communicator and starts the hook, unless they exist. `parent` is the window's
 * communicator while there is one, and otherwise MPI_COMM_NULL. */
ORIEL_COLD void oriel_progress_start(const oriel_members_t *members, MPI_Comm parent);

/* The end of any session may take both away from the windows of another. */
ORIEL_INLINE void oriel_progress_prepare(const oriel_members_t *members)
{
    if (ORIEL_UNLIKELY(!ORIEL_LOAD(oriel_progress_is_ready)))
        oriel_progress_start(members, MPI_COMM_NULL);
}

/* Lets the host advance its traffic, unless another thread is doing so. */
void oriel_progress_drive(void);
/* The same for a device that waits. The call that it waits in then need not drive again. */
void oriel_progress_drive_early(void);

/* Whether this call of a kind that programs poll with is the one to call oriel_progress_poll. */
ORIEL_INLINE bool oriel_progress_is_due(void)
{
    return ORIEL_UNLIKELY(--oriel_pace.countdown < 0);
}

/* Drives the host, and yields if this thread has been spinning. */
void oriel_progress_poll(oriel_patience_t patience);

/* While it is held, nothing drives the host. */
void oriel_progress_hold(bool is_held);

/* Stops the hook and the standing receive. Driving still works, more slowly. */
void oriel_progress_retire(void);
void oriel_progress_leave_session(void);
/* After MPI_Finalize, which takes the private communicator with it. */
void oriel_progress_forget_comm(void);

#endif
