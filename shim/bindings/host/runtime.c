#include "runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

oriel_mpi_t oriel_mpi;
oriel_device_v1_t oriel_device;
oriel_runtime_t oriel_runtime;

#define FIND(field, symbol) (oriel_mpi.field = (__typeof__(oriel_mpi.field))dlsym(host, symbol))
#define FIND_STANDARD(name) FIND(name, "PMPI_" #name)

void oriel_runtime_find_routines(void *host)
{
    oriel_runtime.host = host;
    FIND_STANDARD(Alloc_mem);
    FIND_STANDARD(Free_mem);
    FIND_STANDARD(Comm_delete_attr);
    FIND_STANDARD(Errhandler_free);
    FIND_STANDARD(Error_string);
    FIND_STANDARD(Wait);
    FIND_STANDARD(Waitany);
    FIND_STANDARD(Waitsome);
    FIND_STANDARD(Waitall);
    FIND_STANDARD(Test);
    FIND_STANDARD(Testany);
    FIND_STANDARD(Testsome);
    FIND_STANDARD(Testall);
    FIND_STANDARD(Request_get_status);
    FIND_STANDARD(Comm_spawn);
    FIND_STANDARD(Comm_spawn_multiple);
    FIND_STANDARD(T_cvar_handle_alloc);
    FIND_STANDARD(T_pvar_handle_alloc);
    FIND_STANDARD(T_event_handle_alloc);
    FIND_STANDARD(T_event_get_info);
    FIND_STANDARD(Finalize);
    FIND_STANDARD(Session_init);
    FIND_STANDARD(Session_finalize);
    FIND_STANDARD(Group_from_session_pset);
    FIND_STANDARD(Comm_create_from_group);
    FIND_STANDARD(Type_get_envelope_c);
    FIND_STANDARD(Type_get_contents_c);
#if defined(ORIEL_ABI_MPICH)
    FIND(polled_request_start, "PMPIX_Grequest_start");
    FIND(async_start, "PMPIX_Async_start");
#elif defined(ORIEL_ABI_STANDARD)
    FIND(polled_request_start, "MPIX_Grequest_start");
#elif defined(ORIEL_ABI_OMPI)
    FIND(progress_register, "opal_progress_register");
    FIND(progress_unregister, "opal_progress_unregister");
#endif
}

void *oriel_runtime_routine(const char *name, void **cache)
{
    void *routine = ORIEL_LOAD(*cache);
    if (routine == NULL) {
        routine = dlsym(oriel_runtime.host, name);
        (void)dlerror(); /* the program's next dlerror() must not report this search */
        ORIEL_STORE(*cache, routine);
    }
    return routine;
}

static char version[8192]; /* the longest MPI_MAX_LIBRARY_VERSION_STRING of any ABI */

static void read_version(void)
{
    int length;
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, "\n")] = '\0';
}

const char *oriel_runtime_version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_version);
    return version;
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
