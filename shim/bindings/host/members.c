#include "members.h"

#include "clock.h"
#include "runtime.h"
#include "siblings.h"
#include "stop.h"

#include <internal/settings.h>
#include <sched.h>
#include <stdio.h>

enum { GREETING_MAGIC = 0x4f524c02, DEVICE_TEXT_MAX = 40, RANK_BITS = 31, WARN_AFTER_SECONDS = 30 };

static const int64_t second = 1000000000;

typedef struct device_name {
    uint32_t hash;
    char text[DEVICE_TEXT_MAX];
} device_name_t;

/* The ranks take the maximum of each word. Each fact lies above the rank that states it, and comes
 * inverted too, which gives the minimum. The size must never change, or different versions of Oriel
 * could not tell each other so. */
typedef struct greeting {
    int64_t magic[2], device[2];
} greeting_t;

static int members_key = MPI_KEYVAL_INVALID;

/* Open MPI's nonblocking allgather has each rank connect and send to every other. Its reduction
 * takes log p steps, and gathers if every part but a rank's own is zero. */
static int start_collective(oriel_gather_t *gather, const void *mine, char *all, int bytes)
{
    int64_t total = (int64_t)bytes * gather->size;
    if (gather->size <= ORIEL_ALLGATHER_RANKS_MAX || total > INT_MAX)
        return PMPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, gather->comm,
                               &gather->request);
    memset(all, 0, (size_t)total);
    memcpy(all + (int64_t)bytes * gather->rank, mine, (size_t)bytes);
    return PMPI_Iallreduce(MPI_IN_PLACE, all, (int)total, MPI_BYTE, MPI_BOR, gather->comm,
                           &gather->request);
}

static void start_allgather(void *context, const void *mine, void *all, size_t bytes)
{
    if (bytes > INT_MAX || start_collective(context, mine, all, (int)bytes) != MPI_SUCCESS)
        oriel_stop("the host could not start an allgather of %zu bytes", bytes);
}

static bool has_finished(void *context)
{
    oriel_gather_t *gather = context;
    int finished;
    if (oriel_mpi.Test(&gather->request, &finished, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        oriel_stop("a collective of the host failed; does every rank run under Oriel?");
    return finished;
}

static void start_maximum(oriel_gather_t *gather, oriel_scope_t scope, void *words, size_t count)
{
    if (count > INT_MAX || (scope == ORIEL_SCOPE_ALL ? PMPI_Iallreduce : PMPI_Iexscan)(
                               MPI_IN_PLACE, words, (int)count, MPI_INT64_T, MPI_MAX, gather->comm,
                               &gather->request) != MPI_SUCCESS)
        oriel_stop("the host could not start a reduction of %zu words", count);
}

bool oriel_gather_maximize(const oriel_comm_t *comm, oriel_scope_t scope, int64_t *words,
                           size_t count)
{
    if (comm->allgather != start_allgather || comm->finished != has_finished)
        return false;
    start_maximum(comm->context, scope, words, count);
    return true;
}

oriel_comm_t oriel_gather_start(oriel_gather_t *gather, MPI_Comm comm,
                                const oriel_members_t *members)
{
    *gather = (oriel_gather_t){comm, MPI_REQUEST_NULL, members->rank, members->size};
    return (oriel_comm_t){members->rank, members->size, gather, start_allgather, has_finished};
}

/* Names, not paths: the same device may be installed in different places on different nodes. */
static device_name_t own_device(void)
{
    char names[ORIEL_CHAIN_MAX * (NAME_MAX + 1)] = "";
    size_t used = 0;
    oriel_chain_t chain;
    oriel_chain_parse(&chain);
    for (int i = 0; i < chain.count; i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i > 0 ? ":" : "",
                                 chain.links[i].name);
    device_name_t device = {0};
    for (size_t i = 0; i < used; i++)
        device.hash = device.hash * 31 + (unsigned char)names[i];
    memcpy(device.text, names, used < DEVICE_TEXT_MAX ? used : DEVICE_TEXT_MAX - 1);
    return device;
}

static bool is_member(const oriel_members_t *members, int job_rank)
{
    if (!oriel_runtime_has_world())
        return members->size == oriel_siblings_job_size();
    int size, rank = MPI_UNDEFINED;
    MPI_Group world;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(world, &size);
    if (job_rank < size)
        PMPI_Group_translate_ranks(world, 1, &job_rank, members->group, &rank);
    PMPI_Group_free(&world);
    return rank != MPI_UNDEFINED;
}

typedef struct search {
    const char *call;
    const oriel_members_t *members;
} search_t;

static void stop_if_member(void *context, int job_rank, const char *why)
{
    const search_t *search = context;
    if (is_member(search->members, job_rank))
        oriel_stop("%s: rank %d of the job %s, but every rank of a window must run under Oriel "
                   "with the same ORIEL_DEVICE",
                   search->call, job_rank, why);
}

/* A rank without Oriel never answers, and neither does one that is merely late. Only what this
 * node's processes show for certain may stop the job. */
static void await_greetings(const char *call, const oriel_members_t *members,
                            oriel_gather_t *gather)
{
    double stall_seconds = oriel_setting_value(ORIEL_SETTING_STALL_SECONDS);
    double warn_after = stall_seconds > 0 ? stall_seconds : WARN_AFTER_SECONDS;
    /* A search reads every sibling's maps, so a node's ranks take turns. */
    int64_t start = oriel_now(), next_search = second / 2 + members->rank % 128 * (second / 10);
    bool has_warned = false;
    while (!has_finished(gather)) {
        oriel_device.MPID_Progress();
        sched_yield();
        int64_t waited = oriel_now() - start;
        if (waited > next_search) {
            oriel_siblings_find_outsiders(stop_if_member, &(search_t){call, members});
            next_search *= 2;
        }
        if (!has_warned && (double)waited > warn_after * (double)second) {
            oriel_log(ORIEL_LOG_WARN,
                      "%s has waited %.0f s for the other ranks of its communicator, and goes on "
                      "waiting. It will never end if some of them do not run under Oriel, or have "
                      "ORIEL_DEVICE=host",
                      call, (double)waited / (double)second);
            has_warned = true;
        }
    }
}

static int64_t stated(uint32_t fact, int rank)
{
    return (int64_t)fact << RANK_BITS | rank;
}

/* The two ranks with the extreme hashes tell all the others their devices' names. */
static void stop_for_devices(const char *call, const oriel_members_t *members,
                             oriel_gather_t *gather, const greeting_t *all,
                             const device_name_t *mine)
{
    int64_t letters[2][DEVICE_TEXT_MAX] = {0};
    int ranks[2] = {(int)(all->device[0] & INT32_MAX), (int)(~all->device[1] & INT32_MAX)};
    for (int i = 0; i < DEVICE_TEXT_MAX; i++)
        for (int end = 0; end < 2; end++)
            letters[end][i] = ranks[end] == members->rank ? (unsigned char)mine->text[i] : 0;
    start_maximum(gather, ORIEL_SCOPE_ALL, letters, sizeof letters / sizeof(int64_t));
    await_greetings(call, members, gather);
    bool is_highest = all->device[0] >> RANK_BITS == mine->hash;
    char text[DEVICE_TEXT_MAX];
    for (int i = 0; i < DEVICE_TEXT_MAX; i++)
        text[i] = (char)letters[is_highest][i];
    oriel_stop("%s: the ranks' devices differ: ORIEL_DEVICE is %s on rank %d of the communicator, "
               "but %.*s on rank %d",
               call, mine->text, members->rank, DEVICE_TEXT_MAX, text, ranks[is_highest]);
}

static void shake_hands(const char *call, MPI_Comm comm, const oriel_members_t *members)
{
    device_name_t mine = own_device();
    int64_t magic = stated(GREETING_MAGIC, members->rank),
            device = stated(mine.hash, members->rank);
    greeting_t all = {{magic, ~magic}, {device, ~device}};
    oriel_gather_t gather = {comm, MPI_REQUEST_NULL, members->rank, members->size};
    start_maximum(&gather, ORIEL_SCOPE_ALL, &all, sizeof all / sizeof(int64_t));
    await_greetings(call, members, &gather);
    /* A host that has taken this for its own traffic may leave garbage, or the words as they were.
     * Neither tells which rank is at fault. */
    if (all.magic[0] != stated(GREETING_MAGIC, members->size - 1) ||
        ~all.magic[1] != stated(GREETING_MAGIC, 0))
        oriel_stop("%s: a rank of the communicator does not run under this version of Oriel, or "
                   "has ORIEL_DEVICE=host",
                   call);
    if (all.device[0] >> RANK_BITS != ~all.device[1] >> RANK_BITS)
        stop_for_devices(call, members, &gather, &all, &mine);
}

void oriel_members_release(oriel_members_t *members)
{
    if (__atomic_sub_fetch(&members->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    /* Hosts delete the attributes of MPI_COMM_WORLD when they no longer take calls. */
    if (!ORIEL_LOAD(oriel_runtime.is_ending) && ORIEL_LOAD(members_key) != MPI_KEYVAL_INVALID)
        PMPI_Group_free(&members->group);
    free(members);
}

static int on_comm_free(MPI_Comm comm, int key, void *members, void *state)
{
    (void)comm, (void)key, (void)state;
    oriel_members_release(members);
    return MPI_SUCCESS;
}

static int get_key(void)
{
    int key = ORIEL_LOAD(members_key), fresh;
    if (key != MPI_KEYVAL_INVALID)
        return key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_comm_free, &fresh, NULL);
    if (__atomic_compare_exchange_n(&members_key, &key, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return fresh;
    PMPI_Comm_free_keyval(&fresh);
    return key;
}

void oriel_members_forget_key(void)
{
    int key = __atomic_exchange_n(&members_key, MPI_KEYVAL_INVALID, __ATOMIC_ACQ_REL);
    if (key != MPI_KEYVAL_INVALID)
        PMPI_Comm_free_keyval(&key);
}

/* A program of sessions alone has no MPI_COMM_WORLD, and counts all members as one job. */
static int first_of_own_job(const oriel_members_t *members)
{
    if (!oriel_runtime_has_world())
        return 0;
    MPI_Group world;
    int first = 0;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int in_world; first < members->rank; first++) {
        PMPI_Group_translate_ranks(members->group, 1, &first, world, &in_world);
        if (in_world != MPI_UNDEFINED)
            break;
    }
    PMPI_Group_free(&world);
    return first;
}

oriel_members_t *oriel_members_of(const char *call, MPI_Comm comm)
{
    oriel_members_t *members;
    int key = get_key(), found = 0;
    PMPI_Comm_get_attr(comm, key, (void *)&members, &found);
    if (!found) {
        members = calloc(1, sizeof *members);
        if (members == NULL)
            oriel_stop("%s: out of memory", call);
        members->references = 1;
        PMPI_Comm_group(comm, &members->group);
        PMPI_Comm_rank(comm, &members->rank);
        PMPI_Comm_size(comm, &members->size);
        members->job = first_of_own_job(members);
        shake_hands(call, comm, members);
        PMPI_Comm_set_attr(comm, key, members);
    }
    __atomic_add_fetch(&members->references, 1, __ATOMIC_RELAXED);
    return members;
}
