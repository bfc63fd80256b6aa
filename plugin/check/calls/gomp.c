/* The order that OpenMP gives in a program built by GCC, whose runtime has no interface for tools.
 */
#include "calls/hook.h"
#include "calls/ompt.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef word_t function_t(word_t, word_t, word_t, word_t, word_t, word_t, word_t, word_t, word_t,
                          word_t, word_t);
#define WORDS                                                                                      \
    word_t a, word_t b, word_t c, word_t d, word_t e, word_t f, word_t g, word_t h, word_t i,      \
        word_t j, word_t k
#define CALL(function) (function)(a, b, c, d, e, f, g, h, i, j, k)

/* Each event of a team has its address plus one of these for a key. Two barriers in a row differ,
 * so that a quick thread's next one does not reach a slow thread's last. */
enum { FORK, JOIN, BARRIER, OTHER_BARRIER, ORDERED, COPY };

/* All tasks share two keys, and the constructs without a name have one each. */
enum { TASK_MADE = 1, TASK_ENDED, CRITICAL, ATOMIC };

typedef struct team {
    word_t first_word; /* of the program's data, where the runtime looks for task reductions */
    void (*body)(word_t);
    word_t data;
    unsigned sections;
} team_t;

/* A thread's place in its innermost team. */
typedef struct member {
    struct member *outer;
    team_t *team;
    unsigned barriers;
    unsigned sections, next_section; /* of the construct that it is in */
} member_t;

static ORIEL_PER_THREAD member_t *member;

static word_t do_nothing(void)
{
    return 0;
}

/* A Python module may bring a runtime of its own, which only it can see. `code` is in that module.
 */
static function_t *find(const char *name, function_t **cache, const void *code)
{
    function_t *function = oriel_load_field(*cache);
    Dl_info info;
    if (function != NULL)
        return function;
    function = (function_t *)dlsym(RTLD_NEXT, name);
    oriel_store_field(*cache, function);
    void *module = function == NULL && dladdr(code, &info) != 0
                       ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : NULL;
    if (module != NULL) {
        function = (function_t *)dlsym(module, name);
        dlclose(module);
    }
    (void)dlerror(); /* the program's next dlerror() must not report these searches */
    return function != NULL ? function : (function_t *)(void (*)(void))do_nothing;
}

#define NEXT_FROM(name, code)                                                                      \
    __extension__({                                                                                \
        static function_t *cache;                                                                  \
        find(#name, &cache, (const void *)(code));                                                 \
    })
/* A region's last call may be a jump, which returns to this library. */
#define NEXT(name)                                                                                 \
    NEXT_FROM(name, member != NULL ? (const void *)member->team->body : __builtin_return_address(0))

static uintptr_t team_key(unsigned event)
{
    return (member != NULL ? (uintptr_t)member->team : 0) + event;
}

static void deal_sections(unsigned count, word_t thread)
{
    member->sections = count;
    member->next_section = (unsigned)thread + 1;
}

static void run_member(team_t *team)
{
    member_t own = {.outer = member, .team = team};
    word_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0, j = 0, k = 0;
    member = &own;
    if (team->sections > 0)
        deal_sections(team->sections, CALL(NEXT(omp_get_thread_num)));
    oriel_hook_acquire(team_key(FORK));
    team->body(team->data);
    oriel_hook_release(team_key(JOIN));
    member = own.outer;
}

static void join(const team_t *team)
{
    oriel_hook_acquire((uintptr_t)team + JOIN);
    oriel_hook_acquire(TASK_ENDED);
}

/* Each takes the region's function and its data first. */
#define PARALLEL(name, first, section_count)                                                       \
    ORIEL_HOOK(name, WORDS)                                                                        \
    {                                                                                              \
        function_t *next = NEXT_FROM(name, a);                                                     \
        team_t team = {first, (void (*)(word_t))a, b, section_count};                              \
        a = (word_t)run_member;                                                                    \
        b = (word_t)&team;                                                                         \
        oriel_hook_release(b + FORK);                                                              \
        word_t result = CALL(next);                                                                \
        join(&team);                                                                               \
        return result;                                                                             \
    }

PARALLEL(GOMP_parallel, 0, 0)
PARALLEL(GOMP_parallel_reductions, *(const word_t *)b, 0)
PARALLEL(GOMP_parallel_sections, 0, (unsigned)d)
PARALLEL(GOMP_parallel_loop_static, 0, 0)
PARALLEL(GOMP_parallel_loop_dynamic, 0, 0)
PARALLEL(GOMP_parallel_loop_guided, 0, 0)
PARALLEL(GOMP_parallel_loop_runtime, 0, 0)
PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic, 0, 0)
PARALLEL(GOMP_parallel_loop_nonmonotonic_guided, 0, 0)
PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime, 0, 0)
PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime, 0, 0)

/* In the older form, which MKL still uses, the first thread runs the region between two calls. */
typedef struct old_region {
    member_t first;
    team_t team;
} old_region_t;

#define PARALLEL_START(name)                                                                       \
    ORIEL_HOOK(name, WORDS)                                                                        \
    {                                                                                              \
        function_t *next = NEXT_FROM(name, a);                                                     \
        old_region_t *region = malloc(sizeof *region);                                             \
        if (region == NULL)                                                                        \
            abort(); /* as the runtime itself does */                                              \
        *region = (old_region_t){{.outer = member, .team = &region->team},                         \
                                 {0, (void (*)(word_t))a, b, 0}};                                  \
        member = &region->first;                                                                   \
        a = (word_t)run_member;                                                                    \
        b = (word_t)&region->team;                                                                 \
        oriel_hook_release(b + FORK);                                                              \
        word_t result = CALL(next);                                                                \
        FORBID_TAIL_CALL();                                                                        \
        return result;                                                                             \
    }

PARALLEL_START(GOMP_parallel_start)
PARALLEL_START(GOMP_parallel_sections_start)
PARALLEL_START(GOMP_parallel_loop_static_start)
PARALLEL_START(GOMP_parallel_loop_dynamic_start)
PARALLEL_START(GOMP_parallel_loop_guided_start)
PARALLEL_START(GOMP_parallel_loop_runtime_start)

ORIEL_HOOK(GOMP_parallel_end, WORDS)
{
    old_region_t *region = (old_region_t *)member;
    word_t result = CALL(NEXT(GOMP_parallel_end));
    join(&region->team);
    member = region->first.outer;
    free(region);
    return result;
}

/* `before` and `after` may use the arguments, and share `key`. */
#define DEFINE_HOOK(name, key_value, before, after)                                                \
    ORIEL_HOOK(name, WORDS)                                                                        \
    {                                                                                              \
        function_t *next = NEXT(name);                                                             \
        uintptr_t key = key_value;                                                                 \
        before;                                                                                    \
        word_t result = CALL(next);                                                                \
        after;                                                                                     \
        FORBID_TAIL_CALL();                                                                        \
        return result;                                                                             \
    }

#define NOTHING (void)0
#define RELEASES(name, value) DEFINE_HOOK(name, value, oriel_hook_release(key), NOTHING)
#define ACQUIRES(name, value) DEFINE_HOOK(name, value, NOTHING, oriel_hook_acquire(key))
#define TRIES(name) DEFINE_HOOK(name, a, NOTHING, if ((int)result != 0) oriel_hook_acquire(key))
#define MEETS(name)                                                                                \
    DEFINE_HOOK(name, team_key(BARRIER + (member != NULL ? member->barriers++ % 2 : 0)),           \
                oriel_hook_release(key),                                                           \
                (oriel_hook_acquire(key), oriel_hook_acquire(TASK_ENDED)))

MEETS(GOMP_barrier)
MEETS(GOMP_barrier_cancel)
MEETS(GOMP_loop_end)
MEETS(GOMP_loop_end_cancel)
MEETS(GOMP_sections_end)
MEETS(GOMP_sections_end_cancel)
MEETS(GOMP_workshare_task_reduction_unregister)
ACQUIRES(GOMP_single_copy_start, team_key(COPY))
RELEASES(GOMP_single_copy_end, team_key(COPY))
ACQUIRES(GOMP_ordered_start, team_key(ORDERED))
RELEASES(GOMP_ordered_end, team_key(ORDERED))
ACQUIRES(GOMP_doacross_wait, team_key(ORDERED))
RELEASES(GOMP_doacross_post, team_key(ORDERED))
ACQUIRES(GOMP_doacross_ull_wait, team_key(ORDERED))
RELEASES(GOMP_doacross_ull_post, team_key(ORDERED))
ACQUIRES(GOMP_critical_start, CRITICAL)
RELEASES(GOMP_critical_end, CRITICAL)
ACQUIRES(GOMP_critical_name_start, a)
RELEASES(GOMP_critical_name_end, a)
ACQUIRES(GOMP_atomic_start, ATOMIC)
RELEASES(GOMP_atomic_end, ATOMIC)
ACQUIRES(GOMP_taskwait, TASK_ENDED)
ACQUIRES(GOMP_taskwait_depend, TASK_ENDED)
ACQUIRES(GOMP_taskgroup_end, TASK_ENDED)
RELEASES(omp_fulfill_event, TASK_ENDED)
RELEASES(omp_fulfill_event_, TASK_ENDED)

#define LOCK(kind, suffix)                                                                         \
    ACQUIRES(omp_set_##kind##suffix, a)                                                            \
    RELEASES(omp_unset_##kind##suffix, a)                                                          \
    TRIES(omp_test_##kind##suffix)

LOCK(lock, )
LOCK(lock, _)
LOCK(nest_lock, )
LOCK(nest_lock, _)

/* The runtime often gives one thread all the sections, which would hide their races. OpenMP leaves
 * the choice open, so here they go to the threads in turn. */
static word_t take_section(function_t *thread_count)
{
    unsigned section = member->next_section;
    member->next_section += (unsigned)thread_count(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    if (section <= member->sections)
        return section;
    member->sections = 0;
    return 0;
}

ORIEL_HOOK(GOMP_sections_start, WORDS)
{
    word_t section = CALL(NEXT(GOMP_sections_start));
    if (member == NULL)
        return section;
    deal_sections((unsigned)a, CALL(NEXT(omp_get_thread_num)));
    return take_section(NEXT(omp_get_num_threads));
}

ORIEL_HOOK(GOMP_sections_next, WORDS)
{
    word_t section = member != NULL && member->sections > 0
                         ? take_section(NEXT(omp_get_num_threads))
                         : CALL(NEXT(GOMP_sections_next));
    FORBID_TAIL_CALL();
    return section;
}

/* It goes before the copy of a task's data. The runtime takes it for that data, and so reads a
 * loop's reductions from its start, and writes a loop's bounds or an event there. */
typedef struct task {
    word_t first_words[3];
    void (*body)(void *);
    void (*copy)(void *to, void *from);
    char *data;
    size_t bytes, offset, bytes_written;
    bool has_dependences;
} task_t;

enum { TASK_HAS_DEPENDENCES = 1 << 3, TASK_HAS_EVENT = 1 << 13 };

static void copy_task(task_t *to, const task_t *from)
{
    /* A runtime may have written the bounds already. */
    size_t kept = from->bytes_written > sizeof(word_t) ? from->bytes_written : 0;
    memcpy((char *)to + kept, (const char *)from + kept, sizeof *to - kept);
    if (from->copy != NULL)
        from->copy((char *)to + from->offset, from->data);
    else if (from->bytes > 0)
        memcpy((char *)to + from->offset, from->data, from->bytes);
}

static void run_task(task_t *task)
{
    char *data = (char *)task + task->offset;
    memcpy(data, task->first_words, task->bytes_written);
    oriel_hook_acquire(TASK_MADE);
    if (task->has_dependences)
        oriel_hook_acquire(TASK_ENDED);
    task->body(data);
    oriel_hook_release(TASK_ENDED);
}

/* Each takes a function, its data, a function that copies that, and its size and alignment. */
#define TASKS(name, words_written, depends, after)                                                 \
    ORIEL_HOOK(name, WORDS)                                                                        \
    {                                                                                              \
        function_t *next = NEXT_FROM(name, a);                                                     \
        if (oriel_ompt_is_in_use)                                                                  \
            return CALL(next);                                                                     \
        e = (word_t)oriel_max((int64_t)e, sizeof(word_t));                                         \
        task_t task = {.body = (void (*)(void *))a,                                                \
                       .copy = (void (*)(void *, void *))c,                                        \
                       .data = (char *)b,                                                          \
                       .bytes = d,                                                                 \
                       .offset = (size_t)oriel_round_up(sizeof task, (int64_t)e),                  \
                       .bytes_written = (words_written) * sizeof(word_t),                          \
                       .has_dependences = (depends)};                                              \
        if (task.bytes_written > sizeof(word_t))                                                   \
            memcpy(task.first_words, task.data, oriel_min(sizeof task.first_words, (int64_t)d));   \
        a = (word_t)run_task;                                                                      \
        b = (word_t)&task;                                                                         \
        c = (word_t)copy_task;                                                                     \
        d += task.offset;                                                                          \
        oriel_hook_release(TASK_MADE);                                                             \
        word_t result = CALL(next);                                                                \
        after;                                                                                     \
        FORBID_TAIL_CALL();                                                                        \
        return result;                                                                             \
    }

TASKS(GOMP_task, (g & TASK_HAS_EVENT) != 0 && b != 0, (g & TASK_HAS_DEPENDENCES) != 0, NOTHING)
TASKS(GOMP_taskloop, 2, false, oriel_hook_acquire(TASK_ENDED))
TASKS(GOMP_taskloop_ull, 2, false, oriel_hook_acquire(TASK_ENDED))
