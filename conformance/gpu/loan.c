#include "loan.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A longer span belongs to a call that is meant to be refused, and its buffer is not that long. */
enum { MAX_BUFFERS = 3, MAX_SPAN = 64 << 20 };

struct loan {
    loan_t *next;
    MPI_Win win;
    int rank;
    MPI_Request request;
    uint64_t number;
    int count;
    mirror_t mirrors[MAX_BUFFERS];
    bool is_result[MAX_BUFFERS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static loan_t *oldest, **end = &oldest;
static _Atomic uint64_t loans_kept, buffers_seen;

loan_t *loan_new(MPI_Win win, int rank)
{
    loan_t *loan = allocate(sizeof *loan);
    loan->win = win;
    loan->rank = rank;
    return loan;
}

static void *lend(loan_t *loan, const void *buffer, int count, MPI_Datatype type, bool is_result)
{
    MPI_Aint low, span, unused, extent;
    gpu_memory_t memory = mirror_memory_for(buffers_seen++);
    if (memory == GPU_HOST || buffer == NULL || count <= 0 || type == MPI_DATATYPE_NULL)
        return (void *)buffer;
    MPI_Type_get_true_extent(type, &low, &span);
    MPI_Type_get_extent(type, &unused, &extent);
    if (span <= 0 || span + (double)labs(extent) * (count - 1) > MAX_SPAN)
        return (void *)buffer;
    low += extent < 0 ? extent * (count - 1) : 0;
    span += labs(extent) * (count - 1);
    mirror_t *mirror = &loan->mirrors[loan->count];
    *mirror = mirror_make((void *)((intptr_t)buffer + low), span, memory, true);
    loan->is_result[loan->count++] = is_result;
    return (void *)((intptr_t)mirror->placed - low);
}

const void *loan_origin(loan_t *loan, const void *buffer, int count, MPI_Datatype type)
{
    return lend(loan, buffer, count, type, false);
}

void *loan_result(loan_t *loan, void *buffer, int count, MPI_Datatype type)
{
    return lend(loan, buffer, count, type, true);
}

loan_t *loan_for(routine_t routine, operation_t *call)
{
    loan_t *loan = loan_new(call->win, call->rank);
    routine_t plain = routine_plain(routine);
    if (plain != GET && !(routine_has_op(plain) && call->op == MPI_NO_OP))
        call->origin = loan_origin(loan, call->origin, call->count, call->type);
    if (plain != PUT && plain != ACCUMULATE)
        call->result = loan_result(loan, call->result, call->result_count, call->result_type);
    return loan;
}

void loan_end(loan_t *loan)
{
    for (int i = 0; i < loan->count; i++) {
        if (loan->is_result[i])
            mirror_fetch(&loan->mirrors[i]);
        else
            mirror_check_unchanged(&loan->mirrors[i]);
        mirror_free(&loan->mirrors[i]);
    }
    free(loan);
}

int loan_keep(loan_t *loan, int code, const MPI_Request *request)
{
    if (code != MPI_SUCCESS || loan->count == 0 || loan->rank == MPI_PROC_NULL) {
        loan_end(loan);
        return code;
    }
    loan->request = request != NULL ? *request : MPI_REQUEST_NULL;
    pthread_mutex_lock(&lock);
    loan->number = loans_kept++;
    *end = loan;
    end = &loan->next;
    pthread_mutex_unlock(&lock);
    return code;
}

uint64_t loans_mark(void)
{
    return loans_kept;
}

/* Ends the loans that have `request`, or if that is null, those on `win` and `rank`. */
static void end_matching(MPI_Request request, MPI_Win win, int rank, uint64_t mark)
{
    pthread_mutex_lock(&lock);
    for (loan_t **link = &oldest; *link != NULL && (*link)->number < mark;) {
        loan_t *loan = *link;
        bool is_on_target = loan->win == win && (rank == LOANS_ANY_RANK || loan->rank == rank);
        if (request != MPI_REQUEST_NULL ? loan->request != request : !is_on_target) {
            link = &loan->next;
            continue;
        }
        *link = loan->next;
        if (*link == NULL)
            end = link;
        loan_end(loan);
    }
    pthread_mutex_unlock(&lock);
}

void loans_end_on(MPI_Win win, int rank, uint64_t mark)
{
    end_matching(MPI_REQUEST_NULL, win, rank, mark);
}

void loans_end_with(MPI_Request request, uint64_t mark)
{
    if (request != MPI_REQUEST_NULL)
        end_matching(request, MPI_WIN_NULL, 0, mark);
}
