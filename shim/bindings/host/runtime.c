#include "runtime.h"

#include <dlfcn.h>

oriel_mpi_t oriel_mpi;
oriel_device_v1_t oriel_device;
oriel_runtime_t oriel_runtime;

static void *host_library;

#define FIND(field, symbol) (oriel_mpi.field = (__typeof__(oriel_mpi.field))dlsym(host, symbol))
#define FIND_STANDARD(name) FIND(name, "PMPI_" #name)

void oriel_runtime_find_routines(void *host)
{
    host_library = host;
    FIND_STANDARD(Alloc_mem);
    FIND_STANDARD(Free_mem);
    FIND_STANDARD(Comm_delete_attr);
    FIND_STANDARD(Errhandler_free);
    FIND_STANDARD(Error_string);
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
    FIND_STANDARD(Request_get_status_all);
#if defined(ORIEL_ABI_MPICH)
    FIND(polled_request_start, "PMPIX_Grequest_start");
    FIND(async_start, "PMPIX_Async_start");
#elif defined(ORIEL_ABI_OMPI)
    FIND(progress_register, "opal_progress_register");
    FIND(progress_unregister, "opal_progress_unregister");
#endif
}

void *oriel_runtime_routine(const char *name, void **cache)
{
    void *routine = ORIEL_LOAD(*cache);
    if (routine == NULL) {
        routine = dlsym(host_library, name);
        (void)dlerror(); /* the program's next dlerror() must not report this search */
        ORIEL_STORE(*cache, routine);
    }
    return routine;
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
