#include "request.h"

#include "host/hook.h"
#include "host/progress.h"
#include "host/runtime.h"

#include <stdlib.h>

/* A generalized request. The host holds one reference, the queue of pending requests another, and
 * the device's callback a third. So does a list of completed ones. */
typedef struct oriel_pending {
    TAILQ_ENTRY(oriel_pending) link;
    struct oriel_pending *next_reported;
    oriel_dev_request_t *operation; /* NULL once it is off the queue */
    MPI_Request request;
    int references;

    /* The same operation if it may be refused, until the device has been told to release it. */
    oriel_dev_request_t *held;
    MPI_Win win;
    struct oriel_pending *next_completed;
    bool is_listed;
} pending_t;

typedef TAILQ_HEAD(pending_queue, oriel_pending) queue_t;

bool oriel_has_pending_requests;
MPI_Request oriel_permanent_request = MPI_REQUEST_NULL;
int oriel_request_count, oriel_refusable_request_count;
static ORIEL_PER_THREAD oriel_completed_t *completing;
static queue_t queue = TAILQ_HEAD_INITIALIZER(queue);
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
/* A stack of those that the device has reported complete. Any thread may push, with no lock. */
static pending_t *reported;

static oriel_status_t release_operation(pending_t *pending, bool reports)
{
    oriel_dev_request_t *held = pending->held;
    if (held == NULL)
        return ORIEL_OK;
    pending->held = NULL;
    __atomic_sub_fetch(&oriel_refusable_request_count, 1, __ATOMIC_RELAXED);
    return oriel_device.MPID_Request_release(held, reports);
}

static void release(pending_t *pending)
{
    if (__atomic_sub_fetch(&pending->references, 1, __ATOMIC_ACQ_REL) != 0)
        return;
    release_operation(pending, false);
    free(pending);
}

static int release_for_host(void *state)
{
    __atomic_sub_fetch(&oriel_request_count, 1, __ATOMIC_RELAXED);
    release(state);
    return MPI_SUCCESS;
}

void oriel_completed_begin(oriel_completed_t *completed)
{
    *completed = (oriel_completed_t){.outer = completing};
    completing = completed;
}

void oriel_completed_end(const oriel_completed_t *completed)
{
    completing = completed->outer;
}

oriel_status_t oriel_completed_next_refusal(oriel_completed_t *completed, bool reports,
                                            MPI_Request *request, MPI_Win *win)
{
    oriel_status_t status = ORIEL_OK;
    for (pending_t *pending; status == ORIEL_OK && (pending = completed->first) != NULL;) {
        completed->first = pending->next_completed;
        pending->is_listed = false;
        *request = pending->request;
        *win = pending->win;
        if (reports)
            status = release_operation(pending, true);
        release(pending);
    }
    return status;
}

static int fill_status(void *state, MPI_Status *status)
{
    pending_t *pending = state;
    /* Orders the data of a get before its reader, by means that a race detector can see. */
    (void)ORIEL_LOAD(pending->operation);
    if (pending->held != NULL && completing != NULL && !pending->is_listed) {
        __atomic_add_fetch(&pending->references, 1, __ATOMIC_RELAXED);
        pending->is_listed = true;
        pending->next_completed = completing->first;
        completing->first = pending;
    }
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    status->MPI_ERROR = MPI_SUCCESS;
    PMPI_Status_set_elements(status, MPI_BYTE, 0);
    return PMPI_Status_set_cancelled(status, 0);
}

static int ignore_cancel(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static void note_whether_pending(bool are_pending)
{
    ORIEL_STORE(oriel_has_pending_requests, are_pending);
    oriel_hook_set_duty(are_pending ? oriel_requests_advance : NULL);
}

static void report(void *state)
{
    pending_t *pending = state;
    pending->next_reported = ORIEL_LOAD(reported);
    while (!__atomic_compare_exchange_n(&reported, &pending->next_reported, pending, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

/* Returns whether the device will report its completion. */
static bool join_queue(pending_t *pending)
{
    pthread_mutex_lock(&queue_lock);
    if (TAILQ_EMPTY(&queue))
        note_whether_pending(true);
    TAILQ_INSERT_TAIL(&queue, pending, link);
    bool will_report = oriel_device.MPID_Request_set_callback(pending->operation, report, pending);
    if (!will_report)
        __atomic_sub_fetch(&pending->references, 1, __ATOMIC_ACQ_REL);
    pthread_mutex_unlock(&queue_lock);
    return will_report;
}

static void dequeue(pending_t *pending)
{
    ORIEL_STORE(pending->operation, NULL);
    TAILQ_REMOVE(&queue, pending, link);
    if (TAILQ_EMPTY(&queue))
        note_whether_pending(false);
}

/* Under the lock: takes `pending` off the queue if its operation has finished. */
static bool leave_queue(pending_t *pending)
{
    if (pending->operation == NULL || !oriel_device.MPID_Request_test(pending->operation))
        return false;
    dequeue(pending);
    return true;
}

static void complete(pending_t *pending)
{
    PMPI_Grequest_complete(pending->request);
    release(pending);
}

/* Under the lock. Tests the oldest requests until one has not finished, which goes to the back. The
 * test drives the device, and in time finds every request of a device that reports none. */
static void test_in_turn(queue_t *finished)
{
    pending_t *pending;
    while ((pending = TAILQ_FIRST(&queue)) != NULL && leave_queue(pending))
        TAILQ_INSERT_TAIL(finished, pending, link);
    if (pending != NULL) {
        TAILQ_REMOVE(&queue, pending, link);
        TAILQ_INSERT_TAIL(&queue, pending, link);
    }
}

/* Under the lock. One that is off the queue already has been found by a test. */
static void take_reported(queue_t *finished)
{
    pending_t *next = __atomic_exchange_n(&reported, NULL, __ATOMIC_ACQUIRE);
    for (pending_t *pending; (pending = next) != NULL;) {
        next = pending->next_reported;
        if (leave_queue(pending)) {
            __atomic_sub_fetch(&pending->references, 1, __ATOMIC_ACQ_REL); /* the queue's is left */
            TAILQ_INSERT_TAIL(finished, pending, link);
        } else {
            release(pending);
        }
    }
}

static int complete_finished(bool tests)
{
    if (pthread_mutex_trylock(&queue_lock) != 0)
        return 0;
    queue_t finished = TAILQ_HEAD_INITIALIZER(finished);
    if (tests)
        test_in_turn(&finished);
    if (ORIEL_LOAD(reported) != NULL)
        take_reported(&finished);
    pthread_mutex_unlock(&queue_lock);
    int count = 0;
    for (pending_t *pending, *next = TAILQ_FIRST(&finished); (pending = next) != NULL; count++) {
        next = TAILQ_NEXT(pending, link);
        complete(pending);
    }
    return count;
}

int oriel_requests_advance(void)
{
    return complete_finished(true);
}

void oriel_request_await(const MPI_Request *request)
{
    if (request == NULL || !oriel_requests_are_pending())
        return;
    pthread_mutex_lock(&queue_lock);
    pending_t *pending = TAILQ_FIRST(&queue);
    if (pending != NULL && pending->request != *request)
        pending = TAILQ_LAST(&queue, pending_queue);
    oriel_dev_request_t *operation =
        pending != NULL && pending->request == *request ? pending->operation : NULL;
    if (operation != NULL)
        dequeue(pending);
    pthread_mutex_unlock(&queue_lock);
    if (operation == NULL)
        return;
    oriel_device.MPID_Request_wait(operation);
    complete(pending);
}

void oriel_requests_finish(void)
{
    while (oriel_requests_are_pending()) {
        oriel_requests_advance();
        oriel_progress_poll(ORIEL_PATIENCE_WAITING);
    }
    complete_finished(false);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the host holds a reference while it polls */

/* While MPICH waits for a generalized request it only polls, and drives nothing else. */
static int poll_request(void *state, MPI_Status *status)
{
    (void)status;
    pthread_mutex_lock(&queue_lock);
    bool has_finished = leave_queue(state);
    pthread_mutex_unlock(&queue_lock);
    if (has_finished)
        complete(state);
    else if (oriel_progress_is_due())
        oriel_progress_poll(ORIEL_PATIENCE_WAITING);
    return MPI_SUCCESS;
}

static int wait_for_requests(int count, void **states, double timeout, MPI_Status *status)
{
    (void)timeout;
    for (int i = 0; i < count; i++) {
        pending_t *pending = states[i];
        while (ORIEL_LOAD(pending->operation) != NULL)
            poll_request(pending, status);
    }
    return MPI_SUCCESS;
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool oriel_requests_can_pend(void)
{
    return oriel_hook_may_call_mpi() || oriel_mpi.polled_request_start != NULL;
}

bool oriel_request_start(const oriel_win_t *win, oriel_dev_request_t *operation,
                         MPI_Request *request)
{
    bool is_polled = oriel_mpi.polled_request_start != NULL;
    if (!oriel_requests_can_pend())
        return false;
    pending_t *pending = malloc(sizeof *pending);
    if (pending == NULL)
        return false;
    *pending = (pending_t){.operation = operation, .references = 3, .win = win->handle};
    int code =
        is_polled
            ? oriel_mpi.polled_request_start(fill_status, release_for_host, ignore_cancel,
                                             poll_request, wait_for_requests, pending, request)
            : PMPI_Grequest_start(fill_status, release_for_host, ignore_cancel, pending, request);
    if (code != MPI_SUCCESS) {
        free(pending);
        return false;
    }
    pending->request = *request;
    __atomic_add_fetch(&oriel_request_count, 1, __ATOMIC_RELAXED);
    if (oriel_device.MPID_Request_hold(operation)) {
        pending->held = operation;
        __atomic_add_fetch(&oriel_refusable_request_count, 1, __ATOMIC_RELAXED);
    }
    /* Some hosts never poll a request that the program has freed. Completing the old
     * ones here keeps them from piling up. */
    bool will_report = join_queue(pending);
    if (!will_report || ORIEL_LOAD(reported) != NULL)
        complete_finished(!will_report);
    return true;
}

int oriel_request_issue(const oriel_win_t *win, oriel_dev_request_t *operation,
                        MPI_Request *request)
{
    oriel_progress_prepare(win->members);
    /* Waiting for a finished request drives nothing, so a loop of them must drive the host here. */
    if (oriel_progress_is_due())
        oriel_progress_poll(ORIEL_PATIENCE_WORKING);
    if (operation != NULL) {
        if (oriel_request_start(win, operation, request))
            return MPI_SUCCESS;
        oriel_device.MPID_Request_wait(operation);
    }
    /* A finished get's loads must not pass the program's later stores. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    *request = ORIEL_LOAD(oriel_permanent_request);
    if (ORIEL_LIKELY(*request != MPI_REQUEST_NULL))
        return MPI_SUCCESS;
    int code = PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, oriel_private_comm, request);
    if (code == MPI_SUCCESS && oriel_abi_is_permanent_request(*request))
        ORIEL_STORE(oriel_permanent_request, *request);
    return code;
}
