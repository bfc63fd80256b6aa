#include "stop.h"

#include "libraries.h"
#include "loader.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Without the bindings, all that is known of an ABI is its MPI_COMM_WORLD. */
static void abort_through_host(void)
{
    enum { MPICH_WORLD = 0x44000000, STANDARD_WORLD = 0x101 };
    oriel_mpi_library_t mpi;
    if (!oriel_library_find_mpi(&mpi) || mpi.abi == NULL)
        return;
    uintptr_t world = strcmp(mpi.abi, "mpich") == 0 ? MPICH_WORLD : STANDARD_WORLD;
    if (strcmp(mpi.abi, "ompi") == 0)
        world = (uintptr_t)dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    int (*ask)(int *) = oriel_library_definition(mpi.position, "PMPI_Initialized");
    int (*end)(uintptr_t, int) = oriel_library_definition(mpi.position, "PMPI_Abort");
    int initialized = 0;
    if (ask != NULL && end != NULL && ask(&initialized) == 0 && initialized)
        end(world, EXIT_FAILURE);
}

void oriel_symbol_stop(const char *name, const char *why)
{
    oriel_fail(ORIEL_ERR_OTHER, "%s: %s", name, why);
    oriel_last_words(oriel_failure());
    abort_through_host();
    _exit(EXIT_FAILURE);
}
