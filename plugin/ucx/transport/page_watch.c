#include "transport/page_watch.h"

#include "transport/ucx_compat.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BY_LIBORIEL = 1, BY_UCX = 2 };

static const oriel_pages_t all_pages = {0, INT64_MAX};
static oriel_page_watcher_t watcher;
static oriel_watched_t extent;
static const void *munmap_code;
static char munmap_as_tried[16];
static _Atomic(pthread_t) teller; /* the thread in oriel_page_watch_tell_ucx, or 0 */
static _Atomic(int64_t) trial_address;
static atomic_int trial_sources;
static uint64_t mapping_calls;

static void report(oriel_pages_t pages, int source)
{
    int64_t address = atomic_load(&trial_address);
    if (address != 0 && pages.start <= address && address < pages.end)
        atomic_fetch_or(&trial_sources, source);
    watcher.lose(pages);
}

static void on_ucx_event(ucm_event_type_t type, ucm_event_t *event, void *context)
{
    (void)type, (void)context;
    int64_t start = oriel_address(event->vm_unmapped.address);
    if (!pthread_equal(atomic_load(&teller), pthread_self()))
        report((oriel_pages_t){start, (int64_t)((uint64_t)start + event->vm_unmapped.size)},
               BY_UCX);
}

static void on_replace(void *context, oriel_pages_t pages)
{
    (void)context;
    report(pages, BY_LIBORIEL);
}

static void on_protect(void *context, oriel_pages_t pages, int protection)
{
    (void)protection;
    on_replace(context, pages);
}

/* Verbs gives the advice on forks for each registration. */
static bool on_advice(void *context, oriel_pages_t pages, int advice)
{
    if (advice != MADV_DONTFORK && advice != MADV_DOFORK && advice != MADV_WILLNEED)
        on_replace(context, pages);
    return false;
}

static bool is_copied(void *context, oriel_pages_t pages)
{
    (void)context, (void)pages;
    return false;
}

static void before_fork(void *context)
{
    (void)context;
    watcher.before_fork();
}

/* Before Linux 5.12, the parent's next store to a pinned page may move it. */
static void after_fork(void *context)
{
    (void)context;
    watcher.lose(all_pages);
}

static void begin_trial(const char *address)
{
    atomic_store(&trial_address, oriel_address(address));
    atomic_store(&trial_sources, 0);
}

static int try_madvise(void)
{
    size_t size = (size_t)oriel_config.page;
    char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return 0;
    begin_trial(page);
    madvise(page, size, MADV_DONTNEED);
    int sources = atomic_load(&trial_sources);
    munmap(page, size);
    return sources;
}

/* glibc maps a block this large by itself, and does not tune its thresholds by it. */
static int try_malloc(void)
{
    enum { HALF = 40 << 20 };
    char *volatile block = malloc(2 * HALF);
    if (block == NULL)
        return 0;
    begin_trial(block + 2 * HALF - 1);
    char *volatile shorter = realloc(block, HALF);
    int sources = atomic_load(&trial_sources);
    block = shorter != NULL ? shorter : block;
    begin_trial(block + HALF / 2);
    free(block);
    return sources & atomic_load(&trial_sources);
}

void oriel_page_watch_start(oriel_page_watcher_t given)
{
    static oriel_memory_hooks_t hooks = {.before_fork = before_fork,
                                         .in_parent = after_fork,
                                         .in_child = after_fork,
                                         .replace = on_replace,
                                         .renew = on_protect,
                                         .protect = on_protect,
                                         .advise = on_advice,
                                         .is_copied = is_copied,
                                         .unshare = on_replace};
    if (watcher.lose != NULL || oriel_memory_subscribe == NULL)
        return;
    watcher = given;
    oriel_memory_subscribe(&hooks);
    oriel_memory_watch_loading(&mapping_calls);
    oriel_ucp.set_event_handler(UCM_EVENT_VM_UNMAPPED | UCM_EVENT_FLAG_NO_INSTALL, 0, on_ucx_event,
                                NULL);
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    munmap_code = libc == NULL ? NULL : dlsym(libc, "munmap");
    if (munmap_code != NULL)
        memcpy(munmap_as_tried, munmap_code, sizeof munmap_as_tried);
    int sources = try_madvise();
    if ((sources & BY_LIBORIEL) != 0)
        extent = munmap_code != NULL && oriel_ucx_may_cache() && (sources & BY_UCX) != 0 &&
                         (try_malloc() & BY_UCX) != 0
                     ? ORIEL_WATCHED_ALL
                     : ORIEL_WATCHED_CALLS;
    begin_trial(NULL);
}

oriel_watched_t oriel_page_watch_extent(void)
{
    if (extent == ORIEL_WATCHED_ALL &&
        ORIEL_UNLIKELY(memcmp(munmap_code, munmap_as_tried, sizeof munmap_as_tried) != 0)) {
        extent = ORIEL_WATCHED_CALLS;
        watcher.lose(all_pages);
    }
    return extent;
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = library->dlpi_adds;
    return 1;
}

/* The dynamic linker runs no code of the program's under the lock that this takes. */
uint64_t oriel_page_watch_mappings(void)
{
    uint64_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    return loads + __atomic_load_n(&mapping_calls, __ATOMIC_SEQ_CST);
}

void oriel_page_watch_tell_ucx(oriel_pages_t pages)
{
    atomic_store(&teller, pthread_self());
    oriel_ucp.vm_munmap(oriel_pointer(pages.start), (size_t)(pages.end - pages.start));
    atomic_store(&teller, 0);
}
