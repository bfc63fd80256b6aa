#include "tool.h"

#include <mpi.h>

static tool_counts_t seen;

const tool_counts_t *tool_counts(void)
{
    return &seen;
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *base)
{
    seen.allocations++;
    return PMPI_Alloc_mem(size, info, base);
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    seen.windows++;
    return PMPI_Win_create(base, size, unit, info, comm, win);
}

int MPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    seen.puts++;
    return PMPI_Put(origin, count, type, rank, disp, target_count, target_type, win);
}

int MPI_Win_fence(int mode, MPI_Win win)
{
    seen.fences++;
    return PMPI_Win_fence(mode, win);
}

int MPI_Win_free(MPI_Win *win)
{
    seen.frees++;
    return PMPI_Win_free(win);
}

int MPI_Comm_delete_attr(MPI_Comm comm, int key)
{
    seen.attribute_deletions++;
    return PMPI_Comm_delete_attr(comm, key);
}

int MPI_Finalize(void)
{
    seen.finalizations++;
    return PMPI_Finalize();
}

int MPI_Comm_size(MPI_Comm comm, int *size)
{
    seen.never_made++;
    return PMPI_Comm_size(comm, size);
}

int MPI_Test(MPI_Request *request, int *finished, MPI_Status *status)
{
    seen.never_made++;
    return PMPI_Test(request, finished, status);
}
