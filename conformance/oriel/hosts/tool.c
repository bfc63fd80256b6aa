/* The tool passes calls on in one of four ways, which a macro chooses:
 *   none       it calls the PMPI name
 *   BY_NEXT    it looks up the next MPI name, as EZTrace does
 *   AS_PMPI    it defines the PMPI names too and looks up the next, as Darshan does
 *   BY_HANDLE  it looks up the PMPI name in the MPI library */
#include "tool.h"

#include <dlfcn.h>
#include <mpi.h>

#if defined(BY_NEXT)
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#elif defined(AS_PMPI)
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, "P" #name))
#elif defined(BY_HANDLE)
#define NEXT(name) ((__typeof__(name) *)dlsym(mpi_library(), "P" #name))

static void *mpi_library(void)
{
    Dl_info info;
    dladdr(dlsym(RTLD_NEXT, "PMPI_Get_version"), &info);
    return dlopen(info.dli_fname, RTLD_LAZY);
}
#else
#define NEXT(name) P##name
#endif

static tool_counts_t seen;

const tool_counts_t *tool_counts(void)
{
    return &seen;
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *base)
{
    seen.allocations++;
    return NEXT(MPI_Alloc_mem)(size, info, base);
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    seen.windows++;
    return NEXT(MPI_Win_create)(base, size, unit, info, comm, win);
}

int MPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    seen.puts++;
    return NEXT(MPI_Put)(origin, count, type, rank, disp, target_count, target_type, win);
}

/* This one is looked up early, before liboriel.so has run its constructors. */
static int (*next_fence)(int, MPI_Win);

__attribute__((constructor)) static void find_fence(void)
{
    next_fence = NEXT(MPI_Win_fence);
}

int MPI_Win_fence(int mode, MPI_Win win)
{
    seen.fences++;
    return next_fence(mode, win);
}

int MPI_Win_free(MPI_Win *win)
{
    seen.frees++;
    return NEXT(MPI_Win_free)(win);
}

int MPI_Comm_delete_attr(MPI_Comm comm, int key)
{
    seen.attribute_deletions++;
    return NEXT(MPI_Comm_delete_attr)(comm, key);
}

int MPI_Finalize(void)
{
    seen.finalizations++;
    return NEXT(MPI_Finalize)();
}

int MPI_Comm_size(MPI_Comm comm, int *size)
{
    seen.never_made++;
    return NEXT(MPI_Comm_size)(comm, size);
}

int MPI_Test(MPI_Request *request, int *finished, MPI_Status *status)
{
    seen.never_made++;
    return NEXT(MPI_Test)(request, finished, status);
}

#if defined(AS_PMPI)
#define ALSO_AS_PMPI(name) __typeof__(name) P##name __attribute__((alias(#name)))

int MPI_Comm_rank(MPI_Comm comm, int *rank)
{
    return NEXT(MPI_Comm_rank)(comm, rank);
}

ALSO_AS_PMPI(MPI_Comm_rank);
ALSO_AS_PMPI(MPI_Alloc_mem);
ALSO_AS_PMPI(MPI_Win_create);
ALSO_AS_PMPI(MPI_Win_fence);
ALSO_AS_PMPI(MPI_Finalize);
#endif
