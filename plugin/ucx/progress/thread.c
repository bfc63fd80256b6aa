#include "progress/thread.h"

#include "base/config.h"
#include "common/stack.h"
#include "progress/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    pthread_t thread;
    pid_t process; /* 0 until it runs; a forked child has no progress thread */
    int wake_fd;
    oriel_sleeper_t sleeper;
} progress;

static void wake(void)
{
    eventfd_write(progress.wake_fd, 1);
}

static unsigned take_sleep(const oriel_sleep_t *plan)
{
    struct pollfd fds[ORIEL_CALLBACKS_MAX + 1];
    for (int i = 0; i <= plan->count; i++)
        fds[i] =
            (struct pollfd){i < plan->count ? plan->armed[i]->fd : progress.wake_fd, POLLIN, 0};
    struct timespec timeout = {.tv_nsec = plan->duration};
    ppoll(fds, (nfds_t)plan->count + 1, plan->kind == ORIEL_SLEEP_UNTIMED ? NULL : &timeout, NULL);
    eventfd_t wakes;
    if (fds[plan->count].revents != 0)
        eventfd_read(progress.wake_fd, &wakes);
    unsigned readable = 0;
    for (int i = 0; i < plan->count; i++)
        readable |= (unsigned)(fds[i].revents != 0) << i;
    return readable;
}

/* A short time slice lets the scheduler (from Linux 6.12) run the progress thread as soon as it
 * wakes. */
static void ask_for_prompt_wakes(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = 100 * ORIEL_MICROSECOND;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
    prctl(PR_SET_TIMERSLACK, 5 * ORIEL_MICROSECOND, 0UL, 0UL, 0UL);
}

static void *run(void *unused)
{
    ask_for_prompt_wakes();
    progress.sleeper.sleep = take_sleep;
    oriel_progress_loop(&progress.sleeper);
    return unused;
}

/* A destructor too, for a process that has loaded the device without the shim. */
__attribute__((destructor)) void oriel_progress_thread_stop(void)
{
    if (progress.process != getpid())
        return;
    atomic_store(&progress.sleeper.must_stop, true);
    wake();
    pthread_join(progress.thread, NULL);
    progress.process = -1;
}

static void pin(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)oriel_config.progress_cpu, &cpus);
    int error = pthread_setaffinity_np(progress.thread, sizeof cpus, &cpus);
    if (error != 0)
        oriel_log(ORIEL_LOG_WARN,
                  "ORIEL_AGENT_CPU=%" PRId64 " is no CPU that this process may use (%s), so the "
                  "progress thread is not pinned",
                  oriel_config.progress_cpu, strerror(error));
}

oriel_status_t oriel_progress_thread_start(void)
{
    if (!oriel_config.has_progress_thread || progress.process != 0)
        return ORIEL_OK;
    progress.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (progress.wake_fd < 0)
        return oriel_fail(ORIEL_ERR_OTHER, "no descriptor for the progress thread: %s",
                          strerror(errno));
    /* The application's signals must go to its own threads. Faults stay with the faulting one. */
    sigset_t blocked, old;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, oriel_stack_size());
    int error = pthread_create(&progress.thread, &attributes, run, NULL);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (error != 0) {
        close(progress.wake_fd);
        return oriel_fail(ORIEL_ERR_OTHER, "cannot start the progress thread: %s", strerror(error));
    }
    pthread_setname_np(progress.thread, "oriel-agent");
    progress.process = getpid();
    oriel_engine_set_wake(wake);
    if (oriel_config.progress_cpu >= 0)
        pin();
    return ORIEL_OK;
}
