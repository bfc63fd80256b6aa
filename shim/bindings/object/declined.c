#include "declined.h"

#include "host/runtime.h"
#include "raise.h"

#include <string.h>

/* Oriel's own routine hides the host's, so that is looked up. */
#define HOST(name) ((__typeof__(name) *)oriel_runtime_routine("P" #name, &(void *){NULL}))

int oriel_declined_agree(const char *call, MPI_Comm comm, const oriel_win_params_t *params)
{
    enum { REFUSED, NAMED, TOLD, FACTS };
    static bool has_been_told;
    int any[FACTS] = {[REFUSED] = params->refused != ORIEL_OK,
                      [NAMED] = !params->may_decline,
                      [TOLD] = ORIEL_LOAD(has_been_told)};
    if (PMPI_Allreduce(MPI_IN_PLACE, any, FACTS, MPI_INT, MPI_MAX, comm) != MPI_SUCCESS)
        return oriel_refuse(MPI_ERR_OTHER, "the host could not make a reduction");
    if (any[REFUSED])
        return oriel_refuse(MPI_ERR_OTHER, "the arguments of a rank were refused");
    if (any[NAMED])
        return oriel_refuse(MPI_ERR_OTHER,
                            "%s; the host would serve this window if no device were named",
                            oriel_failure());
    ORIEL_STORE(has_been_told, true);
    if (params->comm.rank == 0)
        oriel_log(any[TOLD] ? ORIEL_LOG_INFO : ORIEL_LOG_WARN,
                  "%s: Oriel steps aside, and the host MPI serves this window and others like it: "
                  "%s",
                  call, oriel_failure());
    return MPI_SUCCESS;
}

static int create_with_large_unit(oriel_win_t *win, MPI_Aint unit, MPI_Info info, MPI_Comm comm)
{
    typedef int create_fn(void *, MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, MPI_Win *);
    typedef int allocate_fn(MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, void *, MPI_Win *);
    const char *name = win->flavor == MPI_WIN_FLAVOR_CREATE     ? "PMPI_Win_create_c"
                       : win->flavor == MPI_WIN_FLAVOR_ALLOCATE ? "PMPI_Win_allocate_c"
                                                                : "PMPI_Win_allocate_shared_c";
    void *routine = oriel_runtime_routine(name, &(void *){NULL});
    if (routine == NULL)
        return oriel_raise_on_comm(
            name + 1, comm,
            oriel_refuse(MPI_ERR_DISP, "disp_unit %jd is too large for the host", (intmax_t)unit));
    if (win->flavor == MPI_WIN_FLAVOR_CREATE)
        return ((create_fn *)routine)(win->base, win->size, unit, info, comm, &win->host_window);
    return ((allocate_fn *)routine)(win->size, unit, info, comm, (void *)&win->base,
                                    &win->host_window);
}

static int create(oriel_win_t *win, int unit, MPI_Info info, MPI_Comm comm)
{
    void *baseptr = (void *)&win->base;
    switch (win->flavor) {
    case MPI_WIN_FLAVOR_CREATE:
        return HOST(MPI_Win_create)(win->base, win->size, unit, info, comm, &win->host_window);
    case MPI_WIN_FLAVOR_ALLOCATE:
        return HOST(MPI_Win_allocate)(win->size, unit, info, comm, baseptr, &win->host_window);
    case MPI_WIN_FLAVOR_SHARED:
        return HOST(MPI_Win_allocate_shared)(win->size, unit, info, comm, baseptr,
                                             &win->host_window);
    default:
        return HOST(MPI_Win_create_dynamic)(info, comm, &win->host_window);
    }
}

int oriel_declined_create(oriel_win_t *win, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm)
{
    int code = disp_unit <= INT_MAX ? create(win, (int)disp_unit, info, comm)
                                    : create_with_large_unit(win, disp_unit, info, comm);
    if (code != MPI_SUCCESS)
        return code;
    /* Errors come back to Oriel, which keeps the program's handler. */
    HOST(MPI_Win_set_errhandler)(win->host_window, MPI_ERRORS_RETURN);
    int *model, has_model = 0;
    HOST(MPI_Win_get_attr)(win->host_window, MPI_WIN_MODEL, (void *)&model, &has_model);
    if (has_model)
        win->model = *model;
    oriel_win_set_declined(win);
    return MPI_SUCCESS;
}

int oriel_declined_free(oriel_win_t *win)
{
    return HOST(MPI_Win_free)(&win->host_window);
}

int oriel_declined_finish(const char *call, oriel_win_t *win, int code)
{
    if (ORIEL_LIKELY(code == MPI_SUCCESS))
        return code;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length, class = MPI_ERR_OTHER;
    oriel_mpi.Error_string(code, text, &length);
    PMPI_Error_class(code, &class);
    for (char *end = text; (end = strchr(end, '\n')) != NULL;) /* MPICH gives a stack of errors */
        *end = ' ';
    oriel_refuse(class, "the host, which serves this window, says: %s", text);
    return oriel_raise_class_and_code(call, win, class, code);
}
