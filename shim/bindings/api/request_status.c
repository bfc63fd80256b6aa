/* MPI_Request_get_status, for the requests of MPI_Rput and its kin. */
#include "object/request.h"

/* MPICH 4.0 calls no poll function here. */
ORIEL_EXPORT int oriel_MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    if (oriel_requests_are_pending())
        oriel_requests_advance();
    return oriel_mpi.Request_get_status(request, flag, status);
}
