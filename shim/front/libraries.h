/* The libraries of this process, and which of them is the host MPI. A library is known by its
 * position in the order of loading, which is the order in which symbols are searched for. */
#ifndef ORIEL_FRONT_LIBRARIES_H
#define ORIEL_FRONT_LIBRARIES_H

#include <limits.h>
#include <stdbool.h>

/* The position of the library that holds `address`, or -1. The program's is 0. */
int oriel_library_of(const void *address);
int oriel_library_of_oriel(void);

/* What the library at `position` itself defines as `name`, or NULL. */
void *oriel_library_definition(int position, const char *name);

/* The first definition of `name` in a later library than the one at `position`, or NULL. */
void *oriel_library_definition_after(int position, const char *name);

/* The definition that liboriel.so hides, even in a library that was opened with RTLD_LOCAL. */
void *oriel_library_hidden(const char *name);

typedef struct oriel_mpi_library {
    int position;
    const char *abi; /* NULL if Oriel does not know it */
    char path[PATH_MAX];
} oriel_mpi_library_t;

/* Returns false if no MPI is loaded yet. */
bool oriel_library_find_mpi(oriel_mpi_library_t *mpi);

/* Whether `address` is in the MPI library, or in one of the host's Fortran libraries. */
bool oriel_library_is_hosts(const oriel_mpi_library_t *mpi, const void *address);

/* The definition of `name` in the first tool that comes after liboriel.so, or NULL. */
void *oriel_library_tool(const oriel_mpi_library_t *mpi, const char *name);

#endif
