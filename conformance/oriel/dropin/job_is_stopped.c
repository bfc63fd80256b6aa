/* Rank 0 meets a fatal error while the others wait in the host, and all must end.
 *
 *   job_is_stopped world|session
 *
 * Built with HANGING_ABORT, the host's MPI_Abort never ends anything. */
#include "long_window.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static MPI_Comm begin(const char *mode)
{
#if MPI_VERSION >= 4 || defined(MPI_SESSION_NULL)
    if (strcmp(mode, "session") == 0) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "stop", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        return comm;
    }
#endif
    REQUIRE(strcmp(mode, "session") != 0);
    MPI_Init(NULL, NULL);
    return MPI_COMM_WORLD;
}

/* In place of the host's, which Oriel would otherwise call. */
#ifdef HANGING_ABORT
int PMPI_Abort(MPI_Comm comm, int status)
{
    (void)comm, (void)status;
    for (;;)
        pause();
}
#endif

int main(int argc, char **argv)
{
    int rank;
    long *cells;
    MPI_Comm comm = begin(argc > 1 ? argv[1] : "world");
    MPI_Comm_rank(comm, &rank);
    MPI_Win win = window_of_longs(comm, 1, &cells);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put(cells, 1, MPI_LONG, 1, 1000, 1, MPI_LONG, win);
    MPI_Barrier(comm);
    puts("survived");
    return 0;
}
