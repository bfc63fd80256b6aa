#include "transport/registration.h"

#include "base/memlock.h"
#include "gpu/gpu.h"
#include "progress/engine.h"
#include "shmem/segment.h"
#include "transport/page_watch.h"
#include "transport/paging.h"
#include "transport/ucx_compat.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct oriel_registration {
    /* The page watch reads the range and sets the flag without a lock. A free entry's end is 0. */
    _Atomic(int64_t) start, end;
    atomic_bool is_stale;
    bool is_cached, is_on_gpu, is_on_demand;
    bool is_refused;  /* it could not be pinned, or the cache had no room for it */
    int references;   /* not counting the cache's */
    ucp_mem_h handle; /* NULL in an entry whose buffer has been used only once */
    const void *owner;
    uint64_t last_use;
    uint64_t mappings; /* if on demand: the page watch's count when it was last prefetched */
};

static struct {
    oriel_registration_t entries[ORIEL_CACHE_ENTRIES];
    atomic_int count; /* of entries ever used */
    atomic_bool has_stale;
    oriel_registration_t *last;
    int64_t bytes; /* that are registered */
    uint64_t uses;
    bool ucx_caches;
} cache = {.last = cache.entries};

static bool fork_copies_pinned;

static oriel_pages_t range_of(const oriel_registration_t *registration)
{
    return (oriel_pages_t){oriel_load_relaxed(&registration->start),
                           oriel_load_relaxed(&registration->end)};
}

static int64_t size_of(const oriel_registration_t *registration)
{
    return range_of(registration).end - range_of(registration).start;
}

/* A cache of UCX's must neither supply older pages, nor keep these pinned afterwards. */
static void clear_ucx_cache(const oriel_registration_t *registration)
{
    if (cache.ucx_caches)
        oriel_page_watch_tell_ucx(range_of(registration));
}

static void unpin(oriel_registration_t *registration)
{
    if (registration->handle == NULL)
        return;
    clear_ucx_cache(registration);
    oriel_ucp.mem_unmap(oriel_ucp_context, registration->handle);
    registration->handle = NULL;
    cache.bytes -= registration->is_cached ? size_of(registration) : 0;
}

/* An entry that is in use goes when its last transfer ends. */
static void drop(oriel_registration_t *entry)
{
    atomic_store(&entry->is_stale, true);
    if (entry->references > 0)
        return;
    unpin(entry);
    oriel_store_relaxed(&entry->end, 0);
}

static void drop_stale(void)
{
    if (ORIEL_LIKELY(!oriel_load_acquire(&cache.has_stale)))
        return;
    atomic_store(&cache.has_stale, false);
    for (int i = 0; i < oriel_load_relaxed(&cache.count); i++)
        if (atomic_load(&cache.entries[i].is_stale))
            drop(&cache.entries[i]);
}

void oriel_registrations_drop(const void *owner)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    drop_stale();
    for (int i = 0; i < oriel_load_relaxed(&cache.count); i++)
        if (owner == NULL || cache.entries[i].owner == owner)
            drop(&cache.entries[i]);
}

static void lose(oriel_pages_t pages)
{
    for (int i = oriel_load_acquire(&cache.count) - 1; i >= 0; i--) {
        oriel_pages_t range = range_of(&cache.entries[i]);
        if (range.start < pages.end && pages.start < range.end) {
            atomic_store(&cache.entries[i].is_stale, true);
            atomic_store(&cache.has_stale, true);
        }
    }
}

/* Verbs may keep registered pages from a child. A fork from a signal handler may have interrupted
 * the lock's holder, so this does not wait for ever. */
static void before_fork(void)
{
    enum { TRIES = 10000 };
    for (int tries = 0; tries < TRIES && oriel_load_relaxed(&cache.count) > 0; tries++) {
        if (oriel_engine_try_lock()) {
            oriel_registrations_drop(NULL);
            oriel_engine_unlock();
            return;
        }
        sched_yield();
    }
}

static bool ask_verbs_about_fork(void)
{
    enum { IBV_FORK_UNNEEDED = 2 };
    void *verbs = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*ask)(void) = verbs == NULL ? NULL : dlsym(verbs, "ibv_is_fork_initialized");
    return ask != NULL && ask() == IBV_FORK_UNNEEDED;
}

void oriel_registration_allow_fork(const oriel_registration_t *registration)
{
    if (registration == NULL || registration->is_on_gpu)
        return;
    oriel_pages_t range = range_of(registration);
    int64_t start = range.start & -oriel_config.page;
    if (fork_copies_pinned ||
        oriel_segment_place(oriel_pointer(range.start), size_of(registration)).segment != 0)
        madvise(oriel_pointer(start), (size_t)(range.end - start), MADV_DOFORK);
}

bool oriel_registrations_start(void)
{
    fork_copies_pinned = ask_verbs_about_fork();
    oriel_page_watch_start((oriel_page_watcher_t){lose, before_fork});
    cache.ucx_caches =
        !oriel_ucx_takes_registration() && oriel_page_watch_extent() == ORIEL_WATCHED_ALL;
    static const char *const kinds[] = {"no", "Oriel's own and windows'", "all"};
    oriel_log(
        ORIEL_LOG_INFO, "the registrations of %s buffers are cached",
        kinds[oriel_ucx_takes_registration() || cache.ucx_caches ? oriel_page_watch_extent() : 0]);
    return cache.ucx_caches;
}

void oriel_warn_unregistered(int64_t address, int64_t size, ucs_status_t rc)
{
    oriel_memlock_warn("cannot register %" PRId64 " bytes at %#" PRIx64 " for RDMA (%s), so they "
                       "are copied, more slowly. They are read-only, or too many",
                       size, address, oriel_ucp.status_string(rc));
}

static ucs_status_t pin(oriel_registration_t *registration, bool is_for_others)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE |
                      (is_for_others ? 0 : UCP_MEM_MAP_PARAM_FIELD_PROT),
        .address = oriel_pointer(range_of(registration).start),
        .length = (size_t)size_of(registration),
        .prot = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_LOCAL_WRITE,
        .memory_type = registration->is_on_gpu ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_HOST,
    };
    ucp_mem_h handle;
    clear_ucx_cache(registration);
    oriel_ucp_mute(true);
    ucs_status_t rc = oriel_ucp.mem_map(oriel_ucp_context, &params, &handle);
    oriel_ucp_mute(false);
    registration->handle = rc == UCS_OK ? handle : NULL;
    return rc;
}

static ucs_status_t pack(ucp_mem_h handle, char *rkey, uint32_t *room)
{
    void *packed;
    size_t length;
    ucs_status_t rc = oriel_ucp.rkey_pack(oriel_ucp_context, handle, &packed, &length);
    if (rc != UCS_OK)
        return rc;
    bool fits = length <= *room;
    if (fits)
        memcpy(rkey, packed, *room = (uint32_t)length);
    oriel_ucp.rkey_buffer_release(packed);
    return fits ? UCS_OK : UCS_ERR_BUFFER_TOO_SMALL;
}

static oriel_registration_t *new_registration(int64_t address, int64_t size)
{
    oriel_registration_t *registration = oriel_must(malloc(sizeof *registration));
    *registration = (oriel_registration_t){address, address + size, .references = 1};
    return registration;
}

/* Also takes a NULL `rkey`, for an origin's buffer. The cache gives way if there is no room. */
oriel_registration_t *oriel_register(int64_t address, int64_t size, char *rkey, uint32_t *length)
{
    oriel_registration_t *registration = new_registration(address, size);
    ucs_status_t rc = pin(registration, rkey != NULL);
    if (rc != UCS_OK && cache.bytes > 0) {
        oriel_registrations_drop(NULL);
        rc = pin(registration, rkey != NULL);
    }
    if (rc == UCS_OK && (rkey == NULL || (rc = pack(registration->handle, rkey, length)) == UCS_OK))
        return registration;
    oriel_registration_release(registration);
    if (rkey != NULL)
        *length = 0;
    oriel_warn_unregistered(address, size, rc);
    return NULL;
}

oriel_registration_t *oriel_register_gpu(int64_t address, int64_t size, char *rkey,
                                         uint32_t *length)
{
    static oriel_support_t support;
    oriel_gpu_block_t block;
    oriel_registration_t *registration = NULL;
    char *stage;
    if (support != ORIEL_FAILS && oriel_gpu_locate(address, &block) && !block.is_managed &&
        block.end != 0 && oriel_gpu_block_holds(&block, address, address + size) &&
        oriel_gpu_enter(&block, &stage) != NULL) {
        if (support == ORIEL_UNTRIED)
            support = oriel_ucx_takes_gpu_memory(oriel_ucp_context) ? ORIEL_WORKS : ORIEL_FAILS;
        registration = new_registration(address, size);
        registration->is_on_gpu = true;
        if (support == ORIEL_FAILS || pin(registration, rkey != NULL) != UCS_OK ||
            (rkey != NULL && pack(registration->handle, rkey, length) != UCS_OK)) {
            oriel_registration_release(registration);
            registration = NULL;
        }
        oriel_gpu_leave();
    }
    if (registration == NULL && rkey != NULL)
        *length = 0;
    return registration;
}

static bool holds(const oriel_registration_t *entry, int64_t address, int64_t size)
{
    return range_of(entry).start <= address && address + size <= range_of(entry).end &&
           !oriel_load_relaxed(&entry->is_stale);
}

/* Prefers an entry that is pinned. */
static oriel_registration_t *find(int64_t address, int64_t size)
{
    if (ORIEL_LIKELY(cache.last->handle != NULL && holds(cache.last, address, size)))
        return cache.last;
    oriel_registration_t *found = NULL;
    for (int i = 0; i < oriel_load_relaxed(&cache.count) && !(found && found->handle); i++)
        if (holds(&cache.entries[i], address, size))
            found = &cache.entries[i];
    return found;
}

/* Drops and gives a free entry, or else the idle one that was used longest ago, or NULL. */
static oriel_registration_t *evict(bool must_be_pinned)
{
    oriel_registration_t *oldest = NULL;
    for (oriel_registration_t *entry = cache.entries; entry < cache.entries + ORIEL_CACHE_ENTRIES;
         entry++) {
        if (range_of(entry).end == 0 && !must_be_pinned)
            return entry;
        if (entry->references == 0 && (entry->handle != NULL || !must_be_pinned) &&
            (oldest == NULL || entry->last_use < oldest->last_use))
            oldest = entry;
    }
    if (oldest != NULL)
        drop(oldest);
    return oldest;
}

/* Gives an entry that is not pinned yet, or NULL if the buffer must not be cached. */
static oriel_registration_t *add(int64_t address, int64_t size, oriel_watched_t watched,
                                 oriel_owner_fn *owner_of)
{
    const void *buffer = oriel_pointer(address), *owner = NULL;
    if (watched == ORIEL_WATCHED_NOTHING || size > ORIEL_CACHE_BYTES ||
        !(oriel_ucx_takes_registration() || cache.ucx_caches))
        return NULL;
    bool is_known = watched == ORIEL_WATCHED_ALL || oriel_segment_holds(buffer, size) ||
                    oriel_segment_place(buffer, size).segment != 0 ||
                    (owner = owner_of(address, size)) != NULL;
    oriel_registration_t *entry =
        is_known || oriel_paging_works(ORIEL_CACHE_BYTES) ? evict(false) : NULL;
    if (entry == NULL)
        return NULL;
    oriel_store_relaxed(&entry->start, address & -oriel_config.page);
    oriel_store_relaxed(&entry->end, oriel_round_up(address + size, oriel_config.page));
    atomic_store(&entry->is_stale, false);
    entry->is_cached = true;
    entry->is_on_demand = !is_known;
    entry->is_refused = false;
    entry->owner = owner;
    if (entry - cache.entries == oriel_load_relaxed(&cache.count))
        atomic_fetch_add(&cache.count, 1);
    return entry;
}

static bool prefetch(oriel_registration_t *entry)
{
    entry->mappings = oriel_page_watch_mappings();
    return oriel_paging_prefetch(entry->handle, range_of(entry));
}

static bool page_on_demand(oriel_registration_t *entry)
{
    entry->handle = oriel_paging_register(range_of(entry));
    if (entry->handle != NULL && !prefetch(entry)) {
        oriel_ucp.mem_unmap(oriel_ucp_context, entry->handle);
        entry->handle = NULL;
    }
    return entry->handle != NULL;
}

/* The buffer may have been freed unseen, and something read-only mapped in its place. */
static bool has_become_unwritable(oriel_registration_t *entry)
{
    return entry->is_on_demand && entry->handle != NULL &&
           entry->mappings != oriel_page_watch_mappings() && !prefetch(entry);
}

static void admit(oriel_registration_t *entry)
{
    int64_t size = size_of(entry);
    while (cache.bytes + size > ORIEL_CACHE_BYTES && evict(true) != NULL)
        continue;
    entry->is_refused = cache.bytes + size > ORIEL_CACHE_BYTES ||
                        (entry->is_on_demand ? !page_on_demand(entry)
                                             : !oriel_memlock_leaves_half((size_t)size) ||
                                                   pin(entry, false) != UCS_OK);
    cache.bytes += entry->is_refused ? 0 : size;
}

oriel_registration_t *oriel_register_buffer(int64_t address, int64_t size, oriel_owner_fn *owner_of)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    oriel_watched_t watched = oriel_page_watch_extent();
    drop_stale();
    oriel_registration_t *entry;
    while ((entry = find(address, size)) != NULL && ORIEL_UNLIKELY(has_become_unwritable(entry)))
        drop(entry);
    bool is_long = size >= ORIEL_REGISTER_AT_ONCE, is_new = entry == NULL;
    if (is_new)
        entry = add(address, size, watched, owner_of);
    if (entry != NULL) {
        entry->last_use = ++cache.uses;
        if (entry->handle == NULL && !entry->is_refused && (is_long || !is_new))
            admit(entry);
        if (ORIEL_LIKELY(entry->handle != NULL)) {
            entry->references++;
            return cache.last = entry;
        }
    }
    if (!is_long)
        return NULL;
    return oriel_ucx_takes_registration() || cache.ucx_caches
               ? oriel_register(address, size, NULL, NULL)
               : new_registration(address, size);
}

ucp_mem_h oriel_registration_handle(const oriel_registration_t *registration)
{
    return registration != NULL && oriel_ucx_takes_registration() ? registration->handle : NULL;
}

void oriel_registration_retain(oriel_registration_t *registration)
{
    if (registration != NULL)
        registration->references++;
}

void oriel_registration_release(oriel_registration_t *registration)
{
    if (registration == NULL || --registration->references > 0)
        return;
    if (!registration->is_cached) {
        unpin(registration);
        free(registration);
    } else if (ORIEL_UNLIKELY(oriel_load_relaxed(&registration->is_stale))) {
        drop(registration);
    }
}
