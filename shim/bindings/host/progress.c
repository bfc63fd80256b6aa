#include "progress.h"

#include "clock.h"
#include "hook.h"
#include "runtime.h"
#include "stop.h"

#include <sched.h>

enum {
    /* A drive costs up to a microsecond, so they are spaced by time, counted out in calls. */
    DRIVE_PERIOD_NS = 30000,
    LONGEST_INTERVAL = 4096,
    /* Calls that are further apart than this have work between them. */
    SPIN_GAP_NS = 1500,
    RETIRE_TRIES = 1000
};

ORIEL_PER_THREAD oriel_pace_t oriel_pace;
bool oriel_progress_is_ready;
MPI_Comm oriel_private_comm = MPI_COMM_NULL;

/* Whoever sets this may use the receive and change what follows. Nobody blocks on it in a drive,
 * so the host may call back in. */
static bool is_busy;
static MPI_Request standing_receive = MPI_REQUEST_NULL;
static bool comm_may_be_a_sessions;

static bool try_claim(void)
{
    return !ORIEL_LOAD(is_busy) && !__atomic_exchange_n(&is_busy, true, __ATOMIC_ACQUIRE);
}

static void claim(void)
{
    while (!try_claim())
        sched_yield();
}

static void cancel_receive(void)
{
    if (standing_receive == MPI_REQUEST_NULL)
        return;
    PMPI_Cancel(&standing_receive);
    oriel_mpi.Wait(&standing_receive, MPI_STATUS_IGNORE);
}

/* Only testing an unfinished request makes every host advance. Nothing is ever sent to this one. */
static void test_receive(void)
{
    int finished;
    if (oriel_private_comm == MPI_COMM_NULL)
        return;
    if (standing_receive == MPI_REQUEST_NULL)
        PMPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, oriel_private_comm, &standing_receive);
    oriel_mpi.Test(&standing_receive, &finished, MPI_STATUS_IGNORE);
}

void oriel_progress_drive(void)
{
    if (!try_claim())
        return;
    test_receive();
    if (ORIEL_UNLIKELY(ORIEL_LOAD(oriel_runtime.is_ending)))
        cancel_receive(); /* there may be no later chance */
    ORIEL_STORE(is_busy, false);
}

void oriel_progress_drive_early(void)
{
    oriel_progress_drive();
    if (oriel_pace.countdown < 1 && ORIEL_LOAD(oriel_progress_is_ready))
        oriel_pace.countdown = 1;
}

void oriel_progress_hold(bool is_held)
{
    if (is_held)
        claim();
    else
        ORIEL_STORE(is_busy, false);
}

void oriel_progress_poll(oriel_patience_t patience)
{
    oriel_pace_t *pace = &oriel_pace;
    int64_t now = oriel_now(), calls = pace->interval + 1;
    int64_t gap = (now - pace->last_drive) / calls + 1;
    int64_t interval = DRIVE_PERIOD_NS / gap;
    /* Growing by steps keeps a short burst from delaying the slow calls after it. */
    interval = interval < 2 * calls ? interval : 2 * calls;
    pace->countdown = pace->interval =
        (int)(interval < LONGEST_INTERVAL ? interval : LONGEST_INTERVAL);

    if (pace->is_waiting)
        patience = ORIEL_PATIENCE_WAITING;
    pace->is_waiting = false;

    oriel_progress_drive();
    if (gap > SPIN_GAP_NS) {
        pace->spinning_since = now;
    } else if (now - pace->spinning_since >= patience) {
        sched_yield();
        pace->spinning_since = now = oriel_now();
    }
    pace->last_drive = now;
}

/* Never a duplicate, which would be collective and copy attributes, and never from MPI_COMM_SELF,
 * which a program of sessions lacks. */
static MPI_Comm make_private_comm(const oriel_members_t *members, MPI_Comm parent)
{
    enum { TAG = 0x6f72 };
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Group alone;
    PMPI_Group_incl(members->group, 1, &members->rank, &alone);
    if (parent != MPI_COMM_NULL)
        PMPI_Comm_create_group(parent, alone, TAG, &comm);
    else if (oriel_mpi.Comm_create_from_group != NULL)
        oriel_mpi.Comm_create_from_group(alone, "oriel.private", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                         &comm);
    PMPI_Group_free(&alone);
    if (comm == MPI_COMM_NULL)
        oriel_stop("the host could not make the one communicator that Oriel needs");
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

void oriel_progress_start(const oriel_members_t *members, MPI_Comm parent)
{
    MPI_Comm spare = MPI_COMM_NULL;
    if (ORIEL_LOAD(oriel_private_comm) == MPI_COMM_NULL)
        spare = make_private_comm(members, parent);
    claim();
    if (oriel_private_comm == MPI_COMM_NULL) {
        ORIEL_STORE(oriel_private_comm, spare);
        comm_may_be_a_sessions = ORIEL_LOAD(oriel_runtime.sessions) > 0;
        spare = MPI_COMM_NULL;
    }
    if (!ORIEL_LOAD(oriel_runtime.is_ending))
        oriel_hook_start();
    ORIEL_STORE(oriel_progress_is_ready, oriel_private_comm != MPI_COMM_NULL);
    ORIEL_STORE(is_busy, false);
    if (spare != MPI_COMM_NULL)
        PMPI_Comm_free(&spare);
}

void oriel_progress_retire(void)
{
    claim();
    oriel_hook_stop();
    for (int i = 0; i < RETIRE_TRIES && oriel_hook_is_lingering(); i++)
        test_receive();
    cancel_receive();
    ORIEL_STORE(is_busy, false);
}

void oriel_progress_forget_comm(void)
{
    ORIEL_STORE(oriel_progress_is_ready, false);
    ORIEL_STORE(oriel_private_comm, MPI_COMM_NULL);
    oriel_pace.countdown = 0;
}

void oriel_progress_leave_session(void)
{
    if (!comm_may_be_a_sessions)
        return;
    oriel_progress_retire();
    claim();
    cancel_receive();
    MPI_Comm comm = oriel_private_comm;
    oriel_progress_forget_comm();
    ORIEL_STORE(is_busy, false);
    if (comm != MPI_COMM_NULL)
        PMPI_Comm_free(&comm);
}
