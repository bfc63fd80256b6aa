/* OpenCoarrays is usually linked statically, so its symbols may be hidden or stripped. It is known
 * instead by how it starts: it makes a window on one int with the hint same_size, and next a
 * dynamic window without hints on the same communicator. */
#include "opencoarrays.h"

#include <string.h>

static bool is_status_window(int flavor, const oriel_win_params_t *params)
{
    return flavor == MPI_WIN_FLAVOR_CREATE && params->size == sizeof(int) &&
           params->disp_unit == 1 && params->hints.count == 1 &&
           strcmp(params->hints.items[0].key, "same_size") == 0;
}

bool oriel_opencoarrays_note_window(MPI_Comm comm, int flavor, const oriel_win_params_t *params)
{
    static _Thread_local bool follows_status_window;
    static _Thread_local MPI_Comm last_comm;
    bool is_its_window = follows_status_window && comm == last_comm &&
                         flavor == MPI_WIN_FLAVOR_DYNAMIC && params->hints.count == 0;
    /* It works on a duplicate of MPI_COMM_WORLD. */
    follows_status_window = comm != MPI_COMM_WORLD && is_status_window(flavor, params);
    last_comm = comm;
    return is_its_window;
}
