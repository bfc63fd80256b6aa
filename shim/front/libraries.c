#include "libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>

typedef struct walk {
    int position;
    uintptr_t address;
    char *path;
} walk_t;

static int stop_at_address(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    walk_t *walk = context;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            walk->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    }
    walk->position++;
    return 0;
}

int oriel_library_of(const void *address)
{
    walk_t walk = {.address = (uintptr_t)address};
    return address != NULL && dl_iterate_phdr(stop_at_address, &walk) != 0 ? walk.position : -1;
}

int oriel_library_of_oriel(void)
{
    return oriel_library_of((const void *)stop_at_address);
}

static int stop_at_position(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    walk_t *walk = context;
    if (walk->position-- > 0)
        return 0;
    (void)snprintf(walk->path, PATH_MAX, "%s", info->dlpi_name);
    return 1;
}

/* The path is copied out, because a dlopen inside dl_iterate_phdr could deadlock. */
static bool copy_path(int position, char path[PATH_MAX])
{
    walk_t walk = {.position = position};
    walk.path = path;
    return position >= 0 && dl_iterate_phdr(stop_at_position, &walk) != 0;
}

/* Searches the library and those that it depends on. */
static void *search_from(int position, const char *name)
{
    char path[PATH_MAX];
    void *library = copy_path(position, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library == NULL)
        return NULL;
    void *found = dlsym(library, name);
    dlclose(library);
    return found;
}

void *oriel_library_definition(int position, const char *name)
{
    void *found = search_from(position, name);
    return oriel_library_of(found) == position ? found : NULL;
}

void *oriel_library_definition_after(int position, const char *name)
{
    char path[PATH_MAX];
    void *found = NULL;
    while (found == NULL && copy_path(++position, path))
        found = oriel_library_definition(position, name);
    return found;
}

void *oriel_library_hidden(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    return found != NULL ? found : oriel_library_definition_after(oriel_library_of_oriel(), name);
}

/* Looks for what only the MPI library of an ABI defines, from the library at `first` on. */
static void *find_mark(int first, const char *name)
{
    void *mark = search_from(first, name);
    return mark != NULL ? mark : dlsym(RTLD_NEXT, name);
}

/* MPICH has this routine under its own ABI too, where it gives no version. */
static const char *find_abi(int first, void **mark)
{
    int major = -1, minor = -1;
    *mark = find_mark(first, "PMPI_Abi_get_version");
    if (*mark != NULL && ((int (*)(int *, int *)) * mark)(&major, &minor) == 0 && major >= 1)
        return major == 1 ? "abi" : NULL;
    *mark = find_mark(first, "ompi_mpi_comm_world");
    if (*mark != NULL)
        return "ompi";
    *mark = find_mark(first, "MPIR_Dup_fn");
    return *mark != NULL ? "mpich" : NULL;
}

/* A tool may define any routine, under its PMPI name too, so a routine only starts the search. */
bool oriel_library_find_mpi(oriel_mpi_library_t *mpi)
{
    void *routine = oriel_library_hidden("PMPI_Comm_rank"), *mark;
    if (routine == NULL)
        routine = oriel_library_hidden("MPI_Init");
    if (routine == NULL)
        return false;
    mpi->abi = find_abi(oriel_library_of(routine), &mark);
    mpi->position = oriel_library_of(mark != NULL ? mark : routine);
    return copy_path(mpi->position, mpi->path);
}

bool oriel_library_is_hosts(const oriel_mpi_library_t *mpi, const void *address)
{
    static const char *const never_wrapped[] = {"pmpi_get_version_", "pmpi_get_version_f08_",
                                                "pmpir_get_version_f08_"};
    int position = oriel_library_of(address);
    bool is_hosts = position == mpi->position;
    for (size_t i = 0; !is_hosts && i < sizeof never_wrapped / sizeof *never_wrapped; i++)
        is_hosts = oriel_library_definition(position, never_wrapped[i]) != NULL;
    return is_hosts;
}

/* A tool that was linked into a Python module is local to it, out of sight of RTLD_NEXT. Unlike a
 * library of serial stand-ins for MPI, it depends on the host. */
void *oriel_library_tool(const oriel_mpi_library_t *mpi, const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    if (next != NULL && !oriel_library_is_hosts(mpi, next))
        return next;
    void *local = oriel_library_definition_after(oriel_library_of_oriel(), name);
    if (local == NULL || local == next || oriel_library_is_hosts(mpi, local))
        return NULL;
    void *used = search_from(oriel_library_of(local), "PMPI_Get_version");
    return oriel_library_of(used) == mpi->position ? local : NULL;
}
