/* The ten communication routines, with their buffers moved to CUDA memory. */
#include "loan.h"
#include "wrap.h"

#define WITH_ORIGIN const void *origin, int count, MPI_Datatype type
#define WITH_RESULT void *result, int result_count, MPI_Datatype result_type
#define WITH_TARGET int rank, MPI_Aint disp, int target_count, MPI_Datatype target_type

#define ORIGIN loan_origin(loan, origin, count, type), count, type
#define RESULT loan_result(loan, result, result_count, result_type), result_count, result_type
#define TARGET rank, disp, target_count, target_type
/* With MPI_NO_OP the origin's arguments may be anything. */
#define OPERAND (op == MPI_NO_OP ? origin : loan_origin(loan, origin, count, type)), count, type

WRAP(int, MPI_Put, WITH_ORIGIN, WITH_TARGET, MPI_Win win)
{
    loan_t *loan = loan_new(win, rank);
    return loan_keep(loan, REAL(MPI_Put)(ORIGIN, TARGET, win), NULL);
}

WRAP(int, MPI_Rput, WITH_ORIGIN, WITH_TARGET, MPI_Win win, MPI_Request *request)
{
    loan_t *loan = loan_new(win, rank);
    return loan_keep(loan, REAL(MPI_Rput)(ORIGIN, TARGET, win, request), request);
}

WRAP(int, MPI_Get, WITH_RESULT, WITH_TARGET, MPI_Win win)
{
    loan_t *loan = loan_new(win, rank);
    return loan_keep(loan, REAL(MPI_Get)(RESULT, TARGET, win), NULL);
}

WRAP(int, MPI_Rget, WITH_RESULT, WITH_TARGET, MPI_Win win, MPI_Request *request)
{
    loan_t *loan = loan_new(win, rank);
    return loan_keep(loan, REAL(MPI_Rget)(RESULT, TARGET, win, request), request);
}

WRAP(int, MPI_Accumulate, WITH_ORIGIN, WITH_TARGET, MPI_Op op, MPI_Win win)
{
    loan_t *loan = loan_new(win, rank);
    return loan_keep(loan, REAL(MPI_Accumulate)(OPERAND, TARGET, op, win), NULL);
}

WRAP(int, MPI_Raccumulate, WITH_ORIGIN, WITH_TARGET, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    loan_t *loan = loan_new(win, rank);
    return loan_keep(loan, REAL(MPI_Raccumulate)(OPERAND, TARGET, op, win, request), request);
}

WRAP(int, MPI_Get_accumulate, WITH_ORIGIN, WITH_RESULT, WITH_TARGET, MPI_Op op, MPI_Win win)
{
    loan_t *loan = loan_new(win, rank);
    return loan_keep(loan, REAL(MPI_Get_accumulate)(OPERAND, RESULT, TARGET, op, win), NULL);
}

WRAP(int, MPI_Rget_accumulate, WITH_ORIGIN, WITH_RESULT, WITH_TARGET, MPI_Op op, MPI_Win win,
     MPI_Request *request)
{
    loan_t *loan = loan_new(win, rank);
    int code = REAL(MPI_Rget_accumulate)(OPERAND, RESULT, TARGET, op, win, request);
    return loan_keep(loan, code, request);
}

WRAP(int, MPI_Fetch_and_op, const void *origin, void *result, MPI_Datatype type, int rank,
     MPI_Aint disp, MPI_Op op, MPI_Win win)
{
    loan_t *loan = loan_new(win, rank);
    if (op != MPI_NO_OP)
        origin = loan_origin(loan, origin, 1, type);
    result = loan_result(loan, result, 1, type);
    return loan_keep(loan, REAL(MPI_Fetch_and_op)(origin, result, type, rank, disp, op, win), NULL);
}

WRAP(int, MPI_Compare_and_swap, const void *origin, const void *compare, void *result,
     MPI_Datatype type, int rank, MPI_Aint disp, MPI_Win win)
{
    loan_t *loan = loan_new(win, rank);
    origin = loan_origin(loan, origin, 1, type);
    compare = loan_origin(loan, compare, 1, type);
    result = loan_result(loan, result, 1, type);
    int code = REAL(MPI_Compare_and_swap)(origin, compare, result, type, rank, disp, win);
    return loan_keep(loan, code, NULL);
}
