/* A window's memory, group and name, and its handle as an integer. */
#include "forward.h"
#include "host/runtime.h"
#include "object/raise.h"

#include <stdlib.h>
#include <string.h>

static int query(oriel_win_t *win, int rank, int64_t largest_unit, MPI_Aint *size,
                 MPI_Aint *disp_unit, void *baseptr)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return oriel_refuse(MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory to query");
    if (rank != MPI_PROC_NULL && !oriel_win_has_rank(win, rank))
        return oriel_refuse_rank(win, rank);
    if (size == NULL || disp_unit == NULL || baseptr == NULL)
        return oriel_refuse_null("size, disp_unit or baseptr");
    int64_t bytes = 0, unit = 1;
    void *base = NULL;
    oriel_status_t status = oriel_device.MPID_Win_shared_query(
        win->device, rank == MPI_PROC_NULL ? -1 : rank, &bytes, &unit, &base);
    if (status != ORIEL_OK)
        return oriel_status_class(status);
    if (unit > largest_unit)
        return oriel_refuse(MPI_ERR_DISP, "disp_unit %jd needs MPI_Win_shared_query_c",
                            (intmax_t)unit);
    *size = bytes;
    *disp_unit = unit;
    *(void **)baseptr = base;
    return MPI_SUCCESS;
}

/* A host without large counts has only small units. */
static int query_host(MPI_Win handle, int rank, MPI_Aint *size, MPI_Aint *disp_unit, void *baseptr)
{
    static void *large_form;
    if (oriel_win_lookup_any(handle) == NULL ||
        oriel_runtime_routine("PMPI_Win_shared_query_c", &large_form) != NULL)
        return oriel_forward_MPI_Win_shared_query_c(handle, rank, size, disp_unit, baseptr);
    int unit = 0;
    int code = oriel_forward_MPI_Win_shared_query(handle, rank, size,
                                                  disp_unit != NULL ? &unit : NULL, baseptr);
    if (code == MPI_SUCCESS && disp_unit != NULL)
        *disp_unit = unit;
    return code;
}

ORIEL_EXPORT int oriel_MPI_Win_shared_query_c(MPI_Win handle, int rank, MPI_Aint *size,
                                              MPI_Aint *disp_unit, void *baseptr)
{
    static const char call[] = "MPI_Win_shared_query_c";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return query_host(handle, rank, size, disp_unit, baseptr);
    int class = query(win, rank, INT64_MAX, size, disp_unit, baseptr);
    return class == MPI_SUCCESS ? class : oriel_raise(call, win, class);
}

ORIEL_EXPORT int oriel_MPI_Win_shared_query(MPI_Win handle, int rank, MPI_Aint *size,
                                            int *disp_unit, void *baseptr)
{
    static const char call[] = "MPI_Win_shared_query";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_shared_query(handle, rank, size, disp_unit, baseptr);
    MPI_Aint unit = 0;
    int class = query(win, rank, INT_MAX, size, disp_unit != NULL ? &unit : NULL, baseptr);
    if (class != MPI_SUCCESS || disp_unit == NULL)
        return oriel_raise(call, win, class);
    *disp_unit = (int)unit;
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_get_group(MPI_Win handle, MPI_Group *group)
{
    static const char call[] = "MPI_Win_get_group";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_get_group(handle, group);
    if (group == NULL)
        return oriel_raise(call, win, oriel_refuse_null("group"));
    int *ranks = malloc(win->nranks * sizeof *ranks);
    if (ranks == NULL)
        return oriel_raise(call, win, oriel_refuse_memory());
    oriel_status_t status = oriel_device.MPID_Win_get_group(win->device, ranks);
    int code = status == ORIEL_OK
                   ? PMPI_Group_incl(win->members->group, (int)win->nranks, ranks, group)
                   : MPI_SUCCESS;
    free(ranks);
    return status == ORIEL_OK ? code : oriel_raise_status(call, win, status);
}

ORIEL_EXPORT int oriel_MPI_Win_set_name(MPI_Win handle, const char *name)
{
    static const char call[] = "MPI_Win_set_name";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (name == NULL)
        return oriel_raise(call, win, oriel_refuse_null("win_name"));
    size_t length = strnlen(name, sizeof win->name - 1);
    while (length > 0 && name[length - 1] == ' ') /* the standard gives these no meaning */
        length--;
    pthread_mutex_lock(&win->guard);
    memcpy(win->name, name, length);
    win->name[length] = '\0';
    if (!win->is_declined)
        oriel_device.MPID_Win_set_name(win->device, win->name);
    pthread_mutex_unlock(&win->guard);
    return MPI_SUCCESS;
}

static bool null_has_a_name(void)
{
    int version, subversion;
    PMPI_Get_version(&version, &subversion);
    return version > 4 || (version == 4 && subversion >= 1);
}

ORIEL_EXPORT int oriel_MPI_Win_get_name(MPI_Win handle, char *name, int *length)
{
    static const char call[] = "MPI_Win_get_name";
    static const char null_name[] = "MPI_WIN_NULL";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL && (handle != MPI_WIN_NULL || !null_has_a_name()))
        return oriel_raise_bad_win(call, handle);
    if (name == NULL || length == NULL)
        return oriel_raise(call, win, oriel_refuse_null("win_name or resultlen"));
    if (win == NULL) {
        memcpy(name, null_name, sizeof null_name);
    } else {
        pthread_mutex_lock(&win->guard);
        memcpy(name, win->name, strlen(win->name) + 1);
        pthread_mutex_unlock(&win->guard);
    }
    *length = (int)strlen(name);
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_toint(MPI_Win handle)
{
    return oriel_win_to_int(handle);
}

ORIEL_EXPORT int oriel_MPI_Win_c2f(MPI_Win handle)
{
    return oriel_win_to_int(handle);
}

ORIEL_EXPORT MPI_Win oriel_MPI_Win_fromint(int number)
{
    return oriel_win_from_int(number);
}

ORIEL_EXPORT MPI_Win oriel_MPI_Win_f2c(int number)
{
    return oriel_win_from_int(number);
}
