/* The RMA routines, and their fast path: one dense predefined type and one count on every side.
 * Whatever that does not recognise as right, errors included, goes to oriel_operation_run. */
#include "arguments.h"
#include "host/predefined.h"
#include "object/epoch.h"
#include "object/raise.h"
#include "object/request.h"
#include "operation.h"
#include "polling.h"

#include <internal/guard.h>
#include <string.h>

/* Each function below is inlined into a routine where most of `operation` is constant, and no
 * such structure is ever built. */

ORIEL_INLINE bool is_like(const oriel_side_t *side, const oriel_side_t *target)
{
    return ORIEL_LIKELY(side->type == target->type) && ORIEL_LIKELY(side->count == target->count) &&
           ORIEL_LIKELY(side->address != NULL);
}

ORIEL_INLINE bool has_plain_sides(const oriel_operation_t *operation)
{
    oriel_verb_t verb = operation->verb;
    if (verb == ORIEL_VERB_COMPARE_AND_SWAP && ORIEL_UNLIKELY(operation->compare == NULL))
        return false;
    if (verb == ORIEL_VERB_ACCUMULATE && ORIEL_UNLIKELY(operation->op == MPI_NO_OP))
        return false;
    if (oriel_verb_fetches(verb) && !is_like(&operation->result, &operation->target))
        return false;
    return verb == ORIEL_VERB_GET || is_like(&operation->origin, &operation->target) ||
           !oriel_verb_sends(verb, operation->op);
}

/* The fields of an access that depend on the type and the operation. */
typedef struct data {
    int64_t bytes;
    oriel_type_t type;
    oriel_op_t op;
} data_t;

/* Sets those that the verb has, if the type and the operation suit the fast path. */
ORIEL_INLINE bool find_data(const oriel_operation_t *operation, data_t *data)
{
    const oriel_dense_t *dense = oriel_dense_slot(operation->target.type);
    /* An unused slot matches a handle of 0, but then has no size and takes no operation. */
    if (ORIEL_UNLIKELY(ORIEL_LOAD(dense->handle) != operation->target.type) ||
        ORIEL_UNLIKELY(operation->target.count != (int)operation->target.count))
        return false;
    data->bytes = operation->target.count * dense->size;
    if (operation->verb < ORIEL_VERB_FETCH_AND_OP && ORIEL_UNLIKELY(data->bytes <= 0))
        return false;
    if (operation->verb < ORIEL_VERB_ACCUMULATE)
        return true;
    data->type = dense->type;
    if (operation->verb == ORIEL_VERB_COMPARE_AND_SWAP)
        return ORIEL_LIKELY(dense->ops & ORIEL_CAN_SWAP);
    /* The commonest operation by far is spared the hash. */
    data->op = ORIEL_OP_SUM;
    if (ORIEL_LIKELY(operation->op == MPI_SUM))
        return ORIEL_LIKELY(dense->ops & 1 << ORIEL_OP_SUM);
    const oriel_known_op_t *known = oriel_op_slot(operation->op);
    data->op = known->op;
    return ORIEL_LIKELY(known->handle == operation->op) && ORIEL_LIKELY(dense->ops & known->bit);
}

/* Fills `access` as far as the device will read it. */
ORIEL_INLINE void fill_access(const oriel_operation_t *operation, const data_t *data,
                              oriel_access_t *access)
{
    access->bytes = data->bytes;
    if (operation->verb >= ORIEL_VERB_ACCUMULATE)
        access->type = data->type;
    if (oriel_verb_takes_op(operation->verb))
        access->op = data->op;
    access->rank = operation->rank;
    access->disp = operation->disp;
    access->target.layout = NULL;
    access->request = NULL;
    if (operation->verb != ORIEL_VERB_GET) {
        access->origin.address = (void *)operation->origin.address;
        access->origin.layout = NULL;
    }
    if (oriel_verb_fetches(operation->verb)) {
        access->result.address = (void *)operation->result.address;
        access->result.layout = NULL;
    }
    if (operation->verb == ORIEL_VERB_COMPARE_AND_SWAP)
        access->compare = operation->compare;
}

ORIEL_INLINE bool allows_request(const oriel_operation_t *operation, const oriel_win_t *win)
{
    return !operation->has_request ||
           ORIEL_LIKELY(operation->request != NULL && oriel_win_is_passive(win));
}

/* What the routine returns for an operation that is complete. */
ORIEL_INLINE int finish_at_once(const oriel_operation_t *operation, oriel_win_t *win, int code)
{
    return operation->has_request ? oriel_request_issue(win, NULL, operation->request) : code;
}

ORIEL_INLINE bool may_touch_buffers(void)
{
    return ORIEL_LIKELY(oriel_word_is_zero(&oriel_runtime.buffer_guard));
}

/* Makes a put or get of one word through the device's view, or does nothing and says so. */
ORIEL_INLINE bool move_word(const oriel_operation_t *operation, oriel_win_t *win)
{
    const oriel_side_t *local =
        operation->verb == ORIEL_VERB_PUT ? &operation->origin : &operation->result;
    oriel_view_t *view;
    if (!oriel_win_reaches(win, operation->rank) ||
        !oriel_view_find(win->views, operation->rank, &view) ||
        !is_like(local, &operation->target) || !allows_request(operation, win))
        return false;
    const oriel_dense_t *dense = oriel_dense_slot(local->type);
    if (ORIEL_UNLIKELY(ORIEL_LOAD(dense->handle) != local->type) ||
        ORIEL_UNLIKELY(local->count != (int)local->count))
        return false;
    int64_t bytes = local->count * dense->size, offset;
    char *window, *buffer = (char *)local->address;
    bool is_put = operation->verb == ORIEL_VERB_PUT;
    if (ORIEL_LIKELY(bytes == 8) && oriel_view_locate(view, operation->disp, 8, &offset, &window) &&
        may_touch_buffers())
        memmove(is_put ? window : buffer, is_put ? buffer : window, 8);
    else if (bytes == 4 && oriel_view_locate(view, operation->disp, 4, &offset, &window) &&
             may_touch_buffers())
        memmove(is_put ? window : buffer, is_put ? buffer : window, 4);
    else
        return false;
    return true;
}

/* Has the device's own function update one mapped element, and sets what the routine returns; or
 * does nothing and says so. */
ORIEL_INLINE bool update_element(const oriel_operation_t *operation, oriel_win_t *win,
                                 const data_t *data, int *code)
{
    _Static_assert(MPI_SUCCESS == 0, "an update's result is the routine's, which saves a return");
    oriel_view_t *view;
    int64_t offset;
    char *address;
    if (operation->verb < ORIEL_VERB_ACCUMULATE || operation->target.count != 1 ||
        !oriel_view_find(win->views, operation->rank, &view) ||
        !oriel_view_locate(view, operation->disp, data->bytes, &offset, &address))
        return false;
    int column = oriel_verb_takes_op(operation->verb) ? (int)data->op : ORIEL_VIEW_SWAP;
    oriel_view_update_fn *update = win->updates->of[data->type][column];
    if (ORIEL_UNLIKELY(update == NULL) || !may_touch_buffers())
        return false;
    *code = finish_at_once(operation, win,
                           update(operation->origin.address, (void *)operation->result.address,
                                  operation->compare, address, offset, view->context));
    return true;
}

ORIEL_INLINE bool polls_own_window(const oriel_operation_t *operation, const oriel_win_t *win)
{
    return oriel_verb_fetches(operation->verb) && ORIEL_UNLIKELY(operation->rank == win->rank) &&
           oriel_poll_is_repeated(win, operation->disp);
}

/* An operation that is repeated for its effect, such as adding to a counter, is not a wait. */
ORIEL_INLINE oriel_patience_t patience_of(const oriel_operation_t *operation)
{
    return oriel_verb_takes_op(operation->verb) && operation->op != MPI_NO_OP
               ? ORIEL_PATIENCE_WORKING
               : ORIEL_PATIENCE_WAITING;
}

/* Only an operation that the device accepts opens a fence epoch. */
static ORIEL_OUTLINE int perform_after_fence(const char *call, oriel_verb_t verb, oriel_win_t *win,
                                             oriel_access_t *access)
{
    oriel_status_t status = oriel_verb_dispatch(verb, win->device, access);
    if (status == ORIEL_OK)
        oriel_epoch_note_operation(win);
    return oriel_finish(call, win, status);
}

ORIEL_INLINE bool is_first_after_fence(const oriel_win_t *win, int rank)
{
    return ORIEL_LOAD(win->epoch) == ORIEL_EPOCH_AFTER_FENCE && oriel_win_has_rank(win, rank);
}

ORIEL_INLINE int perform(const oriel_operation_t *operation, oriel_win_t *win,
                         oriel_access_t *access)
{
    if (!operation->has_request)
        return oriel_finish(operation->call, win,
                            oriel_verb_dispatch(operation->verb, win->device, access));
    oriel_dev_request_t *pending = NULL;
    access->request = &pending;
    oriel_status_t status = oriel_verb_dispatch(operation->verb, win->device, access);
    if (ORIEL_LIKELY(status == ORIEL_OK))
        return oriel_request_issue(win, pending, operation->request);
    *operation->request = MPI_REQUEST_NULL;
    return oriel_raise_status(operation->call, win, status);
}

/* Both serve the operation and set what the routine returns, or do nothing and say so. */

ORIEL_INLINE bool try_plain(const oriel_operation_t *operation, oriel_win_t *win, int *code)
{
    data_t data = {0};
    if (ORIEL_UNLIKELY(win == NULL) || ORIEL_UNLIKELY(operation->disp < 0) ||
        !has_plain_sides(operation) || !find_data(operation, &data) ||
        !allows_request(operation, win))
        return false;
    bool is_open = oriel_win_reaches(win, operation->rank);
    if (ORIEL_LIKELY(is_open) && update_element(operation, win, &data, code))
        return true;
    if (ORIEL_UNLIKELY(!is_open) &&
        (operation->has_request || !is_first_after_fence(win, operation->rank)))
        return false;
    oriel_access_t access;
    fill_access(operation, &data, &access);
    *code = ORIEL_LIKELY(is_open)
                ? perform(operation, win, &access)
                : perform_after_fence(operation->call, operation->verb, win, &access);
    return true;
}

ORIEL_INLINE bool try_first(const oriel_operation_t *operation, oriel_win_t *win, int *code)
{
    if (operation->verb >= ORIEL_VERB_ACCUMULATE)
        return try_plain(operation, win, code);
    if (ORIEL_UNLIKELY(win == NULL) || ORIEL_UNLIKELY(!move_word(operation, win)))
        return false;
    *code = finish_at_once(operation, win, MPI_SUCCESS);
    return true;
}

/* A routine tries its paths in turn: one word if it is a put or get, then the plain one, then the
 * general one. If it is polling, it first serves other ranks. Each path has the routine's own
 * signature, so that leaving for it is a jump and the one before keeps nothing for its sake.
 * `parameters` and `arguments` come in parentheses. */
#define DEFINE_ROUTINE(name, parameters, arguments, ...)                                           \
    static ORIEL_OUTLINE int name##_general parameters                                             \
    {                                                                                              \
        return oriel_operation_run(&OPERATION(name, __VA_ARGS__));                                 \
    }                                                                                              \
    static ORIEL_OUTLINE int name##_plain parameters                                               \
    {                                                                                              \
        {                                                                                          \
            int code;                                                                              \
            if (try_plain(&OPERATION(name, __VA_ARGS__), oriel_win_lookup(handle), &code))         \
                return code;                                                                       \
        }                                                                                          \
        return name##_general arguments;                                                           \
    }                                                                                              \
    static ORIEL_OUTLINE int name##_polling parameters                                             \
    {                                                                                              \
        oriel_poll_own_window(patience_of(&OPERATION(name, __VA_ARGS__)));                         \
        return name##_plain arguments;                                                             \
    }                                                                                              \
    ORIEL_EXPORT int oriel_##name parameters                                                       \
    {                                                                                              \
        bool is_polling, is_move;                                                                  \
        {                                                                                          \
            const oriel_operation_t operation = OPERATION(name, __VA_ARGS__);                      \
            oriel_win_t *win = oriel_win_lookup(handle);                                           \
            int code;                                                                              \
            is_polling = ORIEL_LIKELY(win != NULL) && polls_own_window(&operation, win);           \
            is_move = operation.verb < ORIEL_VERB_ACCUMULATE;                                      \
            if (ORIEL_LIKELY(!is_polling) && ORIEL_LIKELY(try_first(&operation, win, &code)))      \
                return code;                                                                       \
        }                                                                                          \
        return is_polling ? name##_polling arguments                                               \
               : is_move  ? name##_plain arguments                                                 \
                          : name##_general arguments;                                               \
    }

#define OPERATION(name, ...)                                                                       \
    ((oriel_operation_t){.call = #name, .rank = rank, .disp = disp, .handle = handle, __VA_ARGS__})

/* Every field is named, or the compiler would clear the structure first with a slow string store.
 */
#define ORIGIN .origin = {origin, origin_count, origin_type}
#define RESULT .result = {result, result_count, result_type}
#define TARGET .target = {NULL, target_count, target_type}, .compare = NULL
#define NO_ORIGIN .origin = {NULL, 0, MPI_DATATYPE_NULL}
#define NO_RESULT .result = {NULL, 0, MPI_DATATYPE_NULL}
#define NO_REQUEST .has_request = false, .request = NULL
#define PUT_FIELDS .verb = ORIEL_VERB_PUT, ORIGIN, NO_RESULT, TARGET, .op = MPI_OP_NULL
#define GET_FIELDS .verb = ORIEL_VERB_GET, NO_ORIGIN, RESULT, TARGET, .op = MPI_OP_NULL
#define ACCUMULATE_FIELDS .verb = ORIEL_VERB_ACCUMULATE, ORIGIN, NO_RESULT, TARGET, .op = op
#define GET_ACCUMULATE_FIELDS .verb = ORIEL_VERB_GET_ACCUMULATE, ORIGIN, RESULT, TARGET, .op = op

#define DEFINE_PAIR(name, request_name, verb, count_t)                                             \
    DEFINE_ROUTINE(name, (ORIEL_##verb##_PARAMETERS(count_t)), (ORIEL_##verb##_ARGUMENTS),         \
                   verb##_FIELDS, NO_REQUEST)                                                      \
    DEFINE_ROUTINE(request_name, (ORIEL_##verb##_PARAMETERS(count_t), MPI_Request * request),      \
                   (ORIEL_##verb##_ARGUMENTS, request), verb##_FIELDS, .has_request = true,        \
                   .request = request)

#define DEFINE_FOUR_FORMS(name, request_name, verb)                                                \
    DEFINE_PAIR(name, request_name, verb, int)                                                     \
    DEFINE_PAIR(name##_c, request_name##_c, verb, MPI_Count)

ORIEL_EACH_TRANSFER(DEFINE_FOUR_FORMS)

#define ONE_ELEMENT                                                                                \
    .origin = {origin, 1, type}, .result = {result, 1, type}, .target = {NULL, 1, type}, NO_REQUEST

DEFINE_ROUTINE(MPI_Fetch_and_op,
               (const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint disp,
                MPI_Op op, MPI_Win handle),
               (origin, result, type, rank, disp, op, handle), .verb = ORIEL_VERB_FETCH_AND_OP,
               ONE_ELEMENT, .compare = NULL, .op = op)

DEFINE_ROUTINE(MPI_Compare_and_swap,
               (const void *origin, const void *compare, void *result, MPI_Datatype type, int rank,
                MPI_Aint disp, MPI_Win handle),
               (origin, compare, result, type, rank, disp, handle),
               .verb = ORIEL_VERB_COMPARE_AND_SWAP, ONE_ELEMENT, .compare = compare,
               .op = MPI_OP_NULL)
