#include "wireup/local.h"

#include "transport/shm.h"
#include "wireup/collective.h"

#include <unistd.h>

static _Atomic(const char *) last_failure;
static atomic_bool some_lack_mailbox, has_warned;

static void wait_for_descriptors(void *wait)
{
    oriel_wait_step(wait, "a neighbour to hand over its memory", -1);
}

void oriel_local_map(oriel_process_t *process, oriel_wait_t *wait)
{
    if (!process->is_neighbour || process == &oriel_self || process->has_tried_mapping)
        return;
    const char *cause;
    if (wait != NULL)
        oriel_engine_unlock();
    oriel_mappings_t *mappings = oriel_mappings_open(
        &process->info.shm_handle, wait != NULL ? wait_for_descriptors : NULL, wait, &cause);
    if (wait != NULL)
        oriel_engine_lock();
    if (process->has_tried_mapping) { /* another thread was quicker */
        if (mappings != NULL)
            oriel_mappings_close(mappings);
        return;
    }
    process->has_tried_mapping = true;
    process->mappings = mappings;
    if (mappings == NULL)
        oriel_local_note_failure(cause);
    if (mappings != NULL && oriel_shm_can_wake(process->info.uid))
        process->mailbox = oriel_mappings_header(mappings);
    else
        oriel_store_relaxed(&some_lack_mailbox, true);
}

/* Returns whether its mailbox is in reach. */
static bool map_rank(const oriel_address_table_t *table, int rank, oriel_wait_t *wait)
{
    oriel_engine_lock();
    oriel_process_t *process = oriel_process_of(&oriel_address_table_at(table, rank)->info);
    oriel_local_map(process, wait);
    bool has_mailbox = process->mailbox != NULL;
    oriel_engine_unlock();
    return has_mailbox;
}

static bool proc_shows(const oriel_shm_handle_t *shm_handle)
{
    int fd = oriel_file_exists(&shm_handle->file)
                 ? oriel_file_open(&shm_handle->file, shm_handle->pid)
                 : -1;
    return fd >= 0 && close(fd) == 0;
}

/* Each rank tries the next one on its node. If /proc shows that to all, any rank can map any other
 * on first use. Otherwise descriptors must be handed over, and this is the only chance. */
bool oriel_local_connect(oriel_wait_t *wait, const oriel_comm_t *comm,
                         const oriel_address_table_t *table, bool *has_neighbours)
{
    int next = comm->rank;
    do
        next = (next + 1) % comm->size;
    while (!oriel_address_table_is_local(table, next));
    *has_neighbours = next != comm->rank;
    bool can_map_later =
        !*has_neighbours || (!oriel_load_relaxed(&some_lack_mailbox) &&
                             proc_shows(&oriel_address_table_at(table, next)->info.shm_handle) &&
                             map_rank(table, next, NULL));
    if (!oriel_allreduce_or(wait, comm, !can_map_later))
        return true;

    struct {
        int64_t lacks_mailbox, failure;
    } result = {false, 0};
    for (int rank = 0; rank < comm->size; rank++)
        if (oriel_address_table_is_local(table, rank) && !map_rank(table, rank, wait))
            result.lacks_mailbox = true;
    result.failure = *has_neighbours ? oriel_local_failure_word(comm->rank) : 0;
    oriel_allreduce_max(wait, comm, &result, sizeof result);
    oriel_local_warn_once(result.failure, comm->rank);
    return !result.lacks_mailbox;
}

void oriel_local_note_failure(const char *cause)
{
    if (atomic_exchange(&last_failure, cause) != cause)
        oriel_log(ORIEL_LOG_INFO, "cannot map a neighbour's memory: %s", cause);
}

static const char *own_failure(void)
{
    const char *cause = oriel_segment_trouble();
    return cause != NULL ? cause : oriel_load_relaxed(&last_failure);
}

/* A rank that knows of an earlier warning gives the highest word, which names nobody. */
int64_t oriel_local_failure_word(int rank)
{
    return oriel_load_relaxed(&has_warned) ? INT64_MAX
                                           : oriel_minloc_of(own_failure() != NULL, rank, 0);
}

void oriel_local_warn_once(int64_t maximum, int rank)
{
    if (maximum != 0 && !atomic_exchange(&has_warned, true) &&
        maximum == oriel_minloc_of(true, rank, 0) && oriel_config.force == ORIEL_FORCE_NOTHING)
        oriel_log(ORIEL_LOG_WARN, "the mapped route is refused, so neighbours use messages: %s",
                  own_failure());
}
