/* The tool interface. A variable or event that binds to a window describes the host's own one-sided
 * code, which runs only for a declined window. The host would take Oriel's handle for its own. */
#include "loader.h"
#include "object/window.h"

/* Replaces a window by the host's, and returns false if there is none. The caller then gives
 * MPI_T_ERR_INVALID_INDEX, which tools pass over, as they must for a component not in use. */
static bool translate(const char *call, int index, int bind, void **object)
{
    if (bind != MPI_T_BIND_MPI_WIN)
        return true;
    oriel_win_t *win = *object != NULL ? oriel_win_lookup_any(*(MPI_Win *)*object) : NULL;
    if (win != NULL && win->is_declined) {
        *object = (void *)&win->host_window;
        return true;
    }
    oriel_log(ORIEL_LOG_INFO, "%s: index %d binds to the host's windows, and this is not one", call,
              index);
    return false;
}

ORIEL_EXPORT int oriel_MPI_T_cvar_handle_alloc(int index, void *object, MPI_T_cvar_handle *handle,
                                               int *count)
{
    int bind = MPI_T_BIND_NO_OBJECT;
    PMPI_T_cvar_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &bind, NULL);
    return translate("MPI_T_cvar_handle_alloc", index, bind, &object)
               ? oriel_mpi.T_cvar_handle_alloc(index, object, handle, count)
               : MPI_T_ERR_INVALID_INDEX;
}

ORIEL_EXPORT int oriel_MPI_T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void *object,
                                               MPI_T_pvar_handle *handle, int *count)
{
    int bind = MPI_T_BIND_NO_OBJECT;
    PMPI_T_pvar_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &bind, NULL, NULL,
                         NULL);
    return translate("MPI_T_pvar_handle_alloc", index, bind, &object)
               ? oriel_mpi.T_pvar_handle_alloc(session, index, object, handle, count)
               : MPI_T_ERR_INVALID_INDEX;
}

ORIEL_EXPORT int oriel_MPI_T_event_handle_alloc(int index, void *object, MPI_Info info,
                                                void *registration)
{
    if (oriel_mpi.T_event_handle_alloc == NULL || oriel_mpi.T_event_get_info == NULL)
        return MPI_T_ERR_INVALID_INDEX; /* this host has no events */
    int bind = MPI_T_BIND_NO_OBJECT;
    oriel_mpi.T_event_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                               &bind);
    return translate("MPI_T_event_handle_alloc", index, bind, &object)
               ? oriel_mpi.T_event_handle_alloc(index, object, info, registration)
               : MPI_T_ERR_INVALID_INDEX;
}
