#include "message.h"

enum { COUNTED_STREAMS = 1 << 16, MOST_PROBES = 64, MOST_RECEIVES_SEARCHED = 64 };

/* A count is never dropped, since the other end keeps its own. */
static struct {
    uint64_t stream, count;
} * counts;
static bool doubts_sends;

/* Under the lock. NULL if there is no room for a new stream. */
static uint64_t *count_of(const oriel_context_t *context, int rank, int tag, bool is_sent)
{
    uint64_t envelope = (uint64_t)rank << 33 | (uint64_t)(unsigned)tag << 1 | is_sent;
    uint64_t stream = oriel_key_join(context->serial, envelope) | 1;
    if (counts == NULL)
        counts = oriel_observer_allocate(COUNTED_STREAMS, sizeof *counts);
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        __typeof__(counts) slot = &counts[((stream >> 32) + probe) % COUNTED_STREAMS];
        if (slot->stream == 0)
            slot->stream = stream;
        if (slot->stream == stream)
            return &slot->count;
    }
    return NULL;
}

/* Under the lock. Threads may reach the host in another order than they were counted in. */
static bool is_only_user(oriel_user_t *user)
{
    user->is_shared |= user->is_set && !pthread_equal(user->thread, pthread_self());
    user->thread = pthread_self();
    user->is_set = true;
    return !user->is_shared;
}

/* The sender's cells: for one message, for all of a stream, for all to one rank, and for those of
 * them that it could not count. */
typedef struct cells {
    oriel_cell_t numbered, stream, all, uncounted;
} cells_t;

static cells_t cells_of(const oriel_context_t *context, int from, int to, int tag, uint64_t number)
{
    uint64_t pair = oriel_key_join(context->key, (uint64_t)to);
    uint64_t stream = oriel_key_join(pair, (uint64_t)tag);
    return (cells_t){{from, ORIEL_CELLS_ONCE, oriel_key_join(stream, number)},
                     {from, ORIEL_CELLS_REUSED, stream},
                     {from, ORIEL_CELLS_REUSED, ~pair},
                     {from, ORIEL_CELLS_REUSED, pair}};
}

/* Holds the clock with which `rank` last posted a receive. */
static oriel_cell_t posting_cell(int rank)
{
    return (oriel_cell_t){rank, ORIEL_CELLS_REUSED, 0};
}

oriel_plain_buffer_t oriel_buffer_read(const oriel_call_t *call, int position)
{
    oriel_plain_buffer_t none = {NULL, 0};
    if (position == 0 || call->arguments[position - 1] == (word_t)MPI_IN_PLACE)
        return none;
    const word_t *words =
        &call->arguments[call->form->shares_count ? call->form->received : position];
    MPI_Count count = call->form->has_large_counts ? (MPI_Count)words[0] : (int)words[0];
    MPI_Datatype type = (MPI_Datatype)words[1];
    MPI_Count size, low, span, unused, extent;
    if (count <= 0 || type == MPI_DATATYPE_NULL || ORIEL_HANDLE_BITS(type) == 0 ||
        PMPI_Type_size_x(type, &size) != MPI_SUCCESS)
        return none;
    PMPI_Type_get_true_extent_x(type, &low, &span);
    PMPI_Type_get_extent_x(type, &unused, &extent);
    if (span != size || (count > 1 && extent != size))
        return none;
    return (oriel_plain_buffer_t){(const void *)(call->arguments[position - 1] + (word_t)low),
                                  size * count};
}

static bool has_peer(const oriel_context_t *context, int rank)
{
    return rank >= 0 && rank < context->peer_count;
}

void oriel_send_read(const oriel_call_t *call, const oriel_context_t *context, oriel_send_t *send)
{
    const oriel_call_form_t *form = call->form;
    *send = (oriel_send_t){.rank = MPI_PROC_NULL};
    if (form->to != 0 && has_peer(context, ORIEL_ARGUMENT(call, int, to)))
        *send = (oriel_send_t){ORIEL_ARGUMENT(call, int, to), (int)call->arguments[form->to],
                               oriel_buffer_read(call, form->sent), form->is_synchronous,
                               form->is_partitioned};
}

void oriel_receive_read(const oriel_call_t *call, const oriel_context_t *context,
                        oriel_receive_t *receive)
{
    const oriel_call_form_t *form = call->form;
    int rank = form->from != 0 ? ORIEL_ARGUMENT(call, int, from) : MPI_PROC_NULL;
    *receive = (oriel_receive_t){.rank = MPI_PROC_NULL};
    if (rank == MPI_ANY_SOURCE || has_peer(context, rank))
        *receive = (oriel_receive_t){.rank = rank,
                                     .tag = (int)call->arguments[form->from],
                                     .buffer = oriel_buffer_read(call, form->received),
                                     .is_partitioned = form->is_partitioned,
                                     .has_no_status = form->has_no_status};
}

void oriel_sends_doubt(void)
{
    ORIEL_STORE(doubts_sends, true);
}

void oriel_send_begin(oriel_context_t *context, const oriel_send_t *send)
{
    if (send->rank == MPI_PROC_NULL)
        return;
    int to = context->peers[send->rank];
    oriel_observer->touch(send->buffer.address, send->buffer.bytes, false);
    if (to == MPI_UNDEFINED) {
        oriel_observer->release((oriel_cell_t[]){oriel_strangers_cell()}, 1);
        return;
    }
    pthread_mutex_lock(&oriel_observer_lock);
    uint64_t *count = send->is_partitioned ? NULL : count_of(context, send->rank, send->tag, true);
    uint64_t number = count != NULL ? (*count)++ : 0;
    bool is_sure = count != NULL && is_only_user(&context->sender) && !ORIEL_LOAD(doubts_sends);
    pthread_mutex_unlock(&oriel_observer_lock);
    cells_t cells = cells_of(context, oriel_contexts_own_rank(), to, send->tag, number);
    oriel_observer->release(
        (oriel_cell_t[]){cells.stream, cells.all, is_sure ? cells.numbered : cells.uncounted}, 3);
}

void oriel_send_end(const oriel_context_t *context, const oriel_send_t *send)
{
    if (send->rank == MPI_PROC_NULL || !send->is_synchronous)
        return;
    int to = context->peers[send->rank];
    oriel_cell_t cell = to != MPI_UNDEFINED ? posting_cell(to) : oriel_strangers_cell();
    oriel_observer->acquire(&cell, 1);
}

void oriel_receive_announce(void)
{
    oriel_observer->release((oriel_cell_t[]){posting_cell(oriel_contexts_own_rank())}, 1);
}

void oriel_receive_begin(oriel_context_t *context, oriel_receive_t *receive)
{
    if (receive->rank == MPI_PROC_NULL || receive->is_pending)
        return;
    oriel_cell_t cells[] = {posting_cell(oriel_contexts_own_rank()), oriel_strangers_cell()};
    oriel_observer->release(cells, 1 + context->has_strangers);
    pthread_mutex_lock(&oriel_observer_lock);
    receive->is_pending = true;
    TAILQ_INSERT_TAIL(&context->receives, receive, link);
    pthread_mutex_unlock(&oriel_observer_lock);
}

/* Under the lock. Whether a receive that was posted earlier may hold a message of this stream. */
static bool may_have_overtaken(const oriel_context_t *context, const oriel_receive_t *receive,
                               int rank, int tag)
{
    int searched = 0;
    for (const oriel_receive_t *other = TAILQ_FIRST(&context->receives);
         other != NULL && other != receive; other = TAILQ_NEXT(other, link)) {
        if (++searched > MOST_RECEIVES_SEARCHED ||
            ((other->rank == rank || other->rank == MPI_ANY_SOURCE) &&
             (other->tag == tag || other->tag == MPI_ANY_TAG)))
            return true;
    }
    return false;
}

static void acquire_message(oriel_context_t *context, const oriel_receive_t *receive,
                            const MPI_Status *status, bool takes)
{
    int rank = receive->rank != MPI_ANY_SOURCE ? receive->rank : status->MPI_SOURCE;
    int tag = receive->tag != MPI_ANY_TAG ? receive->tag : status->MPI_TAG;
    if (!has_peer(context, rank))
        return;
    if (context->peers[rank] == MPI_UNDEFINED) {
        oriel_observer->acquire((oriel_cell_t[]){oriel_strangers_cell()}, 1);
        return;
    }
    pthread_mutex_lock(&oriel_observer_lock);
    uint64_t *count = receive->is_partitioned ? NULL : count_of(context, rank, tag, false);
    uint64_t number = count != NULL ? *count : 0;
    bool is_sure = count != NULL && is_only_user(&context->receiver) &&
                   !may_have_overtaken(context, receive, rank, tag);
    if (count != NULL && takes)
        ++*count;
    pthread_mutex_unlock(&oriel_observer_lock);
    cells_t cells = cells_of(context, context->peers[rank], oriel_contexts_own_rank(), tag, number);
    oriel_observer->acquire(
        (oriel_cell_t[]){cells.uncounted, is_sure ? cells.numbered : cells.stream}, 2);
}

void oriel_receive_peek(oriel_context_t *context, oriel_receive_t *receive,
                        const MPI_Status *status)
{
    if (receive->rank != MPI_PROC_NULL)
        acquire_message(context, receive, status, false);
}

void oriel_receive_abandon(oriel_context_t *context, oriel_receive_t *receive, bool may_match)
{
    if (!receive->is_pending)
        return;
    pthread_mutex_lock(&oriel_observer_lock);
    context->receiver.is_shared |= may_match; /* so no count is trusted from now on */
    receive->is_pending = false;
    TAILQ_REMOVE(&context->receives, receive, link);
    pthread_mutex_unlock(&oriel_observer_lock);
}

/* Any message that the receive could have matched may be the one. */
static void acquire_any_message(const oriel_context_t *context, const oriel_receive_t *receive)
{
    for (int rank = 0; rank < context->peer_count; rank++) {
        int from = context->peers[rank];
        oriel_cell_t cell = from != MPI_UNDEFINED
                                ? cells_of(context, from, oriel_contexts_own_rank(), 0, 0).all
                                : oriel_strangers_cell();
        if (receive->rank == MPI_ANY_SOURCE || receive->rank == rank)
            oriel_observer->acquire(&cell, 1);
    }
}

void oriel_receive_end(oriel_context_t *context, oriel_receive_t *receive, const MPI_Status *status)
{
    if (receive->rank == MPI_PROC_NULL)
        return;
    bool is_unknown =
        receive->has_no_status && (receive->rank == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG);
    if (is_unknown)
        acquire_any_message(context, receive);
    else
        acquire_message(context, receive, status, true);
    oriel_receive_abandon(context, receive, is_unknown);
    MPI_Count bytes = 0;
    if (receive->buffer.bytes > 0)
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    if (bytes <= receive->buffer.bytes)
        oriel_observer->touch(receive->buffer.address, bytes, true);
}
