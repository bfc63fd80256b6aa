#include "finalize_barrier.h"

#include "members.h"
#include "progress.h"
#include "runtime.h"

#include <string.h>

static bool all_have_device;

static bool host_can_hang(void)
{
    const char *version = oriel_runtime_version();
    return strstr(version, "MPICH Version:") == version && strstr(version, "\t4.0") != NULL;
}

/* The host comes first, since Open MPI refuses to compare a session's communicator with another. */
void oriel_finalize_barrier_note_window(MPI_Comm comm, int ranks)
{
    if (ORIEL_LOAD(all_have_device) || ranks == 1 || !host_can_hang() || !oriel_runtime_has_world())
        return;
    int relation;
    PMPI_Comm_compare(comm, MPI_COMM_WORLD, &relation);
    if (relation != MPI_UNEQUAL)
        ORIEL_STORE(all_have_device, true);
}

void oriel_finalize_barrier(void)
{
    if (!all_have_device)
        return;
    oriel_gather_t gather;
    oriel_members_t *members = oriel_members_of("MPI_Finalize", MPI_COMM_WORLD);
    oriel_win_params_t params = {.comm = oriel_gather_start(&gather, MPI_COMM_WORLD, members),
                                 .disp_unit = 1};
    oriel_dev_win_t *meeting;
    if (oriel_device.MPID_Win_create_dynamic(&params, &meeting) == ORIEL_OK) {
        oriel_progress_hold(true);
        oriel_device.MPID_Win_free(meeting);
        oriel_progress_hold(false);
    }
    oriel_members_release(members);
}
