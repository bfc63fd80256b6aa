#include "requests.h"

#include "host/runtime.h"

#include <stdlib.h>

enum { BUCKETS = 1 << 14 };

typedef LIST_HEAD(bucket, oriel_transfer) bucket_t;

static bucket_t *buckets;

/* Under the lock. */
static bucket_t *bucket_of(MPI_Request request)
{
    if (buckets == NULL)
        buckets = oriel_observer_allocate(BUCKETS, sizeof *buckets);
    return &buckets[(oriel_key_join(ORIEL_HANDLE_BITS(request), 0) >> 32) % BUCKETS];
}

/* Under the lock. */
static oriel_transfer_t *search(MPI_Request request)
{
    oriel_transfer_t *transfer = LIST_FIRST(bucket_of(request));
    while (transfer != NULL && transfer->request != request)
        transfer = LIST_NEXT(transfer, link);
    return transfer;
}

static oriel_transfer_t *find(MPI_Request request)
{
    pthread_mutex_lock(&oriel_observer_lock);
    oriel_transfer_t *transfer = search(request);
    pthread_mutex_unlock(&oriel_observer_lock);
    return transfer;
}

void oriel_requests_keep(oriel_transfer_t *transfer, MPI_Request request)
{
    transfer->request = request;
    pthread_mutex_lock(&oriel_observer_lock);
    bucket_t *bucket = bucket_of(request);
    LIST_INSERT_HEAD(bucket, transfer, link);
    pthread_mutex_unlock(&oriel_observer_lock);
}

/* The transfers of a call's requests. They are out of the table meanwhile, because another thread
 * may get a handle as soon as the host has freed it. */
typedef struct taken {
    int count;
    const MPI_Request *handles; /* as the call leaves them */
    MPI_Request by_value;
    oriel_transfer_t **transfers; /* NULL if no request has one; any item may be NULL */
} taken_t;

static void take(const oriel_call_t *call, taken_t *taken)
{
    const oriel_call_form_t *form = call->form;
    *taken = (taken_t){.count = form->count != 0 ? ORIEL_ARGUMENT(call, int, count) : 1,
                       .handles = &taken->by_value};
    if (form->passes_handle)
        taken->by_value = ORIEL_ARGUMENT(call, MPI_Request, request);
    else
        taken->handles = ORIEL_ARGUMENT(call, const MPI_Request *, request);
    pthread_mutex_lock(&oriel_observer_lock);
    for (int i = 0; taken->handles != NULL && i < taken->count; i++) {
        oriel_transfer_t *transfer = search(taken->handles[i]);
        if (transfer == NULL)
            continue;
        if (taken->transfers == NULL)
            taken->transfers = oriel_observer_allocate((size_t)taken->count, sizeof transfer);
        LIST_REMOVE(transfer, link);
        taken->transfers[i] = transfer;
    }
    pthread_mutex_unlock(&oriel_observer_lock);
}

static oriel_transfer_t *transfer_at(const taken_t *taken, int index)
{
    return taken->transfers != NULL && index >= 0 && index < taken->count ? taken->transfers[index]
                                                                          : NULL;
}

/* Forgets those whose requests the host has freed. */
static void give_back(taken_t *taken)
{
    for (int i = 0; taken->transfers != NULL && i < taken->count; i++) {
        oriel_transfer_t *transfer = taken->transfers[i];
        if (transfer != NULL && taken->handles[i] == transfer->request) {
            oriel_requests_keep(transfer, transfer->request);
        } else if (transfer != NULL) {
            oriel_transfer_drop(transfer);
            free(transfer);
        }
    }
    free((void *)taken->transfers);
}

static int give_empty_status(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    status->MPI_ERROR = MPI_SUCCESS;
    PMPI_Status_set_elements(status, MPI_BYTE, 0);
    return PMPI_Status_set_cancelled(status, 0);
}

static int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

/* Finished operations may all get one handle, and a wait must tell them apart. */
int oriel_observe_operation(const oriel_call_t *call)
{
    bool is_finished;
    int code = oriel_call_make(call);
    uint64_t ticket = oriel_observer->take_ticket(&is_finished);
    if (code != MPI_SUCCESS || ticket == 0)
        return code;
    MPI_Request *request = ORIEL_ARGUMENT(call, MPI_Request *, request);
    if (is_finished) {
        oriel_mpi.Wait(request, MPI_STATUS_IGNORE);
        PMPI_Grequest_start(give_empty_status, free_nothing, cancel_nothing, NULL, request);
        PMPI_Grequest_complete(*request);
    }
    oriel_transfer_t *transfer = oriel_observer_allocate(1, sizeof *transfer);
    *transfer = (oriel_transfer_t){.form = call->form, .is_active = true, .ticket = ticket};
    oriel_requests_keep(transfer, *request);
    return code;
}

/* Threads may mark partitions of one request ready at once, so each leaves it in the table. */
static void release_partition(MPI_Request request)
{
    oriel_transfer_t *transfer = find(request);
    if (transfer != NULL && transfer->form->is_partitioned)
        oriel_send_begin(transfer->context, &transfer->send);
}

int oriel_observe_start(const oriel_call_t *call)
{
    taken_t taken;
    if (call->form->is_partitioned) {
        release_partition(ORIEL_ARGUMENT(call, MPI_Request, request));
        return oriel_call_make(call);
    }
    take(call, &taken);
    for (int i = 0; i < taken.count; i++) {
        oriel_transfer_t *transfer = transfer_at(&taken, i);
        if (transfer != NULL && transfer->form->is_persistent && !transfer->is_active)
            oriel_transfer_begin(transfer);
    }
    int code = oriel_call_make(call);
    give_back(&taken);
    return code;
}

/* Ends what a successful call has completed. */
static void end_completed(const oriel_call_t *call, const taken_t *taken,
                          const MPI_Status *statuses, bool has_errors)
{
    const oriel_call_form_t *form = call->form;
    if (form->flag != 0 && !*ORIEL_ARGUMENT(call, const int *, flag))
        return;
    /* `index` is where MPI_Waitany puts its index, and MPI_Waitsome its count. */
    const int *index = form->index != 0 ? ORIEL_ARGUMENT(call, const int *, index) : NULL;
    const int *indices = form->indices != 0 ? ORIEL_ARGUMENT(call, const int *, indices) : index;
    int count = index == NULL ? taken->count : form->indices != 0 ? *index : 1;
    for (int i = 0; i < count; i++) {
        oriel_transfer_t *transfer = transfer_at(taken, indices != NULL ? indices[i] : i);
        if (transfer != NULL && (!has_errors || statuses[i].MPI_ERROR != MPI_ERR_PENDING))
            oriel_transfer_end(transfer, &statuses[i]);
    }
}

/* MPI_Parrived. */
static int observe_partition(const oriel_call_t *call)
{
    MPI_Request request = ORIEL_ARGUMENT(call, MPI_Request, request);
    int code = oriel_call_make(call);
    if (code != MPI_SUCCESS || !*ORIEL_ARGUMENT(call, const int *, flag))
        return code;
    oriel_transfer_t *transfer = find(request);
    if (transfer != NULL && transfer->form->is_partitioned)
        oriel_receive_peek(transfer->context, &transfer->receive, &(MPI_Status){0});
    return code;
}

int oriel_observe_completion(const oriel_call_t *call)
{
    taken_t taken;
    if (call->form->is_partitioned)
        return observe_partition(call);
    take(call, &taken);
    if (taken.transfers == NULL)
        return oriel_call_make(call);
    MPI_Status *statuses = ORIEL_ARGUMENT(call, MPI_Status *, status), *own = NULL;
    /* NOLINTNEXTLINE(misc-redundant-expression): the two are equal in some ABIs only */
    if (statuses == MPI_STATUS_IGNORE || statuses == MPI_STATUSES_IGNORE) {
        statuses = own = oriel_observer_allocate((size_t)taken.count, sizeof *own);
        call->arguments[call->form->status - 1] = (word_t)own;
    }
    int code = oriel_call_make(call), class = MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        PMPI_Error_class(code, &class);
    if (class == MPI_SUCCESS || class == MPI_ERR_IN_STATUS || class == MPI_ERR_TRUNCATE)
        end_completed(call, &taken, statuses, class == MPI_ERR_IN_STATUS);
    free(own);
    give_back(&taken);
    return code;
}

int oriel_observe_free(const oriel_call_t *call)
{
    taken_t taken;
    take(call, &taken);
    int code = oriel_call_make(call);
    give_back(&taken);
    return code;
}

/* A plain send has no transfer once it has begun. A cancelled receive shows in its status. */
int oriel_observe_cancel(const oriel_call_t *call)
{
    const MPI_Request *request = ORIEL_ARGUMENT(call, const MPI_Request *, request);
    oriel_transfer_t *transfer = request != NULL ? find(*request) : NULL;
    if (transfer == NULL || (transfer->context != NULL && transfer->send.rank != MPI_PROC_NULL))
        oriel_sends_doubt();
    return oriel_call_make(call);
}
