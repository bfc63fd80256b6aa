#include "watch/watch.h"

#include "base/gaps.h"
#include "base/gate.h"
#include "base/thread.h"
#include "watch/arming.h"
#include "watch/faults.h"
#include "watch/libc.h"
#include "watch/neighbours.h"
#include "watch/syscalls.h"
#include "watch/watcher.h"

#include <internal/settings.h>
#include <pthread.h>

/* ORIEL_CHECK_WATCH, in the order of its choices. */
typedef enum watch_mode { OFF, SAMPLE, ALL } watch_mode_t;

static watch_mode_t mode;
static bool is_prepared;

static void prepare(void)
{
    mode = (watch_mode_t)oriel_max(OFF, (int64_t)oriel_setting_value(ORIEL_SETTING_CHECK_WATCH));
    if (mode == OFF || !oriel_syscalls_can_divert()) {
        oriel_gap_note(mode == OFF ? ORIEL_GAP_WATCH_IS_OFF : ORIEL_GAP_CANNOT_WATCH);
        return;
    }
    oriel_libc_find();
    oriel_signals_start(oriel_on_fault, oriel_on_step, oriel_on_syscall);
    oriel_store_field(is_prepared, true);
}

void oriel_watch_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    oriel_watch_attach();
}

void oriel_watch_attach(void)
{
    oriel_mask_t needed = ORIEL_WATCH_SIGNALS;
    if (oriel_watcher != NULL || !oriel_load_field(is_prepared))
        return;
    ORIEL_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &needed, NULL, sizeof needed);
    oriel_watcher_make();
    oriel_syscalls_divert();
}

void oriel_watch_start(const oriel_comm_t *job)
{
    oriel_neighbours_start(job);
    /* The library that needs the watch to stop may have started with MPI. */
    if (is_prepared && (oriel_gaps >> ORIEL_GAP_HIDDEN_CALLS & 1) == 0)
        oriel_arming_start(mode == SAMPLE);
}

static void arm(void)
{
    long number = ORIEL_WATCH_ARMING_CALL;
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
}

void oriel_watch_arm_if_due(void)
{
    if (oriel_watcher != NULL && oriel_arming_is_due())
        arm();
}

void oriel_watch_stop(void)
{
    oriel_watch_attach();
    if (oriel_watcher == NULL)
        return;
    oriel_arming_stop();
    arm();
    oriel_syscalls_let_pass();
}

void oriel_watch_forget(void)
{
    oriel_arming_stop();
    oriel_watcher = NULL;
    is_prepared = false;
}

void oriel_watch_enter_call(void)
{
    oriel_watch_attach();
    oriel_arming_enter_call();
}

void oriel_watch_leave_call(void)
{
    oriel_arming_leave_call();
    oriel_thread.owes_arming = oriel_watcher != NULL && oriel_arming_is_due();
}

void oriel_watch_serve(void)
{
    oriel_neighbours_serve();
    if (oriel_arming_is_due_soon()) {
        int64_t began = oriel_now();
        oriel_arming_arm();
        oriel_arming_pay(began, false);
    }
}
