#include "route/agent.h"

#include "fabric/link.h"
#include "route/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Requests come in bursts, and this is about what being woken costs. */
#define LINGER (40 * ORIEL_MICROSECOND)
/* Requests further apart than this are no burst, and lingering would only take the core. */
#define BURST (150 * ORIEL_MICROSECOND)
/* While others poll the network, or while work cannot be waited for on a descriptor. */
#define NAP (250 * ORIEL_MICROSECOND)
#define LONGEST_NAP (4 * ORIEL_MILLISECOND)
/* The application was polling if it did so this long before the agent got its core. */
#define JUST_NOW (60 * ORIEL_MICROSECOND)
/* An application that has polled this recently probably would again, given its core back. */
#define LATELY (2 * ORIEL_MILLISECOND)
/* While the application acts as an origin, and may leave a batch behind. */
#define TICK (2 * ORIEL_MILLISECOND)

static struct {
    pthread_t thread;
    pid_t process; /* 0 until it runs; a forked child has no agent */
    int wake_fd;
    atomic_bool must_stop;
    oriel_urgency_t covers; /* what it will attend to in time without being woken */
} agent = {.covers = ORIEL_AT_ONCE};

typedef struct rest {
    struct pollfd fds[1 + ORIEL_SIDES];
    nfds_t count;
    int64_t timeout; /* or -1 */
} rest_t;

bool oriel_agent_assign(oriel_urgency_t urgency)
{
    if (ORIEL_LIKELY(urgency <= agent.covers))
        return false;
    agent.covers = ORIEL_AT_ONCE;
    return true;
}

void oriel_agent_wake(void)
{
    eventfd_write(agent.wake_fd, 1);
}

static bool listen_to(rest_t *rest, oriel_side_t side)
{
    /* The first try often only clears the signal that woke the agent. */
    if (ucp_worker_arm(oriel_transport.workers[side]) != UCS_OK) {
        oriel_link_poll_worker(side);
        if (ucp_worker_arm(oriel_transport.workers[side]) != UCS_OK)
            return false;
    }
    /* Arming a verbs worker reports no completion that is queued already. */
    if (ucp_worker_progress(oriel_transport.workers[side]) != 0)
        return false;
    rest->fds[rest->count++] = (struct pollfd){oriel_transport.event_fds[side], POLLIN, 0};
    return true;
}

/* Under the lock. A poller never says that it has stopped, so every rest that counts on one ends
 * by itself. `is_origin` says that the application has lately sent something. */
static rest_t plan_rest(bool is_attended, bool is_origin)
{
    rest_t rest = {.fds = {{agent.wake_fd, POLLIN, 0}}, .count = 1, .timeout = NAP};
    oriel_urgency_t urgency = oriel_duties_urgency();
    agent.covers = ORIEL_AT_ONCE;
    if (is_attended && oriel_progress_is_warm())
        return rest;
    /* Replies wake the agent only if the application is not there to take them. */
    bool takes_replies = urgency == ORIEL_AT_ONCE ? !is_attended : !is_origin;
    if (!listen_to(&rest, ORIEL_SERVICE) || (takes_replies && !listen_to(&rest, ORIEL_ORIGIN))) {
        rest.timeout = 10 * ORIEL_MICROSECOND;
    } else if ((urgency = oriel_duties_urgency()) != ORIEL_AT_ONCE) {
        agent.covers = is_origin ? ORIEL_SOON : urgency;
        rest.timeout = agent.covers == ORIEL_SOON ? TICK : -1;
    }
    atomic_store(&oriel_home->asleep, true);
    return rest;
}

static void take_rest(rest_t *rest)
{
    struct timespec timeout = {.tv_nsec = rest->timeout};
    /* Each wake-up takes the core from the application. While that is still polling there is
     * nothing to do, so the rest goes on, in longer stretches. */
    while (ppoll(rest->fds, rest->count, rest->timeout < 0 ? NULL : &timeout, NULL) == 0 &&
           rest->timeout >= NAP && oriel_now() - oriel_peek(&oriel_home->polled) < JUST_NOW)
        timeout.tv_nsec = oriel_min(2 * timeout.tv_nsec, LONGEST_NAP);
    eventfd_t wakes;
    if (rest->fds[0].revents != 0)
        eventfd_read(agent.wake_fd, &wakes);
    oriel_poke(&oriel_home->asleep, false);
}

/* Serves until there has been nothing for a while, or until the application takes over. */
static void linger(void)
{
    for (int64_t now = oriel_now(), until = now + LINGER;
         now < until && !oriel_progress_is_attended(oriel_home, now) &&
         !oriel_peek(&agent.must_stop);
         now = oriel_now()) {
        if (!oriel_progress_has_work() || oriel_progress_is_wanted()) {
            oriel_pause();
            continue;
        }
        oriel_progress_lock();
        int served = oriel_progress_poll(false);
        oriel_progress_unlock_to_wait();
        if (served > 0)
            until = oriel_now() + LINGER;
    }
}

/* A short time slice lets the scheduler (from Linux 6.12) run the agent as soon as it wakes. */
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
    prctl(PR_SET_TIMERSLACK, 5 * ORIEL_MICROSECOND);
}

static void *run(void *unused)
{
    uint64_t activity = 0;
    int64_t next_tick = 0, polled = 0, lent = 0, served_at = 0;
    bool is_origin = false;
    prctl(PR_SET_NAME, "oriel-agent");
    ask_for_prompt_wakes();
    while (!oriel_peek(&agent.must_stop)) {
        int64_t now = oriel_now();
        int64_t stamp = oriel_peek(&oriel_home->polled);
        polled = stamp != lent ? stamp : polled;
        bool is_attended = now - polled < JUST_NOW;
        bool gives_way = now - polled < LATELY;
        oriel_progress_lock();
        agent.covers = ORIEL_AT_ONCE;
        is_origin |= activity != oriel_duties.activity;
        if (now >= next_tick) {
            oriel_streams_send(true);
            is_origin = activity != oriel_duties.activity;
            activity = oriel_duties.activity;
            next_tick = now + TICK;
        }
        int served = oriel_progress_poll(true);
        oriel_link_nudge(now);
        bool is_burst = now - served_at < BURST;
        served_at = served > 0 ? now : served_at;
        if (served > 0 && is_burst && !gives_way) {
            oriel_progress_unlock_to_wait();
            linger();
            served_at = oriel_now();
            continue;
        }
        rest_t rest = plan_rest(is_attended, is_origin);
        oriel_progress_unlock_to_wait();
        /* It could not stamp while the agent had its core, and neighbours would ring at once. */
        if (gives_way &&
            atomic_compare_exchange_strong(&oriel_home->polled, &stamp, now = oriel_now()))
            lent = now;
        take_rest(&rest);
    }
    return unused;
}

/* Windows may be used inside MPI_Finalize and in the program's exit handlers, so the agent runs
 * until after both. UCX's destructors, which must not run beside it, follow this one. */
__attribute__((destructor)) static void stop(void)
{
    if (agent.process != getpid())
        return;
    atomic_store(&agent.must_stop, true);
    oriel_agent_wake();
    pthread_join(agent.thread, NULL);
}

static void pin(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)oriel_config.agent_cpu, &cpus);
    int error = pthread_setaffinity_np(agent.thread, sizeof cpus, &cpus);
    if (error != 0)
        oriel_log(ORIEL_LOG_WARN,
                  "ORIEL_AGENT_CPU=%" PRId64 " is no CPU that this process may use (%s), so the "
                  "agent is not pinned",
                  oriel_config.agent_cpu, strerror(error));
}

oriel_status_t oriel_agent_start(void)
{
    if (!oriel_config.agent || agent.process != 0)
        return ORIEL_OK;
    agent.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (agent.wake_fd < 0)
        return oriel_fail(ORIEL_ERR_OTHER, "no descriptor for the agent: %s", strerror(errno));
    /* The application's signals must go to its own threads. Faults stay with the faulting one. */
    sigset_t blocked, old;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    int error = pthread_create(&agent.thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (error != 0) {
        close(agent.wake_fd);
        return oriel_fail(ORIEL_ERR_OTHER, "cannot start the agent thread: %s", strerror(error));
    }
    agent.process = getpid();
    if (oriel_config.agent_cpu >= 0)
        pin();
    return ORIEL_OK;
}
