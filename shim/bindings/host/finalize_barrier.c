#include "finalize_barrier.h"

#include "members.h"
#include "progress.h"
#include "runtime.h"

#include <pthread.h>
#include <string.h>

static bool all_have_device;

static bool host_can_hang;

static void examine_host(void)
{
    static char version[8192]; /* the longest MPI_MAX_LIBRARY_VERSION_STRING of any ABI */
    int length;
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, "\n")] = '\0';
    host_can_hang =
        strstr(version, "MPICH Version:") == version && strstr(version, "\t4.0") != NULL;
}

/* The host comes first, since Open MPI refuses to compare a session's communicator with another. */
void oriel_finalize_barrier_note_window(MPI_Comm comm, int ranks)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_host);
    if (!host_can_hang || ORIEL_LOAD(all_have_device) || ranks == 1 || !oriel_runtime_has_world())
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
