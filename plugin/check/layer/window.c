#include "layer/window.h"

#include "base/gaps.h"
#include "base/thread.h"
#include "common/layer.h"
#include "job/places.h"
#include "job/shadow.h"
#include "race/lock.h"

enum { BUCKETS = 1024, MOST_ATTACHMENTS = 1 << 20 };

typedef struct oriel_attachment {
    oriel_region_t region;
    LIST_ENTRY(oriel_attachment) link;
} attachment_t;

/* What each rank tells the others of a new window. */
typedef struct member {
    uint64_t job, id;
    int64_t base, unit;
    int owner;
} member_t;

static LIST_HEAD(bucket, oriel_window) buckets[BUCKETS];
static uint64_t made;
static oriel_supply_t supply = {.size = sizeof(attachment_t), .capacity = MOST_ATTACHMENTS};

static struct bucket *bucket_of(const oriel_dev_win_t *inner)
{
    return &buckets[oriel_mix((uintptr_t)inner) % BUCKETS];
}

static oriel_window_t *search(const oriel_dev_win_t *inner, bool takes)
{
    oriel_race_lock();
    oriel_window_t *window = LIST_FIRST(bucket_of(inner));
    while (window != NULL && window->inner != inner)
        window = LIST_NEXT(window, link);
    if (window != NULL && takes)
        LIST_REMOVE(window, link);
    oriel_race_unlock();
    return window;
}

oriel_window_t *oriel_window_find(const oriel_dev_win_t *inner)
{
    return oriel_check_is_on ? search(inner, false) : NULL;
}

oriel_window_t *oriel_window_take(const oriel_dev_win_t *inner)
{
    return search(inner, true);
}

static size_t bytes_for(int ranks)
{
    return sizeof(oriel_window_t) + (size_t)ranks * sizeof(oriel_target_t);
}

static oriel_window_t *make(const member_t *members, const oriel_comm_t *comm)
{
    oriel_window_t *window = oriel_reserve(bytes_for(comm->size));
    window->rank = comm->rank;
    window->size = comm->size;
    window->exposure.id = members[0].id;
    window->exposure.base = members[comm->rank].base;
    window->exposure.made_by = oriel_touch_by_call(ORIEL_ROLE_TARGET, members[0].id);
    TAILQ_INIT(&window->fetched);
    for (int rank = 0; rank < comm->size; rank++) {
        oriel_target_t *target = &window->targets[rank];
        target->owner = members[rank].owner;
        target->base = members[rank].base;
        target->unit = members[rank].unit;
        TAILQ_INIT(&target->borrowing);
        TAILQ_INIT(&target->travelling);
    }
    return window;
}

void oriel_window_add(const oriel_dev_win_t *inner, const oriel_win_params_t *params,
                      bool is_dynamic, bool is_shared)
{
    const oriel_comm_t *comm = &params->comm;
    uint64_t number = __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED);
    member_t own = {oriel_check_is_on ? oriel_shadow_identity : 0,
                    number * ORIEL_MOST_RANKS + (uint64_t)oriel_clocks.rank,
                    is_dynamic ? 0 : oriel_address(params->base), params->disp_unit,
                    oriel_clocks.rank};
    member_t *members = oriel_check_allocate((size_t)comm->size, sizeof *members);
    oriel_gather(&oriel_inner, comm, &own, members, sizeof own);
    bool is_checked = own.job != 0;
    for (int rank = 0; rank < comm->size; rank++)
        is_checked &= members[rank].job == own.job;
    if (is_checked) {
        oriel_window_t *window = make(members, comm);
        window->inner = inner;
        window->is_shared = is_shared;
        window->exposure.is_dynamic = is_dynamic;
        oriel_race_lock();
        LIST_INSERT_HEAD(bucket_of(inner), window, link);
        oriel_exposure_add(&window->exposure);
        oriel_race_unlock();
        oriel_window_attach(window, params->base, params->size);
    } else {
        oriel_gap_note(ORIEL_GAP_OTHER_JOB);
    }
    free(members);
}

void oriel_window_attach(oriel_window_t *window, const void *base, int64_t size)
{
    int64_t low = oriel_address(base), high;
    if (size <= 0 || __builtin_add_overflow(low, size, &high))
        return;
    oriel_race_lock();
    attachment_t *attachment = oriel_supply_take(&supply);
    if (attachment != NULL) {
        attachment->region = (oriel_region_t){{.low = low, .high = high}, &window->exposure};
        LIST_INSERT_HEAD(&window->attachments, attachment, link);
        oriel_region_add(&attachment->region);
    } else {
        oriel_gap_note(ORIEL_GAP_UNWATCHABLE_MEMORY);
    }
    oriel_race_unlock();
}

static void discard(attachment_t *attachment)
{
    LIST_REMOVE(attachment, link);
    oriel_region_remove(&attachment->region);
    oriel_supply_give(&supply, attachment);
}

void oriel_window_detach(oriel_window_t *window, const void *base)
{
    oriel_race_lock();
    oriel_mail_receive();
    oriel_region_t *region = oriel_region_find(&window->exposure, oriel_address(base));
    if (region != NULL)
        discard((attachment_t *)region);
    oriel_race_unlock();
}

void oriel_window_destroy(oriel_window_t *window)
{
    oriel_race_lock();
    while (!LIST_EMPTY(&window->attachments))
        discard(LIST_FIRST(&window->attachments));
    oriel_exposure_remove(&window->exposure);
    oriel_race_unlock();
    ORIEL_SYSCALL(SYS_munmap, window, bytes_for(window->size));
}

void oriel_windows_visit(void (*visit)(oriel_window_t *window))
{
    for (int i = 0; i < BUCKETS; i++) {
        for (oriel_window_t *each = LIST_FIRST(&buckets[i]); each; each = LIST_NEXT(each, link))
            visit(each);
    }
}

oriel_cell_t oriel_window_cell(const oriel_window_t *window, int rank, oriel_purpose_t purpose,
                               uint64_t detail)
{
    oriel_cell_table_t table = purpose == ORIEL_FOR_MEETING ? ORIEL_CELLS_ONCE
                               : purpose < ORIEL_FOR_FLAG   ? ORIEL_CELLS_REUSED
                                                            : ORIEL_CELLS_FLAGS;
    /* Windows may overlap, so a flag is known by its address alone. */
    uint64_t subject = purpose == ORIEL_FOR_FLAG ? 0 : oriel_mix(window->exposure.id);
    uint64_t key = oriel_mix(subject + purpose) + detail;
    return (oriel_cell_t){window->targets[rank].owner, table, key | UINT64_C(1) << 63};
}
