/* A program that looks its routines up in the MPI library, as ctypes does, gets the host's. With an
 * argument it calls MPI_Finalize by name, which does reach Oriel. */
#include <dlfcn.h>
#include <mpi.h>

#define LOOK_UP(name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv)
{
    Dl_info info;
    MPI_Win win;
    void *base;
    dladdr(dlsym(RTLD_NEXT, "PMPI_Get_version"), &info);
    void *library = dlopen(info.dli_fname, RTLD_LAZY);
    MPI_Init(&argc, &argv);
    LOOK_UP(MPI_Win_allocate)(16, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&base, &win);
    LOOK_UP(MPI_Win_free)(&win);
    return argc > 1 ? MPI_Finalize() : LOOK_UP(MPI_Finalize)();
}
