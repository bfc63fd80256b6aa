/* MPI_Wait, MPI_Test and their kin. They are the host's, but the host would raise a refusal of
 * MPI_Rget on a communicator, and it belongs to the window. So the host sees such a request
 * succeed, and these routines raise the error afterwards. While Oriel has no request they only
 * jump. */
#include "host/runtime.h"
#include "object/raise.h"
#include "object/request.h"

#include <stdlib.h>
#include <string.h>

enum { ON_STACK = 64 };

/* One call. The host erases the handles that it completes, so this has a copy. */
typedef struct call {
    const char *name;
    int count;
    MPI_Request *handles, on_stack[ON_STACK];
    oriel_completed_t completed;
} call_t;

/* Without memory for the copy, refusals are left to the flush. */
static void begin(call_t *call, const char *name, int count, const MPI_Request *requests)
{
    call->name = name;
    call->count = requests != NULL && oriel_requests_may_be_refused() ? count : 0;
    size_t size = (size_t)call->count * sizeof(MPI_Request);
    call->handles = call->count > ON_STACK ? malloc(size) : call->on_stack;
    if (call->handles == NULL)
        call->count = 0;
    if (call->count > 0)
        memcpy((void *)call->handles, (const void *)requests, size);
    oriel_completed_begin(&call->completed);
}

/* What a call that completes several requests gives. `indices` is NULL if they are all there. */
typedef struct several {
    int count;
    const int *indices;
    MPI_Status *statuses;
} several_t;

static void set_statuses(const call_t *call, const several_t *several, int code_so_far,
                         MPI_Request refused, int code)
{
    for (int i = 0; several->statuses != MPI_STATUSES_IGNORE && i < several->count; i++) {
        if (call->handles[several->indices != NULL ? several->indices[i] : i] == refused)
            several->statuses[i].MPI_ERROR = code;
        else if (code_so_far == MPI_SUCCESS)
            several->statuses[i].MPI_ERROR = MPI_SUCCESS;
    }
}

/* Raises each refusal, and returns the call's result. `code` is the host's. */
static int finish(call_t *call, int code, bool has_completed, const several_t *several)
{
    oriel_completed_end(&call->completed);
    MPI_Request refused;
    MPI_Win win;
    oriel_status_t status;
    while ((status = oriel_completed_next_refusal(
                &call->completed, has_completed && call->count > 0, &refused, &win)) != ORIEL_OK) {
        int raised = oriel_raise_status(call->name, oriel_win_lookup(win), status);
        if (several != NULL)
            set_statuses(call, several, code, refused, raised);
        code = several != NULL ? MPI_ERR_IN_STATUS : raised;
    }
    if (call->handles != call->on_stack)
        free((void *)call->handles);
    return code;
}

/* What an operation on mapped memory gives. The host would take long to find nothing to do. */
ORIEL_INLINE bool is_permanent(const MPI_Request *request, const MPI_Status *status)
{
    MPI_Request permanent = ORIEL_LOAD(oriel_permanent_request);
    return permanent != MPI_REQUEST_NULL && request != NULL && *request == permanent &&
           status == MPI_STATUS_IGNORE;
}

/* `parameters` and `arguments` come in parentheses. The last two arguments are read after the
 * host's routine has returned. */
#define DEFINE(name, parameters, arguments, count, is_finished, prepare, has_completed, several)   \
    static ORIEL_OUTLINE int name##_with_care parameters                                           \
    {                                                                                              \
        call_t call;                                                                               \
        prepare;                                                                                   \
        begin(&call, "MPI_" #name, count, requests);                                               \
        int code = oriel_mpi.name arguments;                                                       \
        bool is_valid = call.completed.first != NULL;                                              \
        return finish(&call, code, is_valid && (has_completed), is_valid ? (several) : NULL);      \
    }                                                                                              \
    ORIEL_EXPORT int oriel_MPI_##name parameters                                                   \
    {                                                                                              \
        if (is_finished)                                                                           \
            return *requests = MPI_REQUEST_NULL, MPI_SUCCESS;                                      \
        return ORIEL_LIKELY(!oriel_requests_exist()) ? oriel_mpi.name arguments                    \
                                                     : name##_with_care arguments;                 \
    }

#define NOTHING (void)0
#define ALL (&(several_t){count, NULL, statuses})
#define SOME (&(several_t){*done, indices, statuses})

/* clang-format off */
DEFINE(Wait, (MPI_Request *requests, MPI_Status *status), (requests, status),
       1, is_permanent(requests, status), oriel_request_await(requests), true, NULL)
DEFINE(Test, (MPI_Request *requests, int *flag, MPI_Status *status), (requests, flag, status),
       1, false, NOTHING, *flag, NULL)
DEFINE(Waitany, (int count, MPI_Request *requests, int *index, MPI_Status *status),
       (count, requests, index, status), count, false, NOTHING, true, NULL)
DEFINE(Testany, (int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status),
       (count, requests, index, flag, status), count, false, NOTHING, *flag, NULL)
DEFINE(Waitall, (int count, MPI_Request *requests, MPI_Status *statuses),
       (count, requests, statuses), count, false, NOTHING, true, ALL)
DEFINE(Testall, (int count, MPI_Request *requests, int *flag, MPI_Status *statuses),
       (count, requests, flag, statuses), count, false, NOTHING, *flag, ALL)
DEFINE(Waitsome, (int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses),
       (count, requests, done, indices, statuses), count, false, NOTHING, true, SOME)
DEFINE(Testsome, (int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses),
       (count, requests, done, indices, statuses), count, false, NOTHING, true, SOME)
/* clang-format on */

/* MPICH 4.0 calls no poll function here. */
ORIEL_EXPORT int oriel_MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    if (oriel_requests_are_pending())
        oriel_requests_advance();
    return oriel_mpi.Request_get_status(request, flag, status);
}
