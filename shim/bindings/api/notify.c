/* The notified operations. A put or get of one dense predefined type goes straight to the device.
 */
#include "notify.h"

#include "forward.h"
#include "host/predefined.h"
#include "object/epoch.h"

static ORIEL_OUTLINE int run(const oriel_operation_t *operation, int counter)
{
    if (operation->request != NULL)
        *operation->request = MPI_REQUEST_NULL;
    oriel_win_t *win = oriel_win_lookup(operation->handle);
    if (win == NULL)
        return oriel_forward_notified(operation, counter);
    if (oriel_win_has_rank(win, operation->rank) && !oriel_win_is_passive(win) &&
        !win->has_intel_counters)
        return oriel_raise(operation->call, win,
                           oriel_epoch_error_target(win, operation->rank,
                                                    "must be locked for a notified operation"));
    return oriel_operation_run_notified(operation, counter);
}

/* Gives the window, with `access` filled, if the operation suits the fast path. */
ORIEL_INLINE oriel_win_t *prepare(const oriel_operation_t *operation, oriel_access_t *access)
{
    if (operation->verb > ORIEL_VERB_GET || operation->has_request)
        return NULL;
    const oriel_side_t *target = &operation->target;
    const oriel_side_t *own =
        operation->verb == ORIEL_VERB_PUT ? &operation->origin : &operation->result;
    const oriel_dense_t *dense = oriel_dense_slot(target->type);
    oriel_win_t *win = oriel_win_lookup(operation->handle);
    if (win == NULL || !oriel_win_is_passive(win) || !oriel_win_reaches(win, operation->rank) ||
        operation->disp < 0 || own->type != target->type || own->count != target->count ||
        own->address == NULL || ORIEL_LOAD(dense->handle) != target->type ||
        target->count != (int)target->count)
        return NULL;
    access->rank = operation->rank;
    access->disp = operation->disp;
    access->bytes = target->count * dense->size;
    access->target.layout = access->origin.layout = access->result.layout = NULL;
    access->origin.address = access->result.address = (void *)own->address;
    access->request = NULL;
    return access->bytes > 0 ? win : NULL;
}

/* The operation is spelt twice, so that the fast path builds no such structure. */
#define DEFINE_ROUTINE(name, parameters, ...)                                                      \
    int oriel_##name parameters                                                                    \
    {                                                                                              \
        const oriel_operation_t operation = {.call = #name, COMMON_FIELDS, __VA_ARGS__};           \
        oriel_access_t access;                                                                     \
        oriel_win_t *win = prepare(&operation, &access);                                           \
        if (ORIEL_UNLIKELY(win == NULL))                                                           \
            return run(&(oriel_operation_t){.call = #name, COMMON_FIELDS, __VA_ARGS__}, counter);  \
        return oriel_finish(#name, win,                                                            \
                            oriel_verb_notify(operation.verb, win->device, &access, counter));     \
    }

#define ORIGIN(count_t) const void *origin, count_t origin_count, MPI_Datatype origin_type
#define RESULT(count_t) void *result, count_t result_count, MPI_Datatype result_type
#define TARGET(count_t) int rank, MPI_Aint disp, count_t target_count, MPI_Datatype target_type
#define PUT_PARAMETERS(count_t) ORIGIN(count_t), TARGET(count_t)
#define GET_PARAMETERS(count_t) RESULT(count_t), TARGET(count_t)
#define ACCUMULATE_PARAMETERS(count_t) ORIGIN(count_t), TARGET(count_t), MPI_Op op
#define GET_ACCUMULATE_PARAMETERS(count_t)                                                         \
    ORIGIN(count_t), RESULT(count_t), TARGET(count_t), MPI_Op op

#define COMMON_FIELDS                                                                              \
    .rank = rank, .disp = disp, .handle = handle, .target = {NULL, target_count, target_type}
#define PUT_FIELDS .origin = {origin, origin_count, origin_type}
#define GET_FIELDS .result = {result, result_count, result_type}
#define ACCUMULATE_FIELDS PUT_FIELDS, .op = op
#define GET_ACCUMULATE_FIELDS PUT_FIELDS, GET_FIELDS, .op = op

#define DEFINE_PAIR(name, request_name, kind, count_t)                                             \
    DEFINE_ROUTINE(name, (kind##_PARAMETERS(count_t), int counter, MPI_Win handle),                \
                   .verb = ORIEL_VERB_##kind, kind##_FIELDS)                                       \
    DEFINE_ROUTINE(                                                                                \
        request_name,                                                                              \
        (kind##_PARAMETERS(count_t), int counter, MPI_Win handle, MPI_Request *request),           \
        .verb = ORIEL_VERB_##kind, kind##_FIELDS, .has_request = true, .request = request)

#define DEFINE_FOUR_FORMS(name, request_name, kind)                                                \
    DEFINE_PAIR(name, request_name, kind, int)                                                     \
    DEFINE_PAIR(name##_c, request_name##_c, kind, MPI_Count)

ORIEL_EACH_NOTIFIED(DEFINE_FOUR_FORMS)
