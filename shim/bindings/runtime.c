/* The life of the bindings: their start, the device, and the end of MPI. */
#include "runtime.h"

#include "datatype.h"
#include "error.h"
#include "farewell.h"
#include "members.h"
#include "predefined.h"
#include "progress.h"
#include "request.h"
#include "start.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

oriel_mpi_t oriel_mpi;
oriel_device_v1_t oriel_device;
oriel_runtime_t oriel_runtime;

static char bundled_devices[PATH_MAX];
static char why_no_device[ORIEL_MESSAGE_MAX];

#define FIND(field, symbol) (oriel_mpi.field = (__typeof__(oriel_mpi.field))dlsym(host, symbol))
#define FIND_STANDARD(name) FIND(name, "PMPI_" #name)

ORIEL_EXPORT oriel_start_fn oriel_bindings_start;

void oriel_bindings_start(void *host, const char *devices)
{
    FIND_STANDARD(Alloc_mem);
    FIND_STANDARD(Free_mem);
    FIND_STANDARD(Comm_delete_attr);
    FIND_STANDARD(Errhandler_free);
    FIND_STANDARD(Error_string);
    FIND_STANDARD(Request_get_status);
    FIND_STANDARD(Finalize);
    FIND_STANDARD(Session_init);
    FIND_STANDARD(Session_finalize);
    FIND_STANDARD(Group_from_session_pset);
    FIND_STANDARD(Comm_create_from_group);
    FIND_STANDARD(Type_get_envelope_c);
    FIND_STANDARD(Type_get_contents_c);
    FIND_STANDARD(Request_get_status_all);
#if defined(ORIEL_ABI_MPICH)
    FIND(polled_request_start, "PMPIX_Grequest_start");
    FIND(async_start, "PMPIX_Async_start");
#elif defined(ORIEL_ABI_OMPI)
    FIND(progress_register, "opal_progress_register");
    FIND(progress_unregister, "opal_progress_unregister");
#endif
    (void)snprintf(bundled_devices, sizeof bundled_devices, "%s", devices);
    if (!oriel_settings_choose_host())
        oriel_settings_check_names();
}

bool oriel_runtime_has_world(void)
{
    int initialized = 0, finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    return initialized && !finalized;
}

bool oriel_runtime_has_mpi(void)
{
    return ORIEL_LOAD(oriel_runtime.sessions) > 0 || oriel_runtime_has_world();
}

static void load_device(void)
{
    static const oriel_host_t host = {.size = sizeof host,
                                      .fail = oriel_fail,
                                      .log = oriel_log,
                                      .progress = oriel_progress_drive};
    if (oriel_settings_check_values() != ORIEL_OK ||
        oriel_device_load(bundled_devices, &host, &oriel_device) != ORIEL_OK) {
        (void)snprintf(why_no_device, sizeof why_no_device, "%s", oriel_failure());
        return;
    }
    oriel_predefined_start();
    int level = MPI_THREAD_MULTIPLE;
    if (oriel_runtime_has_world())
        PMPI_Query_thread(&level);
    if (level == MPI_THREAD_MULTIPLE)
        ORIEL_STORE(oriel_runtime.is_threaded, true);
    ORIEL_STORE(oriel_runtime.has_device, true);
}

void oriel_runtime_start(const char *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (ORIEL_LIKELY(ORIEL_LOAD(oriel_runtime.has_device)))
        return;
    if (!oriel_runtime_has_mpi())
        oriel_stop("%s: MPI is not initialised", call);
    pthread_once(&once, load_device);
    if (!oriel_runtime.has_device)
        oriel_stop("%s: %s", call, why_no_device);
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
        oriel_runtime_start(call);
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
    oriel_farewell();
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
        oriel_error_forget_codes();
    }
    int code = oriel_mpi.Session_finalize(session);
    if (code == MPI_SUCCESS)
        __atomic_sub_fetch(&oriel_runtime.sessions, 1, __ATOMIC_ACQ_REL);
    return code;
}
