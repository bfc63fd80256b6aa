#include "forward.h"

#include "host/runtime.h"
#include "object/declined.h"
#include "object/raise.h"

/* The host's handler knows nothing of the cause, so that is logged first. */
static int refuse_under_host(const char *call, MPI_Win handle)
{
    static bool has_told;
    oriel_log(__atomic_exchange_n(&has_told, true, __ATOMIC_RELAXED) ? ORIEL_LOG_INFO
                                                                     : ORIEL_LOG_ERROR,
              "%s: MPI_ERR_UNSUPPORTED_OPERATION: this MPI has no such routine, and "
              "ORIEL_DEVICE=host turns off Oriel's notified access",
              call);
    PMPI_Win_call_errhandler(handle, MPI_ERR_UNSUPPORTED_OPERATION);
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

int oriel_forward_refuse(const char *call, MPI_Win handle)
{
    if (oriel_settings_choose_host())
        return refuse_under_host(call, handle);
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    return oriel_raise(call, win,
                       oriel_refuse(MPI_ERR_UNSUPPORTED_OPERATION,
                                    "the host serves this window, and has no such routine"));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists come in parentheses */
/* The body of a function whose `handle` is Oriel's. The arguments see the host's in its place. */
#define FORWARD(call, name, parameters, arguments)                                                 \
    static void *cache;                                                                            \
    oriel_win_t *win = oriel_win_lookup_any(handle);                                               \
    __typeof__(int parameters) *routine = oriel_runtime_routine("P" #name, &cache);                \
    if (win == NULL || routine == NULL)                                                            \
        return oriel_forward_refuse(call, handle);                                                 \
    handle = win->host_window;                                                                     \
    return oriel_declined_finish(call, win, routine arguments)
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_FORWARDED(name, parameters, arguments)                                              \
    int oriel_forward_##name parameters                                                            \
    {                                                                                              \
        FORWARD(#name, name, parameters, arguments);                                               \
    }

ORIEL_EACH_FORWARDED(DEFINE_FORWARDED)

/* Only the notified operations use `counter`. */
#define DEFINE_OPERATION(name, parameters, arguments)                                              \
    static int forward_##name(const oriel_operation_t *op, int counter)                            \
    {                                                                                              \
        MPI_Win handle = op->handle;                                                               \
        (void)counter;                                                                             \
        FORWARD(op->call, name, parameters, arguments);                                            \
    }

#define ORIGIN op->origin.address, op->origin.count, op->origin.type
#define RESULT (void *)op->result.address, op->result.count, op->result.type
#define TARGET op->rank, op->disp, op->target.count, op->target.type
#define PUT_VALUES ORIGIN, TARGET
#define GET_VALUES RESULT, TARGET
#define ACCUMULATE_VALUES ORIGIN, TARGET, op->op
#define GET_ACCUMULATE_VALUES ORIGIN, RESULT, TARGET, op->op

#define DEFINE_PAIR(name, request_name, verb, count_t)                                             \
    DEFINE_OPERATION(name, (ORIEL_##verb##_PARAMETERS(count_t)), (verb##_VALUES, handle))          \
    DEFINE_OPERATION(request_name, (ORIEL_##verb##_PARAMETERS(count_t), MPI_Request *),            \
                     (verb##_VALUES, handle, op->request))
#define DEFINE_FOUR_FORMS(name, request_name, verb)                                                \
    DEFINE_PAIR(name, request_name, verb, int)                                                     \
    DEFINE_PAIR(name##_c, request_name##_c, verb, MPI_Count)

ORIEL_EACH_TRANSFER(DEFINE_FOUR_FORMS)

DEFINE_OPERATION(MPI_Fetch_and_op,
                 (const void *, void *, MPI_Datatype, int, MPI_Aint, MPI_Op, MPI_Win),
                 (op->origin.address, (void *)op->result.address, op->target.type, op->rank,
                  op->disp, op->op, handle))
DEFINE_OPERATION(MPI_Compare_and_swap,
                 (const void *, const void *, void *, MPI_Datatype, int, MPI_Aint, MPI_Win),
                 (op->origin.address, op->compare, (void *)op->result.address, op->target.type,
                  op->rank, op->disp, handle))

/* The two notified operations that Intel MPI has. */
#define NOTIFIED_PARAMETERS                                                                        \
    (const void *, MPI_Count, MPI_Datatype, ORIEL_TARGET_PARAMETERS(MPI_Count), int, MPI_Win)
DEFINE_OPERATION(MPIX_Put_notify_c, NOTIFIED_PARAMETERS, (PUT_VALUES, counter, handle))
DEFINE_OPERATION(MPIX_Get_notify_c, NOTIFIED_PARAMETERS, (GET_VALUES, counter, handle))

static bool is_large(const oriel_side_t *side)
{
    return side->count != (int)side->count;
}

/* Counts that fit go to the routine with small counts, which every host has. */
int oriel_forward_operation(const oriel_operation_t *operation)
{
#define FOUR_FORMS(name, request_name, verb)                                                       \
    [ORIEL_VERB_##verb] = {{forward_##name, forward_##name##_c},                                   \
                           {forward_##request_name, forward_##request_name##_c}},
    static int (*const forms[][2][2])(const oriel_operation_t *, int) = {
        [ORIEL_VERB_FETCH_AND_OP] = {{forward_MPI_Fetch_and_op}},
        [ORIEL_VERB_COMPARE_AND_SWAP] = {{forward_MPI_Compare_and_swap}},
        ORIEL_EACH_TRANSFER(FOUR_FORMS)};
    bool has_large_count =
        is_large(&operation->target) || is_large(&operation->result) ||
        (oriel_verb_sends(operation->verb, operation->op) && is_large(&operation->origin));
    return forms[operation->verb][operation->has_request][has_large_count](operation, 0);
}

int oriel_forward_notified(const oriel_operation_t *operation, int counter)
{
    if (operation->has_request || operation->verb > ORIEL_VERB_GET)
        return oriel_forward_refuse(operation->call, operation->handle);
    return operation->verb == ORIEL_VERB_PUT ? forward_MPIX_Put_notify_c(operation, counter)
                                             : forward_MPIX_Get_notify_c(operation, counter);
}
