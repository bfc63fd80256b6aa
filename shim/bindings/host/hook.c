/* Open MPI and MPICH 4.3 or later offer a hook. The others are hooked where their loop can be
 * reached: Intel MPI by the list of hooks that MPICH keeps for itself, and a host that runs on UCX
 * by its call of ucp_worker_progress. Those two hold locks of their own meanwhile, so there the
 * hook calls no MPI. */
#include "hook.h"

#include "clock.h"
#include "library.h"
#include "loader.h"
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted, async_is_live;
static oriel_duty_fn *duty;

void oriel_hook_set_duty(oriel_duty_fn *new_duty)
{
    ORIEL_STORE(duty, new_duty);
}

static int serve(void)
{
    int served = oriel_device.MPID_Progress();
    oriel_duty_fn *more = ORIEL_LOAD(duty);
    return ORIEL_UNLIKELY(more != NULL) ? served + more() : served;
}

static int serve_until_stopped(void *thing)
{
    (void)thing;
    if (ORIEL_UNLIKELY(!ORIEL_LOAD(is_wanted))) {
        ORIEL_STORE(async_is_live, false);
        return ORIEL_MPICH_ASYNC_DONE;
    }
    serve();
    return 0;
}

static void *hosts_ucx_progress;

static unsigned serve_before_ucx(void *worker)
{
    if (ORIEL_LIKELY(ORIEL_LOAD(is_wanted)))
        oriel_device.MPID_Progress();
    return ((unsigned (*)(void *))hosts_ucx_progress)(worker);
}

/* Intel MPI's collectives within a node spin for tens of microseconds between two turns of its
 * loop. A stream of requests would wait that long for each, so after such a turn the hook stays
 * while they come within half a turn of each other, though for no more than a few turns' time. */
static ORIEL_OUTLINE void stay_after_slow_turn(int64_t turns)
{
    enum { SLOW_TURN_NS = 10000, NO_TURN_NS = 100000, TURNS_TO_STAY = 10 };
    static ORIEL_PER_THREAD int64_t left_at;
    int64_t now = oriel_now(), turn = (now - left_at) / turns;
    if (turn >= SLOW_TURN_NS && turn < NO_TURN_NS) {
        int64_t until = now + TURNS_TO_STAY * turn;
        for (int64_t served_at = now; now - served_at < turn / 2 && now < until;) {
            bool has_served = oriel_device.MPID_Progress() > 0;
            now = oriel_now();
            served_at = has_served ? now : served_at;
        }
    }
    left_at = now;
}

static int serve_in_intel_mpi(int *has_advanced_host)
{
    static ORIEL_PER_THREAD int64_t turns; /* since it last served */
    *has_advanced_host = 0;
    turns++;
    if (ORIEL_LIKELY(ORIEL_LOAD(is_wanted)) && ORIEL_UNLIKELY(oriel_device.MPID_Progress() > 0)) {
        stay_after_slow_turn(turns);
        turns = 0;
    }
    return MPI_SUCCESS;
}

/* The list is no public interface, so it is used only in releases whose form of it is known. */
static bool is_known_intel_mpi(void)
{
    enum { NEWEST_UPDATE = 17 };
    static const char series[] = "Intel(R) MPI Library 2021.";
    const char *version = oriel_runtime_version();
    return strncmp(version, series, strlen(series)) == 0 &&
           strtol(version + strlen(series), NULL, 10) <= NEWEST_UPDATE;
}

static bool join_intel_mpi(void)
{
    static const char *const names[] = {"MPIR_Progress_hook_register",
                                        "MPIR_Progress_hook_activate"};
    void *functions[2];
    int id;
    return is_known_intel_mpi() &&
           oriel_library_find_functions(oriel_runtime.host, names, functions, 2) &&
           ((int (*)(int (*)(int *), int *))functions[0])(serve_in_intel_mpi, &id) == MPI_SUCCESS &&
           ((int (*)(int))functions[1])(id) == MPI_SUCCESS;
}

/* These hooks stay until the process ends, and do nothing while they are not wanted. */
static bool join_loop(void)
{
    static bool has_tried, has_joined;
    if (!has_tried)
        has_joined = join_intel_mpi() ||
                     oriel_library_redirect(oriel_runtime.host, "ucp_worker_progress",
                                            (void *)serve_before_ucx, &hosts_ucx_progress);
    has_tried = true;
    return has_joined;
}

void oriel_hook_start(void)
{
    if (is_wanted)
        return;
    if (oriel_mpi.progress_register != NULL) {
        ORIEL_STORE(is_wanted, oriel_mpi.progress_register(serve) == 0);
    } else if (oriel_mpi.async_start != NULL) {
        ORIEL_STORE(is_wanted, true);
        if (!__atomic_exchange_n(&async_is_live, true, __ATOMIC_ACQ_REL))
            oriel_mpi.async_start(serve_until_stopped, NULL, ORIEL_MPICH_STREAM_NULL);
    } else {
        ORIEL_STORE(is_wanted, join_loop());
    }
    oriel_log(ORIEL_LOG_INFO, "the host has %s progress hook", is_wanted ? "a" : "no");
}

void oriel_hook_stop(void)
{
    if (is_wanted && oriel_mpi.progress_unregister != NULL)
        oriel_mpi.progress_unregister(serve);
    ORIEL_STORE(is_wanted, false);
}

bool oriel_hook_is_lingering(void)
{
    return ORIEL_LOAD(async_is_live);
}

bool oriel_hook_may_call_mpi(void)
{
    return ORIEL_LOAD(is_wanted) &&
           (oriel_mpi.progress_register != NULL || oriel_mpi.async_start != NULL);
}
