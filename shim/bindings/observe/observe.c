/* The entry through which the race checker has the bindings make and observe a call. */
#include "host/device.h"
#include "host/progress.h"
#include "host/runtime.h"
#include "host/stop.h"
#include "requests.h"

#include <stdlib.h>

static void start_checker(const oriel_observer_t *observer, const char *name, MPI_Comm job)
{
    oriel_gather_t gather;
    oriel_device_require(name);
    oriel_members_t *members = oriel_members_of(name, job);
    oriel_win_params_t params = {.comm = oriel_gather_start(&gather, job, members),
                                 .disp_unit = 1,
                                 .job = members->job,
                                 .job_size = members->size};
    oriel_progress_start(members, job);
    oriel_status_t status = observer->start(&params);
    if (status != ORIEL_OK)
        oriel_stop("%s: --check cannot start: %s", name,
                   status == ORIEL_DECLINED ? "ORIEL_DEVICE no longer names its layer"
                                            : oriel_failure());
    oriel_members_release(members);
    oriel_contexts_start(job);
    ORIEL_STORE(oriel_observer, observer);
}

/* MPI_Session_init is not collective, so in a session the checker starts with the first
 * communicator that has all the job's processes. */
static int observe_init(const oriel_observer_t *observer, const oriel_call_t *call)
{
    static int job_size;
    int code = oriel_call_make(call), size = 0;
    MPI_Group everyone;
    if (code != MPI_SUCCESS || oriel_observer != NULL)
        return code;
    if (call->form->kind == ORIEL_OBSERVE_INIT) {
        start_checker(observer, call->form->name, MPI_COMM_WORLD);
    } else if (call->form->kind == ORIEL_OBSERVE_SESSION) {
        oriel_session_t session = *(oriel_session_t *)call->arguments[2];
        if (oriel_mpi.Group_from_session_pset(session, "mpi://WORLD", &everyone) == MPI_SUCCESS) {
            PMPI_Group_size(everyone, &job_size);
            PMPI_Group_free(&everyone);
        }
    } else if (PMPI_Group_size((MPI_Group)call->arguments[0], &size) == MPI_SUCCESS && size > 0 &&
               size == job_size) {
        start_checker(observer, call->form->name, *ORIEL_ARGUMENT(call, MPI_Comm *, comm));
    }
    return code;
}

/* The status that the call fills, which is `own` if the program wants none. */
static MPI_Status *status_of(const oriel_call_t *call, MPI_Status *own)
{
    if (call->form->status == 0)
        return own;
    if (ORIEL_ARGUMENT(call, MPI_Status *, status) == MPI_STATUS_IGNORE)
        call->arguments[call->form->status - 1] = (word_t)own;
    return ORIEL_ARGUMENT(call, MPI_Status *, status);
}

static int observe_blocking(const oriel_call_t *call)
{
    oriel_transfer_t transfer;
    MPI_Status own = {0};
    if (!oriel_transfer_read(call, &transfer))
        return oriel_call_make(call);
    const MPI_Status *status = status_of(call, &own);
    oriel_transfer_begin(&transfer);
    int code = oriel_call_make(call), class = MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        PMPI_Error_class(code, &class);
    if (class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE)
        oriel_transfer_end(&transfer, status);
    else if (transfer.send.rank != MPI_PROC_NULL)
        oriel_sends_doubt();
    oriel_transfer_drop(&transfer);
    return code;
}

static int observe_with_request(const oriel_call_t *call)
{
    const oriel_call_form_t *form = call->form;
    oriel_transfer_t *transfer = oriel_observer_allocate(1, sizeof *transfer);
    if (oriel_transfer_read(call, transfer) && !form->is_persistent)
        oriel_transfer_begin(transfer);
    int code = oriel_call_make(call);
    bool ends_with_order = form->is_persistent || form->is_synchronous ||
                           transfer->receive.is_pending || transfer->collective.acquires;
    if (code == MPI_SUCCESS && transfer->context != NULL && ends_with_order) {
        oriel_requests_keep(transfer, *ORIEL_ARGUMENT(call, MPI_Request *, request));
        return code;
    }
    if (code != MPI_SUCCESS && form->to != 0)
        oriel_sends_doubt();
    oriel_transfer_drop(transfer);
    free(transfer);
    return code;
}

static int observe_probe(const oriel_call_t *call)
{
    oriel_transfer_t transfer;
    MPI_Status own;
    const MPI_Status *status = status_of(call, &own);
    int code = oriel_call_make(call);
    if (code != MPI_SUCCESS || (call->form->flag != 0 && !*ORIEL_ARGUMENT(call, int *, flag)) ||
        !oriel_transfer_read(call, &transfer))
        return code;
    if (call->form->takes_message) {
        oriel_transfer_begin(&transfer);
        oriel_transfer_end(&transfer, status);
    } else {
        oriel_receive_peek(transfer.context, &transfer.receive, status);
    }
    oriel_transfer_drop(&transfer);
    return code;
}

static int observe(const oriel_observer_t *observer, const oriel_call_t *call)
{
    switch (call->form->kind) {
    case ORIEL_OBSERVE_INIT:
    case ORIEL_OBSERVE_SESSION:
    case ORIEL_OBSERVE_FROM_GROUP:
        return observe_init(observer, call);
    case ORIEL_OBSERVE_MATCHED:
        oriel_receive_announce();
        return oriel_call_make(call);
    case ORIEL_OBSERVE_OPERATION:
        return oriel_observe_operation(call);
    case ORIEL_OBSERVE_MESSAGE:
    case ORIEL_OBSERVE_COLLECTIVE:
        return call->form->request != 0 ? observe_with_request(call) : observe_blocking(call);
    case ORIEL_OBSERVE_PROBE:
        return observe_probe(call);
    case ORIEL_OBSERVE_START:
        return oriel_observe_start(call);
    case ORIEL_OBSERVE_COMPLETION:
        return oriel_observe_completion(call);
    case ORIEL_OBSERVE_FREE:
        return oriel_observe_free(call);
    case ORIEL_OBSERVE_CANCEL:
        return oriel_observe_cancel(call);
    default:
        return oriel_call_make(call);
    }
}

ORIEL_EXPORT oriel_observe_fn oriel_bindings_observe;

word_t oriel_bindings_observe(const oriel_observer_t *observer, const oriel_call_form_t *form,
                              routine_fn *routine, word_t *arguments)
{
    oriel_call_t call = {.form = form, .routine = routine};
    call.arguments = arguments;
    return (word_t)observe(observer, &call);
}
