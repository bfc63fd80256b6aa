#include "raise.h"

#include "errhandler.h"
#include "host/codes.h"
#include "host/runtime.h"
#include "host/stop.h"

#include <stdio.h>
#include <stdlib.h>

int oriel_refuse_rank(const oriel_win_t *win, int rank)
{
    return oriel_refuse(MPI_ERR_RANK, "rank %d is not in the window, which has ranks 0 to %u", rank,
                        win->nranks - 1);
}

static void compose(const char *call, oriel_win_t *win, int class, char text[ORIEL_MESSAGE_MAX])
{
    char where[MPI_MAX_OBJECT_NAME + 64] = "";
    if (win != NULL) {
        pthread_mutex_lock(&win->guard);
        bool is_named = win->name[0] != '\0';
        (void)snprintf(where, sizeof where, " (rank %d of window %d%s%s%s)", win->members->rank,
                       oriel_win_to_int(win->handle) - ORIEL_WIN_TAG, is_named ? " \"" : "",
                       win->name, is_named ? "\"" : "");
        pthread_mutex_unlock(&win->guard);
    }
    (void)snprintf(text, ORIEL_MESSAGE_MAX, "%s: %s: %s%s", call, oriel_class_name(class),
                   oriel_failure(), where);
}

static bool comm_is_fatal(MPI_Comm comm)
{
    MPI_Errhandler handler;
    if (PMPI_Comm_get_errhandler(comm, &handler) != MPI_SUCCESS)
        return true;
    bool is_fatal = handler == MPI_ERRORS_ARE_FATAL || handler == ORIEL_ERRORS_ABORT;
    oriel_mpi.Errhandler_free(&handler);
    return is_fatal;
}

/* An error that has no object belongs to MPI_COMM_WORLD until MPI-3.1 and to MPI_COMM_SELF since.
 * A program that has asked to handle errors on only the other one gets them there. */
static MPI_Comm own_comm(void)
{
    if (!oriel_runtime_has_world())
        return MPI_COMM_NULL;
    int version, subversion;
    PMPI_Get_version(&version, &subversion);
    bool prefers_self =
        version >= 4 ? !comm_is_fatal(MPI_COMM_SELF) : comm_is_fatal(MPI_COMM_WORLD);
    return prefers_self ? MPI_COMM_SELF : MPI_COMM_WORLD;
}

int oriel_raise_on_comm(const char *call, MPI_Comm comm, int class)
{
    char text[ORIEL_MESSAGE_MAX];
    compose(call, NULL, class, text);
    if (comm == MPI_COMM_NULL)
        comm = own_comm();
    if (comm == MPI_COMM_NULL || comm_is_fatal(comm))
        oriel_stop_with_status(text, class);
    oriel_log(ORIEL_LOG_INFO, "%s", text);
    int code = oriel_code_for(class, text);
    PMPI_Comm_call_errhandler(comm, code);
    return code;
}

static int raise_on_win(const char *call, oriel_win_t *win, int class, const int *given_code)
{
    char text[ORIEL_MESSAGE_MAX];
    compose(call, win, class, text);
    if (oriel_errhandler_is_fatal(win))
        oriel_stop_with_status(text, class > 0 && class < ORIEL_CLASS_LIMIT ? class : EXIT_FAILURE);
    oriel_log(ORIEL_LOG_INFO, "%s", text);
    int code = given_code != NULL ? *given_code : oriel_code_for(class, text);
    oriel_errhandler_invoke(win, code);
    return code;
}

int oriel_raise(const char *call, oriel_win_t *win, int class)
{
    return win != NULL ? raise_on_win(call, win, class, NULL)
                       : oriel_raise_on_comm(call, MPI_COMM_NULL, class);
}

int oriel_raise_code(const char *call, oriel_win_t *win, int code)
{
    /* Asking the host for the class of a made-up code would be an error of its own. */
    return raise_on_win(call, win, code, &code);
}

int oriel_raise_class_and_code(const char *call, oriel_win_t *win, int class, int code)
{
    return raise_on_win(call, win, class, &code);
}

int oriel_raise_status(const char *call, oriel_win_t *win, oriel_status_t status)
{
    return oriel_raise(call, win, oriel_status_class(status));
}

int oriel_raise_bad_win(const char *call, MPI_Win handle)
{
    if (handle == MPI_WIN_NULL)
        return oriel_raise(call, NULL, oriel_refuse(MPI_ERR_WIN, "the window is MPI_WIN_NULL"));
    return oriel_raise(call, NULL,
                       oriel_refuse(MPI_ERR_WIN, "%#zx is not a window, or has been freed",
                                    (size_t)ORIEL_HANDLE_BITS(handle)));
}
