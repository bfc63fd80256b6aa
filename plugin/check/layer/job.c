/* The start and the end of the check, and its thread. */
#include "common/layer.h"
#include "common/stack.h"
#include "job/places.h"
#include "job/polls.h"
#include "job/shadow.h"
#include "layer/call.h"
#include "layer/entries.h"
#include "layer/pending.h"
#include "layer/tickets.h"
#include "order/threads.h"
#include "race/findings.h"
#include "race/lock.h"
#include "report/report.h"
#include "watch/watch.h"

#include <pthread.h>
#include <signal.h>

static pthread_t thread;
static bool thread_runs;

oriel_status_t oriel_check_Init(const oriel_host_t *host, const oriel_device_v1_t *inner)
{
    oriel_shim = host;
    oriel_inner = *inner;
    return ORIEL_OK;
}

/* Origins wait for room in this rank's rings, so those are emptied while the program computes. */
static void *receive_mail(void *unused)
{
    while (oriel_load_field(thread_runs)) {
        oriel_race_lock();
        bool has_received = oriel_mail_receive();
        oriel_race_unlock();
        oriel_watch_serve();
        oriel_sleep(has_received ? 200 * ORIEL_MICROSECOND : ORIEL_MILLISECOND);
    }
    return unused;
}

static int start_thread(void)
{
    pthread_attr_t attributes;
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    thread_runs = true;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, oriel_stack_size());
    int error = pthread_create(&thread, &attributes, receive_mail, NULL);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

static void forget_in_child(void)
{
    oriel_check_is_on = false;
    oriel_watch_forget();
}

static oriel_status_t start(oriel_win_params_t *job)
{
    if (oriel_shim == NULL)
        return ORIEL_DECLINED;
    if (job->comm.size > ORIEL_MOST_RANKS)
        return oriel_shim->fail(ORIEL_ERR_OTHER, "the job has %d ranks, and the limit is %d",
                                job->comm.size, ORIEL_MOST_RANKS);
    oriel_clocks_start(job->comm.rank, job->comm.size);
    oriel_threads_start();
    oriel_cells_start();
    oriel_mail_start();
    oriel_places_start();
    oriel_report_start();
    job->closes_pages = true;
    oriel_status_t status = oriel_shadow_open(job);
    if (status != ORIEL_OK)
        return status == ORIEL_DECLINED ? ORIEL_ERR_OTHER : status;
    int error = start_thread();
    if (error != 0)
        return oriel_shim->fail(ORIEL_ERR_OTHER, "cannot start a thread: %s", strerror(error));
    pthread_atfork(NULL, NULL, forget_in_child);
    oriel_watch_start(&job->comm);
    oriel_store_field(oriel_check_is_on, true);
    return ORIEL_OK;
}

static void stop(void)
{
    oriel_watch_stop();
    oriel_store_field(thread_runs, false);
    pthread_join(thread, NULL);
    oriel_store_field(oriel_check_is_on, false);
}

static void close_window(oriel_window_t *window)
{
    const oriel_touch_t *made_by = &window->exposure.made_by;
    oriel_pending_complete(window, ORIEL_ALL_TARGETS, ORIEL_COMPLETE_FULLY, UINT64_MAX);
    oriel_race_lock();
    if (window->rank == 0)
        oriel_findings_add(
            &(oriel_finding_t){ORIEL_FAULT_NEVER_FREED, {*made_by, *made_by}, 0, 0, false});
    oriel_race_unlock();
}

static void finish(const oriel_comm_t *job)
{
    char own = 0, *all = oriel_check_allocate((size_t)job->size, sizeof own);
    oriel_windows_visit(close_window);
    oriel_mail_send();
    oriel_shadow_flush();
    oriel_gather(&oriel_inner, job, &own, all, sizeof own);
    free(all);
    stop();
    oriel_race_lock();
    oriel_mail_receive();
    oriel_race_unlock();
    oriel_report_findings();
    oriel_report_collect(job);
    oriel_shadow_close();
}

void oriel_check_Finalize(const oriel_comm_t *job)
{
    ORIEL_ENTER("MPI_Finalize");
    if (oriel_check_is_on && job != NULL)
        finish(job);
    oriel_inner.MPID_Finalize(job);
}

void oriel_check_Exit(void)
{
    oriel_thread.depth++;
    if (oriel_check_is_on) {
        stop();
        oriel_report_abandon();
    }
    oriel_inner.MPID_Exit();
    oriel_thread.depth--;
}

static void touch(const void *address, int64_t bytes, bool writes)
{
    int64_t start = oriel_address(address);
    if (bytes <= 0)
        return;
    oriel_race_lock();
    bool matters = oriel_memory_matters(start, start + bytes);
    oriel_race_unlock();
    if (!matters)
        return;
    oriel_touch_t message = oriel_touch_by_call(ORIEL_ROLE_MESSAGE, 0);
    message.rows = (oriel_vector_t){start, bytes, 1, bytes};
    message.writes = writes;
    oriel_polls_enter(&message);
}

const oriel_observer_t oriel_check_observer = {.start = start,
                                               .release = oriel_cells_release,
                                               .acquire = oriel_cells_acquire,
                                               .touch = touch,
                                               .take_ticket = oriel_ticket_take,
                                               .redeem = oriel_ticket_redeem};
