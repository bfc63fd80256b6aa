#include "wireup/pmix_client.h"

#include "base/config.h"
#include "base/library.h"
#include "common/stack.h"
#include "wireup/collective.h"

#include <pmix.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char addresses_key[] = "oriel.addresses";

enum {
    TIMEOUT_SECONDS = 20,
    FENCE_PENDING = 1 /* PMIx's own codes are not positive */
};

#define ROUTINES(X) X(Commit) X(Error_string) X(Fence_nb) X(Finalize) X(Get) X(Init) X(Put)

static struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name */
#define MEMBER(name) __typeof__(PMIx_##name) *name;
    ROUTINES(MEMBER)
} pmix;

static struct {
    pthread_once_t once;
    _Atomic(const char *) obstacle;
    pmix_proc_t self;
    atomic_bool is_claimed;
    bool has_published;
    atomic_int fence; /* the outcome of the last */
} client = {.once = PTHREAD_ONCE_INIT, .obstacle = "not connected"};

/* Returns NULL, or the reason why it cannot. */
static const char *load(void)
{
    const char *cause = NULL;
    void *library = oriel_library_find("PMIx_Init");
    if (library == NULL)
        library = oriel_library_load("libpmix.so.2", ORIEL_PMIX_LIBDIR, &cause);
#define FIND(name)                                                                                 \
    if (cause == NULL &&                                                                           \
        (pmix.name = (__typeof__(pmix.name))oriel_library_symbol(library, "PMIx_" #name)) == NULL) \
        cause = "its library lacks PMIx_" #name;
    ROUTINES(FIND)
    return cause;
}

static void connect_once(void)
{
    /* Without a server PMIx_Init fails slowly, and leaves a thread behind. */
    if (getenv("PMIX_NAMESPACE") == NULL) {
        client.obstacle = "PMIX_NAMESPACE is not set";
        return;
    }
    const char *cause = load();
    if (cause != NULL) {
        client.obstacle = oriel_must(strdup(cause));
        return;
    }
    size_t stack_size = oriel_stack_raise_default();
    pmix_status_t rc = pmix.Init(&client.self, NULL, 0);
    oriel_stack_restore_default(stack_size);
    client.obstacle = rc == PMIX_SUCCESS ? NULL : pmix.Error_string(rc);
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
        pmix.Finalize(NULL, 0);
}

int64_t oriel_pmix_claim(void)
{
    if (atomic_exchange(&client.is_claimed, true) || oriel_pmix_open() != NULL)
        return 0;
    if (atomic_load(&client.fence) == FENCE_PENDING) { /* one that ran out of time */
        oriel_pmix_release();
        return 0;
    }
    return (int64_t)(oriel_hash_text(1, client.self.nspace) | 1);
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

static void on_fence(pmix_status_t rc, void *outcome)
{
    atomic_store((atomic_int *)outcome, rc);
}

static int by_rank(const void *a, const void *b)
{
    pmix_rank_t first = ((const pmix_proc_t *)a)->rank, second = ((const pmix_proc_t *)b)->rank;
    return (first > second) - (first < second);
}

/* Only a fence that collects data makes a later Get reliable. The blocking form would stop the
 * host, which a peer may need before it can get here. */
static bool fence(oriel_wait_t *wait, const uint32_t *ranks, size_t count)
{
    pmix_proc_t *names = oriel_must(calloc(count, sizeof *names));
    for (size_t i = 0; i < count; i++)
        names[i] = name_of(ranks[i]);
    qsort(names, count, sizeof *names, by_rank);
    static const pmix_info_t directives[] = {
        {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}},
        {.key = PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = TIMEOUT_SECONDS}}};
    atomic_store(&client.fence, FENCE_PENDING);
    pmix_status_t rc = pmix.Fence_nb(names, count, directives, 2, on_fence, &client.fence);
    if (rc != PMIX_SUCCESS)
        atomic_store(&client.fence, rc == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : rc);
    /* A server need not honour the timeout. */
    for (int64_t deadline = oriel_now() + TIMEOUT_SECONDS * ORIEL_SECOND;
         atomic_load(&client.fence) == FENCE_PENDING && oriel_now() < deadline;)
        oriel_wait_step(wait, "the PMIx fence of wire-up", -1);
    free(names); /* they were packed at once */
    return atomic_load(&client.fence) == PMIX_SUCCESS;
}

/* A key that is written twice may be read stale, so this writes it once. */
static bool publish(const void *data, size_t size)
{
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {(char *)data, size}};
    if (!client.has_published)
        client.has_published = pmix.Put(PMIX_GLOBAL, addresses_key, &value) == PMIX_SUCCESS &&
                               pmix.Commit() == PMIX_SUCCESS;
    return client.has_published;
}

static bool fetch(uint32_t rank, void *data, size_t size)
{
    pmix_proc_t name = name_of(rank);
    pmix_info_t timeout = {.key = PMIX_TIMEOUT,
                           .value = {PMIX_INT, .data.integer = TIMEOUT_SECONDS}};
    pmix_value_t *value = NULL;
    if (pmix.Get(&name, addresses_key, &timeout, 1, &value) != PMIX_SUCCESS)
        return false;
    /* Both come from malloc. PMIX_VALUE_RELEASE would need a routine that is new in PMIx 4.2. */
    bool has_bytes = value->type == PMIX_BYTE_OBJECT && value->data.bo.bytes != NULL;
    if (has_bytes) {
        memcpy(data, value->data.bo.bytes, value->data.bo.size < size ? value->data.bo.size : size);
        free(value->data.bo.bytes);
    }
    free(value);
    return has_bytes;
}

void *oriel_pmix_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine,
                           size_t bytes)
{
    uint32_t *ranks = oriel_allgather(wait, comm, &client.self.rank, sizeof *ranks);
    char *all = oriel_must(calloc((size_t)comm->size, bytes));
    memcpy(all + (size_t)comm->rank * bytes, mine, bytes);
    bool has_published = publish(mine, bytes);
    bool works = fence(wait, ranks, (size_t)comm->size) && has_published;
    for (int rank = 0; works && rank < comm->size; rank++)
        works = rank == comm->rank || fetch(ranks[rank], all + (size_t)rank * bytes, bytes);
    free(ranks);
    if (!oriel_allreduce_or(wait, comm, !works))
        return all;
    free(all);
    return NULL;
}
