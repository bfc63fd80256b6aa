#include "shmem/segment.h"

#include "shmem/heap.h"
#include "shmem/hooks.h"
#include "shmem/snapshot.h"

#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

oriel_shmem_config_t oriel_shmem_config;
oriel_store_t oriel_pool_store = {.lock = PTHREAD_MUTEX_INITIALIZER, .number = ORIEL_STORE_POOL};

static oriel_store_t *stores[ORIEL_STORES] = {&oriel_pool_store};
static oriel_shm_handle_t shm_handle;

static void before_fork(void)
{
    oriel_snapshot_take(&oriel_pool_store);
}

static void in_parent(void)
{
    oriel_snapshot_drop(&oriel_pool_store);
}

static void in_child(void)
{
    oriel_snapshot_adopt(&oriel_pool_store);
}

static oriel_store_t *find_heap(void)
{
    if (&oriel_heap_v1 == NULL && !oriel_shmem_config.shares_heap)
        return NULL;
    const char *trouble = &oriel_heap_v1 == NULL
                              ? "liboriel-heap.so is not preloaded; start the program with oriel"
                          : oriel_heap_v1.store_size != sizeof(oriel_store_t)
                              ? "its library comes from another build of Oriel"
                              : oriel_heap_v1.trouble;
    if (trouble == NULL)
        return oriel_heap_v1.store;
    oriel_shmem_config.host->log(ORIEL_LOG_WARN, "the shared heap is off: %s", trouble);
    return NULL;
}

oriel_status_t oriel_segments_init(int64_t header_bytes, void **header)
{
    const char *cause = "the C library has no memory left";
    int64_t size =
        oriel_segment_table_size() + oriel_round_up(header_bytes, oriel_shmem_config.page);
    const oriel_segment_t *first = NULL;
    /* Where the program opened liboriel.so privately, ordinary fork handlers are all there is. */
    if (oriel_hooks_subscribe(&oriel_pool_store) ||
        pthread_atfork(before_fork, in_parent, in_child) == 0) {
        pthread_mutex_lock(&oriel_pool_store.lock);
        first = oriel_store_create(&oriel_pool_store, size, ORIEL_SEGMENT_INHERITED, &cause);
        pthread_mutex_unlock(&oriel_pool_store.lock);
    }
    if (first != NULL &&
        !oriel_store_commit(&oriel_pool_store, first, oriel_load_relaxed(&first->address), size)) {
        first = NULL;
        cause = "the system has no memory left to commit; see vm.overcommit_memory";
    }
    if (first == NULL)
        return oriel_shmem_config.host->fail(
            ORIEL_ERR_NO_MEM, "cannot allocate a segment of %" PRId64 " bytes: %s", size, cause);
    char *base = oriel_pointer(oriel_load_relaxed(&first->address));
    *header = base + oriel_segment_table_size();
    stores[ORIEL_STORE_HEAP] = find_heap();
    for (int i = 0; i < ORIEL_STORES && stores[i] != NULL; i++) {
        pthread_mutex_lock(&stores[i]->lock);
        oriel_store_publish(stores[i], &((oriel_segment_table_t *)base)->catalogs[i]);
        pthread_mutex_unlock(&stores[i]->lock);
    }
    if (oriel_load_relaxed(&first->file) != ORIEL_NO_FILE &&
        getentropy(&shm_handle.secret, sizeof shm_handle.secret) == 0)
        shm_handle.file = oriel_pool_store.own.files[ORIEL_PLAIN_FILE];
    shm_handle.pid = getpid();
    shm_handle.pages = (int32_t)(size / oriel_shmem_config.page);
    oriel_fd_passing_start(&shm_handle, stores);
    return ORIEL_OK;
}

oriel_shm_handle_t oriel_segments_handle(void)
{
    return shm_handle;
}

oriel_place_t oriel_segment_place(const void *address, int64_t size)
{
    int64_t start = oriel_address(address);
    const oriel_segment_t *segment = oriel_store_find(&oriel_pool_store, start, size);
    if (segment == NULL && stores[ORIEL_STORE_HEAP] != NULL)
        segment = oriel_store_find(stores[ORIEL_STORE_HEAP], start, size);
    bool is_shared = segment != NULL && oriel_load_relaxed(&segment->file) != ORIEL_NO_FILE &&
                     oriel_file_exists(&shm_handle.file) &&
                     !(oriel_load_relaxed(&segment->is_altered) &&
                       oriel_segment_is_replaced(segment, start, size));
    return (oriel_place_t){is_shared ? oriel_load_relaxed(&segment->id) : 0, start};
}

bool oriel_segment_holds(const void *address, int64_t size)
{
    return oriel_store_find(&oriel_pool_store, oriel_address(address), size) != NULL;
}

int oriel_segment_count(void)
{
    int count = 0;
    for (int i = 0; i < ORIEL_SEGMENTS_MAX; i++)
        count += oriel_load_relaxed(&oriel_pool_store.own.segments[i].id) != 0;
    return count;
}

bool oriel_segment_has_heap(void)
{
    return stores[ORIEL_STORE_HEAP] != NULL;
}

const char *oriel_segment_trouble(void)
{
    return oriel_load_relaxed(&oriel_pool_store.trouble);
}
