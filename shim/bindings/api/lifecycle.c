/* The start of the bindings, and the end of MPI: MPI_Finalize and sessions. */
#include "datatype/cache.h"
#include "host/child.h"
#include "host/codes.h"
#include "host/device.h"
#include "host/finalize_barrier.h"
#include "host/members.h"
#include "host/progress.h"
#include "host/runtime.h"
#include "loader.h"
#include "object/request.h"
#include "start.h"

ORIEL_EXPORT void oriel_bindings_exit(void)
{
    if (ORIEL_LOAD(oriel_runtime.has_device))
        oriel_device.MPID_Exit();
}

ORIEL_EXPORT oriel_start_fn oriel_bindings_start;

void oriel_bindings_start(void *host, const char *devices)
{
    oriel_runtime_find_routines(host);
    oriel_device_set_directory(devices);
    oriel_child_set_directory(devices);
    if (!oriel_settings_choose_host())
        oriel_settings_check_names();
}

static bool has_layer(void)
{
    oriel_chain_t chain;
    return oriel_chain_parse(&chain) == ORIEL_OK && chain.count > 1;
}

/* `job` is MPI_COMM_NULL unless a layer is selected. */
static void finalize_device(const char *call, MPI_Comm job)
{
    if (job != MPI_COMM_NULL) {
        oriel_gather_t gather;
        oriel_device_require(call);
        oriel_members_t *members = oriel_members_of(call, job);
        oriel_comm_t comm = oriel_gather_start(&gather, job, members);
        oriel_device.MPID_Finalize(&comm);
        oriel_members_release(members);
    } else if (oriel_runtime.has_device) {
        oriel_device.MPID_Finalize(NULL);
    } else if (oriel_settings_check_values() != ORIEL_OK) {
        oriel_log(ORIEL_LOG_WARN, "%s", oriel_failure());
    }
}

ORIEL_EXPORT int oriel_MPI_Finalize(void)
{
    if (oriel_runtime.is_ending || !oriel_runtime_has_world())
        return oriel_mpi.Finalize();
    finalize_device("MPI_Finalize", has_layer() ? MPI_COMM_WORLD : MPI_COMM_NULL);
    oriel_requests_finish();
    ORIEL_STORE(oriel_runtime.is_ending, true);
    oriel_progress_retire();
    oriel_finalize_barrier();
    int code = oriel_mpi.Finalize();
    oriel_progress_forget_comm();
    ORIEL_STORE(oriel_runtime.is_ending, false);
    return code;
}

ORIEL_EXPORT int oriel_MPI_Session_init(MPI_Info info, MPI_Errhandler handler,
                                        oriel_session_t *session)
{
    if (oriel_mpi.Session_init == NULL)
        return MPI_ERR_UNSUPPORTED_OPERATION;
    int code = oriel_mpi.Session_init(info, handler, session);
    if (code == MPI_SUCCESS) {
        ORIEL_STORE(oriel_runtime.is_threaded, true); /* each session has a level of its own */
        __atomic_add_fetch(&oriel_runtime.sessions, 1, __ATOMIC_ACQ_REL);
    }
    return code;
}

static void finalize_device_in_session(oriel_session_t session)
{
    MPI_Comm job = MPI_COMM_NULL;
    MPI_Group everyone;
    if (has_layer() &&
        oriel_mpi.Group_from_session_pset(session, "mpi://WORLD", &everyone) == MPI_SUCCESS) {
        oriel_mpi.Comm_create_from_group(everyone, "oriel.job", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                         &job);
        PMPI_Group_free(&everyone);
    }
    finalize_device("MPI_Session_finalize", job);
    if (job != MPI_COMM_NULL)
        PMPI_Comm_free(&job);
}

ORIEL_EXPORT int oriel_MPI_Session_finalize(oriel_session_t *session)
{
    if (oriel_mpi.Session_finalize == NULL)
        return MPI_ERR_UNSUPPORTED_OPERATION;
    bool is_last =
        session != NULL && ORIEL_LOAD(oriel_runtime.sessions) == 1 && !oriel_runtime_has_world();
    int world_was_used = 0;
    PMPI_Finalized(&world_was_used);
    if (is_last && !world_was_used)
        finalize_device_in_session(*session);
    oriel_requests_finish();
    oriel_progress_leave_session();
    if (is_last) {
        /* The host may shut down now, and start afresh for a later session. */
        oriel_members_forget_key();
        oriel_datatype_forget_all();
        oriel_codes_forget();
    }
    int code = oriel_mpi.Session_finalize(session);
    if (code == MPI_SUCCESS)
        __atomic_sub_fetch(&oriel_runtime.sessions, 1, __ATOMIC_ACQ_REL);
    return code;
}
