#include "shmem/hooks.h"

#include "shmem/snapshot.h"

#include <errno.h>
#include <internal/memory_hooks.h>
#include <sys/mman.h>

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24 /* Linux 5.18 */
#endif

/* Acts on a run of pages that still show their segment. Returns whether it applied to them. */
typedef bool action_fn(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run,
                       int value);

/* Applies `action` to the store's part of `pages`, and returns whether it applied to any. */
static bool for_each_run(oriel_store_t *store, oriel_pages_t pages, action_fn *action, int value)
{
    int error = errno;
    bool has_applied = false;
    for (int i = oriel_load_acquire(&store->entries_used) - 1; i >= 0; i--) {
        oriel_segment_t *segment = &store->own.segments[i];
        oriel_segment_id_t id = oriel_load_acquire(&segment->id);
        int64_t address = oriel_load_acquire(&segment->address);
        int64_t end = oriel_min(pages.end, address + oriel_load_acquire(&segment->size));
        if (id == 0 || id != oriel_load_relaxed(&segment->id))
            continue;
        for (oriel_page_run_t run = {.end = oriel_max(pages.start, address)};
             oriel_segment_next_run(segment, end, &run);)
            if ((run.state & ORIEL_PAGE_REPLACED) == 0)
                has_applied |= action(store, segment, run, value);
    }
    errno = error;
    return has_applied;
}

static bool mark_replaced(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run,
                          int unused)
{
    (void)unused;
    oriel_segment_mark(segment, run, ORIEL_PAGE_REPLACED);
    if (oriel_segment_is_copied(segment))
        oriel_store_punch(store, segment, run.start, run.end - run.start);
    return true;
}

static bool mark_protected(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run,
                           int protection)
{
    (void)store;
    oriel_segment_mark(segment, run,
                       (run.state & ~ORIEL_PAGE_PROTECTION) | oriel_page_state(protection));
    return true;
}

/* On a shared mapping MADV_DONTNEED only drops the page tables, and the file keeps the data. */
static bool zero(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run)
{
    int64_t size = run.end - run.start;
    if (!oriel_store_punch(store, segment, run.start, size) &&
        madvise(oriel_pointer(run.start), (size_t)size, MADV_REMOVE) != 0)
        return false;
    oriel_store_commit(store, segment, run.start, size);
    return true;
}

/* Zeroed shared pages serve as well as new private ones, and a window over them goes on working. */
static bool share_again(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run,
                        int protection)
{
    if (!oriel_segment_is_copied(segment) ||
        !oriel_store_remap(store, segment, run.start, run.end - run.start, protection))
        return mark_replaced(store, segment, run, 0);
    oriel_segment_mark(segment, run, oriel_page_state(protection));
    return zero(store, segment, run);
}

static bool follow_advice(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run,
                          int advice)
{
    if (advice == MADV_WIPEONFORK || advice == MADV_KEEPONFORK) {
        int others = run.state & ~ORIEL_PAGE_WIPED;
        oriel_segment_mark(segment, run,
                           advice == MADV_WIPEONFORK ? others | ORIEL_PAGE_WIPED : others);
        return oriel_segment_is_copied(segment);
    }
    return oriel_segment_is_copied(segment) && zero(store, segment, run);
}

static bool test_copied(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run,
                        int unused)
{
    (void)store, (void)run, (void)unused;
    return oriel_segment_is_copied(segment);
}

static bool make_private(oriel_store_t *store, oriel_segment_t *segment, oriel_page_run_t run,
                         int unused)
{
    return oriel_segment_is_copied(segment) && oriel_snapshot_run(store, segment, run) &&
           mark_replaced(store, segment, run, unused);
}

static void before_fork(void *store)
{
    oriel_snapshot_take(store);
}

static void in_parent(void *store)
{
    oriel_snapshot_drop(store);
}

static void in_child(void *store)
{
    oriel_snapshot_adopt(store);
}

static void replace(void *store, oriel_pages_t pages)
{
    for_each_run(store, pages, mark_replaced, 0);
}

static void renew(void *store, oriel_pages_t pages, int protection)
{
    for_each_run(store, pages, share_again, protection);
}

static void protect(void *store, oriel_pages_t pages, int protection)
{
    for_each_run(store, pages, mark_protected, protection);
}

static bool advise(void *store, oriel_pages_t pages, int advice)
{
    bool differs = advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED ||
                   advice == MADV_FREE || advice == MADV_WIPEONFORK || advice == MADV_KEEPONFORK;
    return differs && for_each_run(store, pages, follow_advice, advice);
}

static bool is_copied(void *store, oriel_pages_t pages)
{
    return for_each_run(store, pages, test_copied, 0);
}

static void unshare_pages(void *store, oriel_pages_t pages)
{
    for_each_run(store, pages, make_private, 0);
}

bool oriel_hooks_subscribe(oriel_store_t *store)
{
    static oriel_memory_hooks_t hooks = {.before_fork = before_fork,
                                         .in_parent = in_parent,
                                         .in_child = in_child,
                                         .replace = replace,
                                         .renew = renew,
                                         .protect = protect,
                                         .advise = advise,
                                         .is_copied = is_copied,
                                         .unshare = unshare_pages};
    if (oriel_memory_subscribe == NULL)
        return false;
    hooks.context = store;
    oriel_memory_subscribe(&hooks);
    return true;
}
