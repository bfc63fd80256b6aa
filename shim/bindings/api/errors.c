/* The C routines for error handlers and error strings. */
#include "host/codes.h"
#include "object/errhandler.h"
#include "object/raise.h"

#include <string.h>

static int create(const char *call, oriel_callback_t callback, MPI_Errhandler *handle)
{
    int class = oriel_errhandler_create(callback, handle);
    return class == MPI_SUCCESS ? class : oriel_raise(call, NULL, class);
}

ORIEL_EXPORT int oriel_MPI_Win_create_errhandler(MPI_Win_errhandler_function *function,
                                                 MPI_Errhandler *handle)
{
    return create("MPI_Win_create_errhandler", (oriel_callback_t){.c = function}, handle);
}

ORIEL_EXPORT int oriel_MPIX_Win_create_errhandler_x(oriel_extended_errhandler_fn *function,
                                                    void (*destructor)(void *), void *state,
                                                    MPI_Errhandler *handle)
{
    oriel_callback_t callback = {.extended = function, .destructor = destructor, .state = state};
    return create("MPIX_Win_create_errhandler_x", callback, handle);
}

ORIEL_EXPORT int oriel_MPI_Errhandler_free(MPI_Errhandler *handle)
{
    oriel_release_t result =
        handle != NULL ? oriel_errhandler_release(*handle) : ORIEL_RELEASE_FOREIGN;
    if (result == ORIEL_RELEASE_FOREIGN)
        return oriel_mpi.Errhandler_free(handle);
    if (result == ORIEL_RELEASE_STALE)
        return oriel_raise("MPI_Errhandler_free", NULL,
                           oriel_refuse(MPI_ERR_ARG, "the handler has been freed already"));
    *handle = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_set_errhandler(MPI_Win handle, MPI_Errhandler errhandler)
{
    static const char call[] = "MPI_Win_set_errhandler";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    int class = oriel_errhandler_set(win, errhandler);
    return class == MPI_SUCCESS ? class : oriel_raise(call, win, class);
}

ORIEL_EXPORT int oriel_MPI_Win_get_errhandler(MPI_Win handle, MPI_Errhandler *errhandler)
{
    static const char call[] = "MPI_Win_get_errhandler";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (errhandler == NULL)
        return oriel_raise(call, win, oriel_refuse_null("errhandler"));
    *errhandler = oriel_errhandler_get(win);
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_call_errhandler(MPI_Win handle, int code)
{
    static const char call[] = "MPI_Win_call_errhandler";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (oriel_errhandler_is_fatal(win))
        PMPI_Error_string(code, text, &length);
    oriel_refuse(code, "the application raised code %d%s%s", code, *text != '\0' ? ": " : "", text);
    oriel_raise_code(call, win, code);
    return MPI_SUCCESS;
}

/* Oriel keeps the strings of its codes, because MPICH 4.0 loses those that it is given. */
ORIEL_EXPORT int oriel_MPI_Error_string(int code, char *text, int *length)
{
    if (text == NULL || length == NULL || !oriel_code_text(code, text))
        return oriel_mpi.Error_string(code, text, length);
    *length = (int)strlen(text);
    return MPI_SUCCESS;
}
