/* The order that POSIX's and C11's threads give. */
#include "calls/hook.h"
#include "order/clock.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef word_t function_t(word_t, word_t, word_t, word_t);

/* On x86-64 the functions on condition variables have an older version too, which dlsym may give.
 */
static function_t *find(const char *name)
{
    void *function = strstr(name, "_cond_") != NULL ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL;
    function = function != NULL ? function : dlsym(RTLD_NEXT, name);
    (void)dlerror(); /* the program's next dlerror() must not report these searches */
    return (function_t *)function;
}

/* Defines next_NAME(). The search is made at load time, since a hook may be called from inside
 * malloc. */
#define DEFINE_NEXT(name)                                                                          \
    static function_t *next_##name(void)                                                           \
    {                                                                                              \
        static function_t *next;                                                                   \
        if (oriel_load_field(next) == NULL)                                                        \
            oriel_store_field(next, find(#name));                                                  \
        return next;                                                                               \
    }                                                                                              \
    __attribute__((constructor)) static void find_##name(void)                                     \
    {                                                                                              \
        next_##name();                                                                             \
    }

/* `before` and `after` may use the arguments a to d, and the second also `succeeds`. */
#define DEFINE_HOOK(name, before, after)                                                           \
    DEFINE_NEXT(name)                                                                              \
    ORIEL_HOOK(name, word_t a, word_t b, word_t c, word_t d)                                       \
    {                                                                                              \
        function_t *next = next_##name();                                                          \
        before;                                                                                    \
        word_t result = next(a, b, c, d);                                                          \
        __attribute__((unused)) bool succeeds = (int)result == 0 || (int)result == EOWNERDEAD;     \
        after;                                                                                     \
        return result;                                                                             \
    }

#define NOTHING (void)0
#define RELEASES(name) DEFINE_HOOK(name, oriel_hook_release(a), NOTHING)
#define ACQUIRES(name) DEFINE_HOOK(name, NOTHING, if (succeeds) oriel_hook_acquire(a))
/* It gives up the mutex `b` while it waits. */
#define WAITS(name)                                                                                \
    DEFINE_HOOK(name, oriel_hook_release(b), (oriel_hook_acquire(a), oriel_hook_acquire(b)))

ACQUIRES(pthread_mutex_lock)
ACQUIRES(pthread_mutex_trylock)
ACQUIRES(pthread_mutex_timedlock)
ACQUIRES(pthread_mutex_clocklock)
RELEASES(pthread_mutex_unlock)
ACQUIRES(pthread_spin_lock)
ACQUIRES(pthread_spin_trylock)
RELEASES(pthread_spin_unlock)
ACQUIRES(pthread_rwlock_rdlock)
ACQUIRES(pthread_rwlock_tryrdlock)
ACQUIRES(pthread_rwlock_timedrdlock)
ACQUIRES(pthread_rwlock_clockrdlock)
ACQUIRES(pthread_rwlock_wrlock)
ACQUIRES(pthread_rwlock_trywrlock)
ACQUIRES(pthread_rwlock_timedwrlock)
ACQUIRES(pthread_rwlock_clockwrlock)
RELEASES(pthread_rwlock_unlock)
WAITS(pthread_cond_wait)
WAITS(pthread_cond_timedwait)
WAITS(pthread_cond_clockwait)
RELEASES(pthread_cond_signal)
RELEASES(pthread_cond_broadcast)
ACQUIRES(sem_wait)
ACQUIRES(sem_trywait)
ACQUIRES(sem_timedwait)
ACQUIRES(sem_clockwait)
RELEASES(sem_post)
ACQUIRES(pthread_join)
ACQUIRES(pthread_tryjoin_np)
ACQUIRES(pthread_timedjoin_np)
ACQUIRES(pthread_clockjoin_np)
DEFINE_HOOK(pthread_barrier_wait, oriel_hook_release(a), oriel_hook_acquire(a))
ACQUIRES(mtx_lock)
ACQUIRES(mtx_trylock)
ACQUIRES(mtx_timedlock)
RELEASES(mtx_unlock)
WAITS(cnd_wait)
WAITS(cnd_timedwait)
RELEASES(cnd_signal)
RELEASES(cnd_broadcast)
ACQUIRES(thrd_join)

static ORIEL_PER_THREAD struct once {
    word_t control;
    void (*routine)(void);
} once_in_hand;

static void run_once(void)
{
    struct once once = once_in_hand;
    once.routine();
    oriel_hook_release(once.control);
}

#define RUNS_ONCE(name)                                                                            \
    DEFINE_HOOK(name, (once_in_hand = (struct once){a, (void (*)(void))b}, b = (word_t)run_once),  \
                oriel_hook_acquire(a))

RUNS_ONCE(pthread_once)
RUNS_ONCE(call_once)

typedef struct launch {
    word_t (*body)(word_t);
    word_t argument;
    bool is_hosts;
} launch_t;

static pthread_key_t ending;

/* It runs however the thread ends. A join has the thread's id for its key. */
static void end_thread(void *unused)
{
    (void)unused;
    oriel_hook_release((uintptr_t)pthread_self());
    oriel_thread.is_hosts = true;
    oriel_clock_drop();
}

static void make_key(void)
{
    pthread_key_create(&ending, end_thread);
}

static word_t begin_thread(launch_t *given)
{
    /* The thread's own data ends where its stack begins, on a page that is never closed. */
    enum { PAST_OWN_DATA = 6 << 10 };
    launch_t launch = *given;
    oriel_thread.is_hosts = launch.is_hosts;
    oriel_watch_attach();
    oriel_hook_acquire((uintptr_t)given);
    free(given);
    pthread_setspecific(ending, &ending);
    char *padding = alloca(launch.is_hosts ? 1 : PAST_OWN_DATA);
    __asm__ volatile("" : : "r"(padding) : "memory");
    word_t result = launch.body(launch.argument);
    FORBID_TAIL_CALL();
    return result;
}

/* A process that is to use MPI is watched from its first thread on. Gives NULL for want of memory.
 */
static launch_t *prepare(word_t body, word_t argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    launch_t *launch = malloc(sizeof *launch);
    if (launch == NULL)
        return NULL;
    pthread_once(&once, make_key);
    if (!oriel_check_is_on && dlsym(RTLD_DEFAULT, "PMPI_Get_version") != NULL)
        oriel_watch_prepare();
    (void)dlerror();
    *launch = (launch_t){(word_t(*)(word_t))body, argument, !oriel_thread_is_in_program()};
    if (!launch->is_hosts)
        oriel_threads_expect_more();
    oriel_hook_release((uintptr_t)launch);
    oriel_thread.is_creating = true;
    return launch;
}

static word_t finish(word_t result, launch_t *launch)
{
    oriel_thread.is_creating = false;
    if ((int)result != 0)
        free(launch);
    return result;
}

DEFINE_NEXT(pthread_create)
DEFINE_NEXT(thrd_create)

ORIEL_HOOK(pthread_create, word_t thread, word_t attributes, word_t body, word_t argument)
{
    function_t *next = next_pthread_create();
    launch_t *launch = prepare(body, argument);
    if (launch == NULL)
        return EAGAIN;
    return finish(next(thread, attributes, (word_t)begin_thread, (word_t)launch), launch);
}

ORIEL_HOOK(thrd_create, word_t thread, word_t body, word_t argument)
{
    enum { THRD_NOMEM = 3 };
    function_t *next = next_thrd_create();
    launch_t *launch = prepare(body, argument);
    if (launch == NULL)
        return THRD_NOMEM;
    return finish(next(thread, (word_t)begin_thread, (word_t)launch, 0), launch);
}
