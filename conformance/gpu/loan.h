/* An operation borrows a mirror for each of its buffers, until it is locally complete. Then what it
 * fetched is copied to the program's buffer. Any thread may use these. */
#ifndef CONFORMANCE_LOAN_H
#define CONFORMANCE_LOAN_H

#include "mirror.h"
#include "operation.h"

typedef struct loan loan_t;

loan_t *loan_new(MPI_Win win, int rank);
/* Each returns what to pass to MPI in the buffer's place. That is the buffer itself if the
 * arguments are invalid, if it is MPI_BOTTOM, or if it is host memory's turn. */
const void *loan_origin(loan_t *loan, const void *buffer, int count, MPI_Datatype type);
void *loan_result(loan_t *loan, void *buffer, int count, MPI_Datatype type);
/* Does the same for each buffer of `call` that the routine uses. */
loan_t *loan_for(routine_t routine, operation_t *call);

/* Follows the operation's call, which gave `code`, and returns that. `request` may be NULL. */
int loan_keep(loan_t *loan, int code, const MPI_Request *request);
/* Takes the place of loan_keep for an operation that is complete already. */
void loan_end(loan_t *loan);

/* A call completes only the operations that came before it, so it first takes a mark. */
uint64_t loans_mark(void);
enum { LOANS_ANY_RANK = INT32_MIN };
void loans_end_on(MPI_Win win, int rank, uint64_t mark);
void loans_end_with(MPI_Request request, uint64_t mark);

#endif
