#include "context.h"

#include <stdlib.h>

static MPI_Group job_group;
static int keyval, own_in_job;
static uint64_t serials;
static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;

void oriel_context_release(oriel_context_t *context)
{
    if (context != NULL && __atomic_sub_fetch(&context->references, 1, __ATOMIC_ACQ_REL) == 0)
        free(context);
}

static int copy_nothing(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *flag)
{
    (void)comm, (void)key, (void)extra, (void)value, (void)copy;
    *flag = 0;
    return MPI_SUCCESS;
}

static int forget(MPI_Comm comm, int key, void *context, void *extra)
{
    (void)comm, (void)key, (void)extra;
    oriel_context_release(context);
    return MPI_SUCCESS;
}

void oriel_contexts_start(MPI_Comm job)
{
    PMPI_Comm_group(job, &job_group);
    PMPI_Comm_rank(job, &own_in_job);
    PMPI_Comm_create_keyval(copy_nothing, forget, &keyval, NULL);
}

int oriel_contexts_own_rank(void)
{
    return own_in_job;
}

/* Frees `group`. The key is a sum, so both sides of an intercommunicator get the same. */
static void add_members(oriel_context_t *context, MPI_Group group, int *in_job)
{
    int size;
    PMPI_Group_size(group, &size);
    int *ranks = oriel_observer_allocate(2 * (size_t)size, sizeof *ranks);
    in_job = in_job != NULL ? in_job : ranks + size;
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    PMPI_Group_translate_ranks(group, size, ranks, job_group, in_job);
    for (int i = 0; i < size; i++) {
        context->key += oriel_key_join((uint64_t)in_job[i] + 1, (uint64_t)i);
        context->has_strangers |= in_job[i] == MPI_UNDEFINED;
        if (in_job[i] != MPI_UNDEFINED && in_job[i] < context->lowest)
            context->lowest = in_job[i];
    }
    free(ranks);
    PMPI_Group_free(&group);
}

static oriel_context_t *describe(MPI_Comm comm)
{
    MPI_Group group;
    int is_inter = 0, count = 0;
    PMPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &count);
    oriel_context_t *context =
        oriel_observer_allocate(1, sizeof *context + (size_t)count * sizeof(int));
    context->serial = ++serials;
    context->references = 1;
    context->lowest = own_in_job;
    context->is_inter = is_inter;
    context->peer_count = count;
    TAILQ_INIT(&context->receives);
    PMPI_Comm_rank(comm, &context->rank);
    PMPI_Comm_group(comm, &group);
    add_members(context, group, is_inter ? NULL : context->peers);
    if (is_inter) {
        PMPI_Comm_remote_group(comm, &group);
        add_members(context, group, context->peers);
    }
    return context;
}

oriel_context_t *oriel_context_of(MPI_Comm comm)
{
    oriel_context_t *context = NULL;
    int is_there = 0;
    if (comm == MPI_COMM_NULL || ORIEL_HANDLE_BITS(comm) == 0)
        return NULL;
    pthread_mutex_lock(&making);
    if (PMPI_Comm_get_attr(comm, keyval, (void *)&context, &is_there) == MPI_SUCCESS && !is_there) {
        context = describe(comm);
        PMPI_Comm_set_attr(comm, keyval, context);
    }
    if (context != NULL)
        __atomic_add_fetch(&context->references, 1, __ATOMIC_ACQ_REL);
    pthread_mutex_unlock(&making);
    return context;
}
