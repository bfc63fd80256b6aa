/* The random test's notified operations, with their buffers moved to CUDA memory. */
#include "loan.h"
#include "notices.h"
#include "wrap.h"

WRAP(int, notices_call, const step_t *step, const operation_t *call, MPI_Request *request)
{
    operation_t moved = *call;
    loan_t *loan = loan_for(step->routine, &moved);
    return loan_keep(loan, REAL(notices_call)(step, &moved, request), request);
}
