/* The tool interface. A variable or event that binds to a window describes the host's own one-sided
 * code, which never runs, and the host would take Oriel's handle for one of its own. */
#include "host/abi.h"
#include "loader.h"

/* Tools pass over a variable that gives this, as they must for one of a component not in use. */
static int refuse_window(const char *call, int index)
{
    oriel_log(ORIEL_LOG_INFO, "%s: index %d binds to the host's windows, and Oriel makes none",
              call, index);
    return MPI_T_ERR_INVALID_INDEX;
}

ORIEL_EXPORT int oriel_MPI_T_cvar_handle_alloc(int index, void *object, MPI_T_cvar_handle *handle,
                                               int *count)
{
    int bind = MPI_T_BIND_NO_OBJECT;
    PMPI_T_cvar_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &bind, NULL);
    return bind == MPI_T_BIND_MPI_WIN ? refuse_window("MPI_T_cvar_handle_alloc", index)
                                      : oriel_mpi.T_cvar_handle_alloc(index, object, handle, count);
}

ORIEL_EXPORT int oriel_MPI_T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void *object,
                                               MPI_T_pvar_handle *handle, int *count)
{
    int bind = MPI_T_BIND_NO_OBJECT;
    PMPI_T_pvar_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &bind, NULL, NULL,
                         NULL);
    return bind == MPI_T_BIND_MPI_WIN
               ? refuse_window("MPI_T_pvar_handle_alloc", index)
               : oriel_mpi.T_pvar_handle_alloc(session, index, object, handle, count);
}

ORIEL_EXPORT int oriel_MPI_T_event_handle_alloc(int index, void *object, MPI_Info info,
                                                void *registration)
{
    if (oriel_mpi.T_event_handle_alloc == NULL || oriel_mpi.T_event_get_info == NULL)
        return MPI_T_ERR_INVALID_INDEX; /* this host has no events */
    int bind = MPI_T_BIND_NO_OBJECT;
    oriel_mpi.T_event_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                               &bind);
    return bind == MPI_T_BIND_MPI_WIN
               ? refuse_window("MPI_T_event_handle_alloc", index)
               : oriel_mpi.T_event_handle_alloc(index, object, info, registration);
}
