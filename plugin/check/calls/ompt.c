#include "calls/ompt.h"

#include "calls/hook.h"

bool oriel_ompt_is_in_use;

/* The few numbers of the standard's that are needed. GCC has no header with them. */
enum { PARALLEL_BEGIN = 3, PARALLEL_END, TASK_CREATE, TASK_SCHEDULE, IMPLICIT_TASK };
enum { MUTEX_RELEASED = 17, DEPENDENCES, SYNC_REGION = 23, MUTEX_ACQUIRED = 27 };
enum { SCOPE_BEGIN = 1, REGION_TASKWAIT = 5, REGION_TASKGROUP, DEPEND_SOURCE = 5, DEPEND_SINK };

/* All teams share a key for each event, and so do all tasks. */
enum { FORK = 16, MEETING, TASK_MADE, TASK_ENDED, TURN_ENDED };

static bool has_dependences; /* some task has had one */

enum { LOCKS = 1024, MOST_YIELDS = 1000 };

/* The runtime tells of a release only after it has made it. So the next holder waits for that. */
static struct {
    uint64_t id;
    const void *holder;
} locks[LOCKS];

static void begin_parallel(void)
{
    oriel_hook_release(FORK);
}

static void end_parallel(void)
{
    oriel_hook_acquire(MEETING);
    oriel_hook_acquire(TASK_ENDED);
}

static void pass_implicit_task(int endpoint)
{
    if (endpoint == SCOPE_BEGIN)
        oriel_hook_acquire(FORK);
}

static void pass_sync_region(int kind, int endpoint)
{
    bool is_barrier = kind != REGION_TASKWAIT && kind != REGION_TASKGROUP;
    if (is_barrier && endpoint == SCOPE_BEGIN)
        oriel_hook_release(MEETING);
    else if (is_barrier)
        oriel_hook_acquire(MEETING);
    if (endpoint != SCOPE_BEGIN)
        oriel_hook_acquire(TASK_ENDED);
}

static void create_task(void)
{
    oriel_hook_release(TASK_MADE);
}

typedef struct dependence {
    uint64_t variable;
    int type;
} dependence_t;

/* The turns of a doacross loop depend on each other through the same callback. */
static void note_dependences(const void *task, const dependence_t *dependences, int count)
{
    (void)task;
    int type = count > 0 ? dependences[0].type : 0;
    if (type == DEPEND_SOURCE)
        oriel_hook_release(TURN_ENDED);
    else if (type == DEPEND_SINK)
        oriel_hook_acquire(TURN_ENDED);
    else
        oriel_store_field(has_dependences, true);
}

static void switch_task(void)
{
    oriel_hook_release(TASK_ENDED);
    oriel_hook_acquire(TASK_MADE);
    if (oriel_load_field(has_dependences))
        oriel_hook_acquire(TASK_ENDED);
}

static void acquire_mutex(int kind, uint64_t id)
{
    (void)kind;
    __typeof__(*locks) *lock = &locks[oriel_mix(id) % LOCKS];
    for (int yields = 0; yields < MOST_YIELDS && oriel_load_field(lock->id) == id &&
                         oriel_load_field(lock->holder) != NULL;
         yields++)
        oriel_sleep(10 * ORIEL_MICROSECOND);
    oriel_store_field(lock->id, id);
    oriel_store_field(lock->holder, &oriel_thread);
    oriel_hook_acquire(id);
}

static void release_mutex(int kind, uint64_t id)
{
    (void)kind;
    const void *self = &oriel_thread;
    oriel_hook_release(id);
    __atomic_compare_exchange_n(&locks[oriel_mix(id) % LOCKS].holder, &self, NULL, false,
                                __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

typedef void callback_t(void);

static int initialize(callback_t *(*look_up)(const char *name))
{
    int (*set)(int, callback_t *) = (int (*)(int, callback_t *))look_up("ompt_set_callback");
    set(PARALLEL_BEGIN, begin_parallel);
    set(PARALLEL_END, end_parallel);
    set(IMPLICIT_TASK, (callback_t *)pass_implicit_task);
    set(SYNC_REGION, (callback_t *)pass_sync_region);
    set(TASK_CREATE, create_task);
    set(DEPENDENCES, (callback_t *)note_dependences);
    set(TASK_SCHEDULE, switch_task);
    set(MUTEX_ACQUIRED, (callback_t *)acquire_mutex);
    set(MUTEX_RELEASED, (callback_t *)release_mutex);
    oriel_ompt_is_in_use = true;
    return true;
}

static void finalize(void) {}

ORIEL_HOOK(ompt_start_tool, void)
{
    static struct {
        callback_t *initialize, *finalize;
        uint64_t data;
    } tool = {(callback_t *)initialize, finalize, 0};
    return (word_t)&tool;
}
