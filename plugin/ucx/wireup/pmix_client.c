#include "wireup/pmix_client.h"

#include <pmix.h>
#include <pthread.h>
#include <stdlib.h>

static const char card_key[] = "oriel.card";

static struct {
    pthread_once_t once;
    _Atomic(const char *) obstacle;
    pmix_proc_t self;
    atomic_bool is_claimed;
    bool has_published;
} client = {.once = PTHREAD_ONCE_INIT, .obstacle = "not connected"};

static void connect_once(void)
{
    /* Without a server PMIx_Init fails slowly, and leaves a thread behind. */
    if (getenv("PMIX_NAMESPACE") == NULL) {
        client.obstacle = "PMIX_NAMESPACE is not set";
        return;
    }
    pmix_status_t rc = PMIx_Init(&client.self, NULL, 0);
    client.obstacle = rc == PMIX_SUCCESS ? NULL : PMIx_Error_string(rc);
}

const char *oriel_pmix_open(void)
{
    pthread_once(&client.once, connect_once);
    return client.obstacle;
}

/* The claim is kept for good, so a window made inside MPI_Finalize goes through the host. */
void oriel_pmix_close(void)
{
    if (!atomic_exchange(&client.is_claimed, true) && client.obstacle == NULL)
        PMIx_Finalize(NULL, 0);
}

bool oriel_pmix_claim(uint64_t *job, uint32_t *rank)
{
    if (atomic_exchange(&client.is_claimed, true) || oriel_pmix_open() != NULL)
        return false;
    *job = oriel_hash_text(1, client.self.nspace) | 1;
    *rank = client.self.rank;
    return true;
}

void oriel_pmix_release(void)
{
    atomic_store(&client.is_claimed, false);
}

static pmix_proc_t name_of(uint32_t rank)
{
    pmix_proc_t name = client.self;
    name.rank = rank;
    return name;
}

enum { FENCE_PENDING = 1 }; /* PMIx's own codes are not positive */

static void on_fence(pmix_status_t rc, void *outcome)
{
    atomic_store((atomic_int *)outcome, rc);
}

static int by_rank(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Only a fence that collects data makes a later Get reliable. The blocking form would stop the
 * host, which a peer may need before it can get here. */
static bool fence(oriel_wait_t *wait, uint32_t *ranks, size_t count)
{
    qsort(ranks, count, sizeof *ranks, by_rank);
    pmix_proc_t *names = oriel_must(calloc(count, sizeof *names));
    for (size_t i = 0; i < count; i++)
        names[i] = name_of(ranks[i]);
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}};
    atomic_int outcome = FENCE_PENDING;
    pmix_status_t rc = PMIx_Fence_nb(names, count, &collect, 1, on_fence, &outcome);
    while (rc == PMIX_SUCCESS && atomic_load(&outcome) == FENCE_PENDING)
        oriel_wait_step(wait, "the PMIx fence of wire-up", -1);
    free(names);
    return rc == PMIX_OPERATION_SUCCEEDED || (rc == PMIX_SUCCESS && outcome == PMIX_SUCCESS);
}

bool oriel_pmix_share(oriel_wait_t *wait, const void *card, size_t size, uint32_t *ranks, int count)
{
    /* A key that is written twice may be read stale. */
    if (!client.has_published) {
        pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {(char *)card, size}};
        client.has_published = PMIx_Put(PMIX_GLOBAL, card_key, &value) == PMIX_SUCCESS &&
                               PMIx_Commit() == PMIX_SUCCESS;
    }
    return fence(wait, ranks, (size_t)count) && client.has_published;
}

void *oriel_pmix_fetch(uint32_t rank, size_t *size)
{
    pmix_proc_t name = name_of(rank);
    pmix_info_t timeout = {.key = PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = 10}};
    pmix_value_t *value = NULL;
    void *card = NULL;
    if (PMIx_Get(&name, card_key, &timeout, 1, &value) != PMIX_SUCCESS)
        return NULL;
    if (value->type == PMIX_BYTE_OBJECT) {
        *size = value->data.bo.size;
        card = memcpy(oriel_must(malloc(*size)), value->data.bo.bytes, *size);
    }
    PMIX_VALUE_RELEASE(value);
    return card;
}
