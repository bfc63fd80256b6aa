/* Finds the host MPI and its ABI, opens the bindings for it, and keeps PMPI tools in the chain. */
#include "resolve.h"

#include "../bindings/start.h"
#include "loader.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char own_directory[PATH_MAX];
static void *bindings;
static char why_no_bindings[ORIEL_MESSAGE_MAX];

static const void *library_base(const void *address)
{
    Dl_info info;
    return address != NULL && dladdr(address, &info) != 0 ? info.dli_fbase : NULL;
}

/* Runs at load time, because the path may be relative and the program may change directory. */
__attribute__((constructor)) static void find_own_directory(void)
{
    Dl_info info;
    if (own_directory[0] == '\0' && dladdr(own_directory, &info) != 0 &&
        realpath(info.dli_fname, own_directory) != NULL)
        *strrchr(own_directory, '/') = '\0';
}

typedef struct nth_library {
    int skip;
    char path[PATH_MAX];
} nth_library_t;

static int copy_nth_path(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    nth_library_t *nth = context;
    if (nth->skip-- > 0)
        return 0;
    (void)snprintf(nth->path, sizeof nth->path, "%s", info->dlpi_name);
    return 1;
}

/* The definition that ours hides. Python opens MPI with RTLD_LOCAL, out of sight of RTLD_NEXT, so
 * each loaded library is asked too; not inside dl_iterate_phdr, where dlopen could deadlock. */
static void *find_hidden(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    for (int index = 1; found == NULL; index++) {
        nth_library_t nth = {.skip = index};
        if (dl_iterate_phdr(copy_nth_path, &nth) == 0)
            break;
        void *library = dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD);
        if (library == NULL)
            continue;
        found = dlsym(library, name);
        if (library_base(found) == library_base(own_directory))
            found = NULL;
        dlclose(library);
    }
    return found;
}

/* A shared PMPI tool that comes after Oriel. Only the host's libraries define PMPI names. */
static void *find_tool(const char *name)
{
    static const char *const host_names[] = {"PMPI_Finalize", "pmpi_finalize_",
                                             "pmpi_finalize_f08_", "pmpir_finalize_f08_"};
    void *next = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; next != NULL && i < sizeof host_names / sizeof *host_names; i++) {
        if (library_base(dlsym(RTLD_NEXT, host_names[i])) == library_base(next))
            return NULL;
    }
    return next;
}

static const char *abi_name(void *host)
{
    int major = -1, minor = -1;
    int (*get_version)(int *, int *) = (int (*)(int *, int *))dlsym(host, "PMPI_Abi_get_version");
    if (get_version != NULL && get_version(&major, &minor) == 0 && major >= 1)
        return major == 1 ? "abi" : NULL;
    if (dlsym(host, "ompi_mpi_comm_world") != NULL)
        return "ompi";
    return dlsym(host, "MPIR_Dup_fn") != NULL ? "mpich" : NULL;
}

static void *find_host(const char **path)
{
    Dl_info info;
    void *landmark = find_hidden("PMPI_Comm_rank");
    if (landmark == NULL)
        landmark = find_hidden("MPI_Init");
    *path = landmark != NULL && dladdr(landmark, &info) != 0 ? info.dli_fname : NULL;
    /* The bindings are linked to no MPI, so the host's symbols must be global. */
    return *path != NULL ? dlopen(*path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL;
}

/* Without the bindings, all that is known of an ABI is its MPI_COMM_WORLD. */
static void abort_through_host(void)
{
    enum { MPICH_WORLD = 0x44000000, STANDARD_WORLD = 0x101 };
    const char *path;
    void *host = find_host(&path);
    const char *abi = host != NULL ? abi_name(host) : NULL;
    if (abi == NULL)
        return;
    uintptr_t world = strcmp(abi, "mpich") == 0 ? MPICH_WORLD : STANDARD_WORLD;
    if (strcmp(abi, "ompi") == 0)
        world = (uintptr_t)dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    int (*ask)(int *) = (int (*)(int *))dlsym(host, "PMPI_Initialized");
    int (*end)(uintptr_t, int) = (int (*)(uintptr_t, int))dlsym(host, "PMPI_Abort");
    int initialized = 0;
    if (ask != NULL && end != NULL && ask(&initialized) == 0 && initialized)
        end(world, EXIT_FAILURE);
}

static oriel_status_t open_bindings(void)
{
    const char *host_path;
    void *host = find_host(&host_path);
    if (host_path == NULL)
        return oriel_fail(ORIEL_ERR_OTHER, "this process has no MPI library that Oriel knows");
    const char *abi = host != NULL ? abi_name(host) : NULL;
    if (abi == NULL)
        return oriel_fail(ORIEL_ERR_OTHER,
                          "unknown MPI library %s: Oriel supports the MPICH ABI, Open MPI and "
                          "version 1 of the MPI standard ABI",
                          host_path);

    char path[2 * PATH_MAX];
    find_own_directory();
    (void)snprintf(path, sizeof path, "%s/oriel/bindings-%s.so", own_directory, abi);
    if (access(path, F_OK) != 0)
        return oriel_fail(ORIEL_ERR_OTHER,
                          "%s needs %s, which was not built: build Oriel where that MPI's header "
                          "is installed",
                          host_path, path);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    oriel_start_fn *start =
        library != NULL ? (oriel_start_fn *)dlsym(library, "oriel_bindings_start") : NULL;
    if (start == NULL)
        return oriel_fail(ORIEL_ERR_OTHER, "cannot load Oriel's bindings for %s: %s", host_path,
                          dlerror());

    oriel_log(ORIEL_LOG_INFO, "using %s over %s", path, host_path);
    (void)snprintf(path, sizeof path, "%s/oriel/devices", own_directory);
    start(host, path);
    bindings = library;
    return ORIEL_OK;
}

/* This library comes before the host's, and so is finalised before them. The bindings are not. */
__attribute__((destructor)) static void announce_exit(void)
{
    void (*leave)(void) =
        bindings != NULL ? (void (*)(void))dlsym(bindings, "oriel_bindings_exit") : NULL;
    if (leave != NULL)
        leave();
}

static void try_bindings(void)
{
    if (open_bindings() != ORIEL_OK)
        (void)snprintf(why_no_bindings, sizeof why_no_bindings, "%s", oriel_failure());
}

static void *find_binding(const char *name, const char *suffix)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, try_bindings);
    char symbol[NAME_MAX];
    (void)snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    return bindings != NULL ? dlsym(bindings, symbol) : NULL;
}

/* mpi4py uses any routine that it can link, so what the host lacks needs a stand-in. */
static void *step_aside(const oriel_symbol_t *symbol)
{
    void *target = find_hidden(symbol->name);
    if (target == NULL && symbol->binding != NULL)
        target = find_binding(symbol->binding, "_narrowed");
    if (target == NULL && symbol->binding != NULL)
        target = find_binding(symbol->binding, symbol->is_extension ? "" : "_aside");
    return target;
}

static void *serve(const oriel_symbol_t *symbol)
{
    void *binding = find_binding(symbol->binding, "");
    if (binding == NULL)
        return symbol->is_wrapper ? find_hidden(symbol->name) : NULL;
    if (symbol->is_profiling)
        return binding;
    void *target = find_tool(symbol->name);
    /* A tool built for a host without large counts knows only the routines with small ones. */
    if (target == NULL && dlsym(RTLD_NEXT, symbol->name) == NULL)
        target = find_binding(symbol->binding, "_narrowed");
    return target != NULL ? target : binding;
}

void *oriel_symbol_resolve(const oriel_symbol_t *symbol)
{
    bool passes = symbol->binding == NULL || oriel_settings_choose_host();
    void *target = passes ? step_aside(symbol) : serve(symbol);
    (void)dlerror(); /* the program's next dlerror() must not report these searches */
    if (target != NULL)
        return target;
    if (passes)
        oriel_fail(ORIEL_ERR_OTHER, "%s: this MPI has no such routine", symbol->name);
    else
        oriel_fail(ORIEL_ERR_OTHER, "%s: %s. ORIEL_DEVICE=host runs the program without Oriel",
                   symbol->name,
                   bindings != NULL ? "the bindings are from another version of Oriel"
                                    : why_no_bindings);
    oriel_last_words(oriel_failure());
    abort_through_host();
    _exit(EXIT_FAILURE);
}
