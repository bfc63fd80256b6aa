/* Lets the rules of notified access run on CUDA memory. They order their loads and stores by
 * notifications, so a window meets its mirror at those too. */
#include "loan.h"
#include "rules.h"
#include "wrap.h"

/* It waits for any request, so such an operation is complete on return. */
WRAP(int, form_start, int form, const operation_t *call, int counter)
{
    operation_t moved = *call;
    loan_t *loan = loan_for(form_routine(form), &moved);
    int code = REAL(form_start)(form, &moved, counter);
    if (form_routine(form) < RPUT)
        return loan_keep(loan, code, NULL);
    loan_end(loan);
    return code;
}

WRAP(int, MPIX_Win_set_num_notify, MPI_Win win, MPI_Info info, int count)
{
    window_exchange(win);
    return REAL(MPIX_Win_set_num_notify)(win, info, count);
}

WRAP(int, MPIX_Put_notify, const void *origin, int count, MPI_Datatype type, int rank,
     MPI_Aint disp, int target_count, MPI_Datatype target_type, int counter, MPI_Win win)
{
    window_exchange(win);
    return REAL(MPIX_Put_notify)(origin, count, type, rank, disp, target_count, target_type,
                                 counter, win);
}

WRAP(MPI_Count, await_value, const window_t *w, int counter, MPI_Count least)
{
    MPI_Count value = REAL(await_value)(w, counter, least);
    window_exchange(w->win);
    return value;
}
