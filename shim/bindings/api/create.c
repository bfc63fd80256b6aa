/* Making and freeing windows. */
#include "create.h"

#include "host/device.h"
#include "host/finalize_barrier.h"
#include "host/hints.h"
#include "host/opencoarrays.h"
#include "host/progress.h"
#include "host/runtime.h"
#include "object/attribute.h"
#include "object/declined.h"
#include "object/epoch.h"
#include "object/errhandler.h"
#include "object/raise.h"

#include <stdlib.h>

typedef struct creation {
    const char *call;
    int flavor;
    void *base;
    void *baseptr; /* where the flavors that allocate put the address */
    MPI_Aint size, disp_unit;
    MPI_Info info;
    MPI_Comm comm;
    MPI_Win *handle;
} creation_t;

static bool allocates(int flavor)
{
    return flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED;
}

static oriel_status_t check_arguments(const creation_t *creation)
{
    if (creation->size < 0)
        return oriel_fail(ORIEL_ERR_SIZE, "size %jd is negative", (intmax_t)creation->size);
    if (creation->disp_unit <= 0)
        return oriel_fail(ORIEL_ERR_DISP, "disp_unit %jd is not positive",
                          (intmax_t)creation->disp_unit);
    if (creation->handle == NULL)
        return oriel_fail(ORIEL_ERR_ARG, "win is NULL");
    if (allocates(creation->flavor) && creation->baseptr == NULL)
        return oriel_fail(ORIEL_ERR_ARG, "baseptr is NULL");
    return ORIEL_OK;
}

static oriel_status_t new_window(const creation_t *creation, oriel_members_t *members,
                                 oriel_win_t **made)
{
    oriel_win_t *win = malloc(sizeof *win);
    if (win == NULL)
        return oriel_fail(ORIEL_ERR_NO_MEM, "out of memory");
    *win = (oriel_win_t){.rank = members->rank,
                         .nranks = (unsigned)members->size,
                         .flavor = creation->flavor,
                         .targets = oriel_rankset_make(members->size),
                         .guard = PTHREAD_MUTEX_INITIALIZER,
                         .members = members,
                         .size = creation->size,
                         .disp_unit = creation->disp_unit <= INT_MAX ? (int)creation->disp_unit
                                                                     : MPI_UNDEFINED,
                         .model = MPI_WIN_UNIFIED};
    if (!oriel_win_register(win)) {
        free(win);
        return oriel_fail(ORIEL_ERR_NO_MEM, "this process has %d windows, which is the limit",
                          ORIEL_WIN_MAX);
    }
    *made = win;
    return ORIEL_OK;
}

static void destroy_window(oriel_win_t *win)
{
    oriel_errhandler_detach(win);
    oriel_rankset_destroy(&win->targets);
    free(win);
}

static void discard_window(oriel_win_t *win)
{
    oriel_win_unregister(win);
    destroy_window(win);
}

static oriel_status_t create_in_device(int flavor, oriel_win_params_t *params,
                                       oriel_dev_win_t **device)
{
    switch (flavor) {
    case MPI_WIN_FLAVOR_CREATE:
        return oriel_device.MPID_Win_create(params, device);
    case MPI_WIN_FLAVOR_ALLOCATE:
        return oriel_device.MPID_Win_allocate(params, device);
    case MPI_WIN_FLAVOR_SHARED:
        return oriel_device.MPID_Win_allocate_shared(params, device);
    default:
        return oriel_device.MPID_Win_create_dynamic(params, device);
    }
}

/* A rank whose arguments are refused still takes part, so that all fail together. Returns the code
 * for the program, and has raised it. */
static int create_among(const creation_t *creation, oriel_members_t *members)
{
    oriel_gather_t gather;
    oriel_win_t *win = NULL;
    oriel_win_params_t params = {.comm = oriel_gather_start(&gather, creation->comm, members),
                                 .base = creation->base,
                                 .size = creation->size,
                                 .disp_unit = creation->disp_unit,
                                 .job = members->job,
                                 .may_decline = !oriel_settings_name_device()};
    if (oriel_runtime_has_world())
        PMPI_Comm_size(MPI_COMM_WORLD, &params.job_size);
    params.refused = oriel_hints_read(creation->info, &params.hints);
    params.serves_unattached =
        oriel_opencoarrays_note_window(creation->comm, creation->flavor, &params)
            ? oriel_runtime.rules != ORIEL_RULES_STRICT
            : oriel_runtime.rules == ORIEL_RULES_LENIENT;
    bool has_bad_info = params.refused == ORIEL_ERR_ARG;
    if (params.refused == ORIEL_OK)
        params.refused = check_arguments(creation);
    if (params.refused == ORIEL_OK)
        params.refused = new_window(creation, members, &win);
    if (win != NULL && !ORIEL_LOAD(oriel_progress_is_ready))
        oriel_progress_start(members, creation->comm);

    oriel_dev_win_t *device = NULL;
    oriel_status_t status = create_in_device(creation->flavor, &params, &device);
    oriel_hints_free(params.hints);
    int class = status == ORIEL_DECLINED
                    ? oriel_declined_agree(creation->call, creation->comm, &params)
                    : oriel_status_class(status);
    if (win == NULL)
        return oriel_raise_on_comm(creation->call, creation->comm,
                                   has_bad_info ? MPI_ERR_INFO
                                                : oriel_status_class(params.refused));
    if (class != MPI_SUCCESS) {
        discard_window(win);
        return oriel_raise_on_comm(creation->call, creation->comm, class);
    }
    if (status == ORIEL_DECLINED) {
        win->base = creation->base;
        int code = oriel_declined_create(win, creation->disp_unit, creation->info, creation->comm);
        if (code != MPI_SUCCESS) {
            discard_window(win);
            return code;
        }
    } else {
        win->base = params.base;
        oriel_finalize_barrier_note_window(creation->comm, members->size);
        oriel_win_set_device(win, device, oriel_device.MPID_Win_views(device),
                             oriel_device.MPID_Win_updates(device));
    }
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): check_arguments refused NULL */
    if (allocates(creation->flavor))
        *(void **)creation->baseptr = win->base;
    *creation->handle = win->handle;
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
    return MPI_SUCCESS;
}

static int create(const creation_t *creation)
{
    const char *call = creation->call;
    if (creation->handle != NULL)
        *creation->handle = MPI_WIN_NULL;
    oriel_device_require(call);
    if (creation->comm == MPI_COMM_NULL || ORIEL_HANDLE_BITS(creation->comm) == 0)
        return oriel_raise(call, NULL, oriel_refuse(MPI_ERR_COMM, "the communicator is null"));
    int is_inter = 0, code = PMPI_Comm_test_inter(creation->comm, &is_inter);
    if (code != MPI_SUCCESS)
        return code;
    if (is_inter)
        return oriel_raise_on_comm(
            call, creation->comm,
            oriel_refuse(MPI_ERR_COMM, "a window cannot be made on an intercommunicator"));

    oriel_members_t *members = oriel_members_of(call, creation->comm);
    code = create_among(creation, members);
    if (code != MPI_SUCCESS)
        oriel_members_release(members);
    return code;
}

#define DEFINE_CONSTRUCTORS(suffix, unit_t)                                                        \
    ORIEL_EXPORT int oriel_MPI_Win_create##suffix(void *base, MPI_Aint size, unit_t disp_unit,     \
                                                  MPI_Info info, MPI_Comm comm, MPI_Win *handle)   \
    {                                                                                              \
        return create(&(creation_t){"MPI_Win_create" #suffix, MPI_WIN_FLAVOR_CREATE, base, NULL,   \
                                    size, disp_unit, info, comm, handle});                         \
    }                                                                                              \
    ORIEL_EXPORT int oriel_MPI_Win_allocate##suffix(MPI_Aint size, unit_t disp_unit,               \
                                                    MPI_Info info, MPI_Comm comm, void *baseptr,   \
                                                    MPI_Win *handle)                               \
    {                                                                                              \
        return create(&(creation_t){"MPI_Win_allocate" #suffix, MPI_WIN_FLAVOR_ALLOCATE, NULL,     \
                                    baseptr, size, disp_unit, info, comm, handle});                \
    }                                                                                              \
    ORIEL_EXPORT int oriel_MPI_Win_allocate_shared##suffix(MPI_Aint size, unit_t disp_unit,        \
                                                           MPI_Info info, MPI_Comm comm,           \
                                                           void *baseptr, MPI_Win *handle)         \
    {                                                                                              \
        return create(&(creation_t){"MPI_Win_allocate_shared" #suffix, MPI_WIN_FLAVOR_SHARED,      \
                                    NULL, baseptr, size, disp_unit, info, comm, handle});          \
    }

DEFINE_CONSTRUCTORS(, int)
DEFINE_CONSTRUCTORS(_c, MPI_Aint)

ORIEL_EXPORT int oriel_MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *handle)
{
    return create(&(creation_t){"MPI_Win_create_dynamic", MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, NULL,
                                0, 1, info, comm, handle});
}

static int free_declined(const char *call, oriel_win_t *win, MPI_Win *handle)
{
    int code = oriel_attributes_delete_all(call, win);
    if (code == MPI_SUCCESS)
        code = oriel_declined_finish(call, win, oriel_declined_free(win));
    if (code != MPI_SUCCESS)
        return code;
    oriel_members_release(win->members);
    discard_window(win);
    *handle = MPI_WIN_NULL;
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_free(MPI_Win *handle)
{
    static const char call[] = "MPI_Win_free";
    if (handle == NULL)
        return oriel_raise(call, NULL, oriel_refuse_null("win"));
    oriel_win_t *win = oriel_win_lookup_any(*handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, *handle);
    if (win->is_declined)
        return free_declined(call, win, handle);
    oriel_progress_prepare(win->members);
    int class = oriel_epoch_check_free(call, win);
    if (class != MPI_SUCCESS)
        return oriel_raise(call, win, class);
    int code = oriel_attributes_delete_all(call, win);
    if (code != MPI_SUCCESS)
        return code;

    /* After the callbacks, which may release the locks themselves. */
    oriel_status_t released = oriel_win_is_passive(win) ? oriel_epoch_release_locks(win) : ORIEL_OK;
    oriel_status_t status = oriel_device.MPID_Win_free(win->device);
    /* The handler still gets to run, but can no longer reach the device's window. */
    oriel_win_unregister(win);
    code = oriel_finish(call, win, status != ORIEL_OK ? status : released);
    oriel_members_release(win->members);
    destroy_window(win);
    *handle = MPI_WIN_NULL;
    return code;
}
