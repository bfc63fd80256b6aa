#include "fabric/segment.h"

#include <sys/mman.h>

oriel_home_t *oriel_home;

static ucp_mem_h handles[ORIEL_SEGMENTS_MAX];
static atomic_int entries_used = 1; /* no entry from here on has ever been filled */
static uint64_t serial = 1;
static atomic_bool any_private;

/* The kernel takes this advice for private anonymous memory alone. */
static bool is_private(void *address)
{
    size_t page = (size_t)oriel_config.page;
    return madvise(address, page, MADV_WIPEONFORK) == 0 &&
           madvise(address, page, MADV_KEEPONFORK) == 0;
}

static void publish(oriel_segment_t *segment, oriel_segment_id_t id, void *address, int64_t size)
{
    *(oriel_stamp_t *)address = (oriel_stamp_t){oriel_config.uid, id};
    segment->is_shared = !is_private(address);
    if (!segment->is_shared)
        oriel_poke(&any_private, true);
    oriel_release(&segment->address, oriel_address(address));
    oriel_release(&segment->size, size);
    oriel_release(&segment->id, id);
}

oriel_status_t oriel_segments_init(void)
{
    void *address = NULL;
    oriel_key_t key;
    ucs_status_t rc = oriel_transport_map(&address, sizeof *oriel_home, true, &handles[0], &key);
    if (rc != UCS_OK)
        return oriel_fail(ORIEL_ERR_NO_MEM, "UCX cannot allocate a segment of %zu bytes: %s",
                          sizeof *oriel_home, ucs_status_string(rc));
    oriel_home = address;
    memset(oriel_home, 0, offsetof(oriel_home_t, inbox.bytes));
    for (int i = 0; i < ORIEL_SEGMENTS_MAX; i++)
        oriel_poke(&oriel_home->segments[i].id, 0);
    oriel_home->segments[0].key = key;
    publish(&oriel_home->segments[0], ORIEL_HOME_SEGMENT, address, sizeof *oriel_home);
    return ORIEL_OK;
}

oriel_segment_t *oriel_segment_create(int64_t size, int64_t *start, const char **cause)
{
    int index = 1;
    while (index < ORIEL_SEGMENTS_MAX && oriel_peek(&oriel_home->segments[index].id) != 0)
        index++;
    if (index == ORIEL_SEGMENTS_MAX) {
        *cause = "the pool already has its limit of 127 segments";
        return NULL;
    }
    oriel_segment_t *segment = &oriel_home->segments[index];
    void *address = NULL;
    size += oriel_config.page;
    ucs_status_t rc = oriel_transport_map(&address, size, true, &handles[index], &segment->key);
    if (rc != UCS_OK) {
        *cause = ucs_status_string(rc);
        return NULL;
    }
    publish(segment, ++serial * ORIEL_SEGMENTS_MAX + (uint64_t)index, address, size);
    if (index == oriel_peek(&entries_used))
        oriel_release(&entries_used, index + 1);
    *start = oriel_address(address) + oriel_config.page;
    return segment;
}

void oriel_segment_destroy(oriel_segment_t *segment)
{
    atomic_store(&segment->id, 0);
    atomic_fetch_add(&oriel_home->retired, 1);
    /* A neighbour's mapping would keep the pages until it next looks. */
    madvise(oriel_pointer(oriel_peek(&segment->address)), (size_t)oriel_peek(&segment->size),
            MADV_REMOVE);
    oriel_transport_unmap(handles[segment - oriel_home->segments]);
}

bool oriel_segment_discard(int64_t address, int64_t size)
{
    if (oriel_transport.has_rdma)
        return false; /* the NIC would go on using the old pages */
    int64_t start = oriel_round_up(address, oriel_config.page);
    int64_t end = (address + size) & -oriel_config.page;
    /* The second call serves where UCX fell back to private memory. */
    return start >= end || madvise(oriel_pointer(start), (size_t)(end - start), MADV_REMOVE) == 0 ||
           madvise(oriel_pointer(start), (size_t)(end - start), MADV_DONTNEED) == 0;
}

const oriel_segment_t *oriel_segment_find(int64_t address, int64_t size)
{
    for (int i = oriel_acquire(&entries_used) - 1; i > 0; i--) {
        const oriel_segment_t *segment = &oriel_home->segments[i];
        oriel_segment_id_t id = oriel_acquire(&segment->id);
        uint64_t offset = (uint64_t)address - (uint64_t)oriel_acquire(&segment->address);
        uint64_t room = (uint64_t)oriel_acquire(&segment->size);
        if (offset < room && (uint64_t)size <= room - offset && id != 0 &&
            id == oriel_peek(&segment->id))
            return segment;
    }
    return NULL;
}

oriel_place_t oriel_segment_place(const void *address, int64_t size)
{
    const oriel_segment_t *segment = oriel_segment_find(oriel_address(address), size);
    bool is_shared = segment != NULL && segment->is_shared;
    return (oriel_place_t){is_shared ? oriel_peek(&segment->id) : 0, oriel_address(address)};
}

int oriel_segment_count(void)
{
    int count = 0;
    for (int i = 0; i < ORIEL_SEGMENTS_MAX; i++)
        count += oriel_peek(&oriel_home->segments[i].id) != 0;
    return count;
}

const char *oriel_segment_trouble(void)
{
    if (!oriel_peek(&any_private))
        return NULL;
    if (strstr(oriel_transport.resources, "sysv/") == NULL &&
        strstr(oriel_transport.resources, "posix/") == NULL)
        return "UCX has no shared-memory transport; add sm to UCX_TLS";
    return "UCX gave private memory for a shared segment; check kernel.shmmni, kernel.shmmax, the "
           "room in /dev/shm and UCX_ALLOC_PRIO";
}
