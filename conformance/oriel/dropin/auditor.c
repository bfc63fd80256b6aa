/* A layer that ends the job if the shim shows it an ill-formed epoch. For one thread, and one
 * window at a time. ORIEL_AUDITOR_FAULT adds a fault:
 *
 *   nocheck   refuses to open any epoch with ORIEL_MODE_NOCHECK
 *   stop      stops the job from a thread of its own, at the first put */
#include <oriel/device.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef enum epoch { NONE, AFTER_FENCE, FENCE, START, LOCK, LOCK_ALL } epoch_t;

static const oriel_host_t *host;
static const oriel_device_v1_t *inner;
static epoch_t epoch;
static uint64_t locked; /* a bit for each rank */
static bool is_exposed;
static bool is_drained; /* by the last call, which allows a fence, a free or an operation */

#define DEMAND(rule) ((rule) ? (void)0 : host->stop("the auditor demands " #rule))

static bool has_fault(const char *name)
{
    const char *fault = getenv("ORIEL_AUDITOR_FAULT");
    return fault != NULL && strcmp(fault, name) == 0;
}

static bool refuses(int mode)
{
    return (mode & ORIEL_MODE_NOCHECK) && has_fault("nocheck");
}

static oriel_status_t refusal(void)
{
    return host->fail(ORIEL_ERR_OTHER, "the auditor was told to refuse this");
}

static bool is_locked(int rank)
{
    return epoch == LOCK_ALL || (locked >> rank & 1);
}

static void *stop_job(void *unused)
{
    host->stop("the auditor was told to stop the job");
    return unused;
}

static oriel_status_t init(const oriel_host_t *shim, const oriel_device_v1_t *device)
{
    host = shim;
    inner = device;
    return ORIEL_OK;
}

static oriel_status_t operate(oriel_status_t entry(oriel_dev_win_t *, oriel_access_t *),
                              oriel_dev_win_t *win, oriel_access_t *access)
{
    pthread_t thread;
    if (has_fault("stop") && pthread_create(&thread, NULL, stop_job, NULL) == 0)
        pthread_join(thread, NULL);
    DEMAND(is_drained || (epoch != NONE && (epoch != LOCK || is_locked(access->rank))));
    is_drained = false;
    oriel_status_t status = entry(win, access);
    if (status == ORIEL_OK && epoch == AFTER_FENCE)
        epoch = FENCE;
    return status;
}

#define OPERATION(name)                                                                            \
    static oriel_status_t name(oriel_dev_win_t *win, oriel_access_t *access)                       \
    {                                                                                              \
        return operate(inner->MPID_##name, win, access);                                           \
    }

/* An entry that needs `rule` to hold, and then has `effect` on the epochs. */
#define CHECKED(name, parameters, arguments, rule, effect)                                         \
    static oriel_status_t name parameters                                                          \
    {                                                                                              \
        DEMAND(rule);                                                                              \
        (void)(effect);                                                                            \
        is_drained = false;                                                                        \
        return inner->MPID_##name arguments;                                                       \
    }
#define PASSED(name, parameters, arguments) CHECKED(name, parameters, arguments, true, 0)
#define OPENING(name, parameters, arguments, rule, effect)                                         \
    static oriel_status_t name parameters                                                          \
    {                                                                                              \
        DEMAND(rule);                                                                              \
        if (refuses(mode))                                                                         \
            return refusal();                                                                      \
        (void)(effect);                                                                            \
        is_drained = false;                                                                        \
        return inner->MPID_##name arguments;                                                       \
    }
#define WIN oriel_dev_win_t *win
#define CONSTRUCTOR(name)                                                                          \
    PASSED(name, (oriel_win_params_t * params, oriel_dev_win_t * *win), (params, win))

/* clang-format off */
OPERATION(Put)
OPERATION(Get)
OPERATION(Accumulate)
OPERATION(Get_accumulate)
OPERATION(Fetch_and_op)
OPERATION(Compare_and_swap)
CONSTRUCTOR(Win_create)
CONSTRUCTOR(Win_allocate)
CONSTRUCTOR(Win_allocate_shared)
CONSTRUCTOR(Win_create_dynamic)
PASSED(Win_attach, (WIN, void *base, int64_t size), (win, base, size))
PASSED(Win_attach_nested, (WIN, void *base, int64_t size), (win, base, size))
PASSED(Win_detach, (WIN, const void *base), (win, base))
PASSED(Win_shared_query, (WIN, int rank, int64_t *size, int64_t *unit, void **base),
       (win, rank, size, unit, base))
PASSED(Win_set_info, (WIN, oriel_hints_t hints), (win, hints))
PASSED(Win_get_info, (WIN, oriel_emit_fn *emit, void *context), (win, emit, context))
PASSED(Win_get_group, (WIN, int *members), (win, members))
CHECKED(Win_free, (WIN), (win), is_drained || (epoch <= AFTER_FENCE && !is_exposed),
        (epoch = NONE, is_exposed = false))
CHECKED(Win_fence, (WIN, int mode), (win, mode), is_drained || (epoch <= FENCE && !is_exposed),
        epoch = epoch > FENCE ? epoch : mode & ORIEL_MODE_NOSUCCEED ? NONE : AFTER_FENCE)
OPENING(Win_post, (WIN, const int *ranks, int count, int mode), (win, ranks, count, mode),
        epoch != FENCE && !is_exposed && mode < ORIEL_MODE_NOPRECEDE, is_exposed = true)
OPENING(Win_start, (WIN, const int *ranks, int count, int mode), (win, ranks, count, mode),
        epoch <= AFTER_FENCE, epoch = START)
CHECKED(Win_complete, (WIN), (win), epoch == START, epoch = NONE)
CHECKED(Win_wait, (WIN), (win), is_exposed, is_exposed = false)
OPENING(Win_lock, (WIN, oriel_lock_kind_t kind, int rank, int mode), (win, kind, rank, mode),
        (epoch <= AFTER_FENCE || epoch == LOCK) && !is_locked(rank),
        (locked |= UINT64_C(1) << rank, epoch = LOCK))
CHECKED(Win_unlock, (WIN, int rank), (win, rank), epoch == LOCK && is_locked(rank),
        (locked ^= UINT64_C(1) << rank, epoch = locked != 0 ? LOCK : NONE))
OPENING(Win_lock_all, (WIN, int mode), (win, mode), epoch <= AFTER_FENCE, epoch = LOCK_ALL)
CHECKED(Win_unlock_all, (WIN), (win), epoch == LOCK_ALL, epoch = NONE)
CHECKED(Win_flush, (WIN, int rank), (win, rank), is_locked(rank), 0)
CHECKED(Win_flush_local, (WIN, int rank), (win, rank), is_locked(rank), 0)
CHECKED(Win_flush_all, (WIN), (win), epoch >= LOCK, 0)
CHECKED(Win_flush_local_all, (WIN), (win), epoch >= LOCK, 0)
CHECKED(Win_sync, (WIN), (win), epoch >= LOCK, 0)
/* clang-format on */

static oriel_status_t Win_test(WIN, bool *finished)
{
    DEMAND(is_exposed);
    oriel_status_t status = inner->MPID_Win_test(win, finished);
    is_exposed = !*finished;
    return status;
}

static oriel_status_t Win_drain(WIN)
{
    epoch = epoch == FENCE ? AFTER_FENCE : epoch;
    is_drained = true;
    return inner->MPID_Win_drain(win);
}

static bool Request_test(oriel_dev_request_t *request)
{
    return inner->MPID_Request_test(request);
}

static void Request_wait(oriel_dev_request_t *request)
{
    inner->MPID_Request_wait(request);
}

#define ENTRY(name) .MPID_##name = name

/* clang-format off */
const oriel_device_v1_t oriel_device_v1 = {
    .size = sizeof oriel_device_v1, .version = ORIEL_DEVICE_VERSION, .is_layer = true,
    .MPID_Init = init, ENTRY(Win_create), ENTRY(Win_allocate), ENTRY(Win_allocate_shared),
    ENTRY(Win_create_dynamic), ENTRY(Win_free), ENTRY(Win_attach), ENTRY(Win_detach),
    ENTRY(Win_shared_query), ENTRY(Win_set_info), ENTRY(Win_get_info), ENTRY(Win_get_group),
    ENTRY(Put), ENTRY(Get), ENTRY(Accumulate), ENTRY(Get_accumulate), ENTRY(Fetch_and_op),
    ENTRY(Compare_and_swap), ENTRY(Request_test), ENTRY(Request_wait), ENTRY(Win_fence),
    ENTRY(Win_post), ENTRY(Win_start), ENTRY(Win_complete), ENTRY(Win_wait), ENTRY(Win_test),
    ENTRY(Win_lock), ENTRY(Win_unlock), ENTRY(Win_lock_all), ENTRY(Win_unlock_all),
    ENTRY(Win_flush), ENTRY(Win_flush_all), ENTRY(Win_flush_local), ENTRY(Win_flush_local_all),
    ENTRY(Win_sync), ENTRY(Win_drain), ENTRY(Win_attach_nested)};
/* clang-format on */
