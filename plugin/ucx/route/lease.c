#include "route/lease.h"

#include "fabric/registration.h"

#include <sys/mman.h>

enum { EVICTION_TRIES = 64 };

static oriel_lease_t *leases;
static void *holders[ORIEL_LEASES_MAX];
static uint16_t spare[ORIEL_LEASES_MAX];
static int spare_count, ever_used, hand;

const oriel_packed_key_t *oriel_leases_key(void)
{
    enum { BYTES = ORIEL_LEASES_MAX * sizeof *leases };
    static oriel_packed_key_t key;
    if (leases == NULL) {
        /* Pages of their own, because a forked child may lose those that are registered. */
        void *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        leases = oriel_must(pages == MAP_FAILED ? NULL : pages);
        oriel_register(oriel_address(leases), BYTES, &key);
    }
    return key.length > 0 ? &key : NULL;
}

/* A target may still revoke what the lease stood for before. That only costs a query. */
oriel_lease_t *oriel_lease_take(void *holder, void (*evict)(void *holder))
{
    if (spare_count == 0 && ever_used < ORIEL_LEASES_MAX)
        spare[spare_count++] = (uint16_t)ever_used++;
    for (int tries = 0; spare_count == 0 && tries < EVICTION_TRIES; tries++)
        evict(holders[hand = (hand + 1) % ORIEL_LEASES_MAX]);
    if (spare_count == 0)
        return NULL;
    int index = spare[--spare_count];
    holders[index] = holder;
    __atomic_store_n(&leases[index].is_revoked, 0, __ATOMIC_SEQ_CST);
    return &leases[index];
}

void oriel_lease_give_back(oriel_lease_t *lease)
{
    spare[spare_count++] = (uint16_t)(lease - leases);
}

bool oriel_lease_is_revoked(const oriel_lease_t *lease)
{
    return __atomic_load_n(&lease->is_revoked, __ATOMIC_RELAXED) != 0;
}

/* The other party is a device, which on Arm lies outside the domain of a thread's fence. */
static void fence_with_devices(void)
{
#if defined(__aarch64__)
    __asm__ volatile("dmb osh" ::: "memory");
#else
    oriel_fence();
#endif
}

bool oriel_lease_enter(oriel_lease_t *lease, uint64_t serial)
{
    __atomic_store_n(&lease->in_use, serial, __ATOMIC_RELAXED);
    fence_with_devices();
    return !oriel_lease_is_revoked(lease);
}

void oriel_lease_leave(oriel_lease_t *lease)
{
    __atomic_store_n(&lease->in_use, 0, __ATOMIC_RELEASE);
}
