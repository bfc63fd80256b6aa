/* MPI-5.0 15.3.2, "Binding MPI Tool Information Interface Variables to MPI Objects": a tool that
 * tries every variable is refused those of the host's windows, and gets the others as usual. */
#include "long_window.h"

#include <stdio.h>

static int refused, bound;

static void try_performance_variables(MPI_Win win)
{
    int variables, count, bind, other;
    MPI_T_pvar_session session;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_num(&variables);
    for (int i = 0; i < variables; i++) {
        MPI_T_pvar_handle handle;
        if (MPI_T_pvar_get_info(i, NULL, NULL, &other, &other, NULL, NULL, NULL, NULL, &bind,
                                &other, &other, &other) != MPI_SUCCESS ||
            bind != MPI_T_BIND_MPI_WIN)
            continue;
        REQUIRE(MPI_T_pvar_handle_alloc(session, i, &win, &handle, &count) ==
                MPI_T_ERR_INVALID_INDEX);
        refused++;
    }
    MPI_T_pvar_session_free(&session);
}

static void try_control_variables(MPI_Win win)
{
    int variables, count, bind, other;
    MPI_T_cvar_get_num(&variables);
    for (int i = 0; i < variables; i++) {
        MPI_T_cvar_handle handle;
        if (MPI_T_cvar_get_info(i, NULL, NULL, &other, NULL, NULL, NULL, NULL, &bind, &other) !=
            MPI_SUCCESS)
            continue;
        if (bind == MPI_T_BIND_MPI_WIN) {
            REQUIRE(MPI_T_cvar_handle_alloc(i, &win, &handle, &count) == MPI_T_ERR_INVALID_INDEX);
            refused++;
        } else if (bind == MPI_T_BIND_NO_OBJECT &&
                   MPI_T_cvar_handle_alloc(i, NULL, &handle, &count) == MPI_SUCCESS) {
            MPI_T_cvar_handle_free(&handle);
            bound++;
        }
    }
}

int main(int argc, char **argv)
{
    int provided;
    long *cells;
    MPI_Init(&argc, &argv);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, 1, &cells);
    try_performance_variables(win);
    try_control_variables(win);
    REQUIRE(bound > 0);
    require_working(win, MPI_COMM_WORLD);
    printf("%d variables were refused\n", refused);
    MPI_Win_free(&win);
    MPI_T_finalize();
    return MPI_Finalize();
}
