/* Opens the bindings for the host's ABI, keeps tools in the chain, and steps aside if it must. */
#include "resolve.h"

#include "../bindings/start.h"
#include "libraries.h"
#include "loader.h"
#include "small_counts.h"
#include "stop.h"

#include <dlfcn.h>
#include <internal/observer.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char own_directory[PATH_MAX];
static void *bindings;
static char why_no_bindings[ORIEL_MESSAGE_MAX];
/* The cause may be this rank's alone, so it cannot step aside: other ranks might not. */
static bool is_local_failure;

/* Runs at load time, because the path may be relative and the program may change directory. */
__attribute__((constructor)) static void find_own_directory(void)
{
    Dl_info info;
    if (own_directory[0] == '\0' && dladdr(own_directory, &info) != 0 &&
        realpath(info.dli_fname, own_directory) != NULL)
        *strrchr(own_directory, '/') = '\0';
}

static oriel_status_t open_bindings(void)
{
    oriel_mpi_library_t mpi;
    if (!oriel_library_find_mpi(&mpi))
        return oriel_fail(ORIEL_ERR_OTHER, "this process has no MPI library that Oriel knows");
    /* The bindings are linked to no MPI, so the host's symbols must be global. */
    void *host = mpi.abi != NULL ? dlopen(mpi.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL;
    if (host == NULL)
        return oriel_fail(ORIEL_ERR_OTHER,
                          "unknown MPI library %s: Oriel supports the MPICH ABI, Open MPI and "
                          "version 1 of the MPI standard ABI",
                          mpi.path);

    char path[2 * PATH_MAX];
    find_own_directory();
    (void)snprintf(path, sizeof path, "%s/oriel/bindings-%s.so", own_directory, mpi.abi);
    if (access(path, F_OK) != 0)
        return oriel_fail(ORIEL_ERR_OTHER,
                          "%s needs %s, which was not built: build Oriel where that MPI's header "
                          "is installed",
                          mpi.path, path);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    oriel_start_fn *start =
        library != NULL ? (oriel_start_fn *)dlsym(library, "oriel_bindings_start") : NULL;
    if (start == NULL) {
        const char *cause = dlerror();
        is_local_failure = strstr(cause, "undefined symbol") == NULL;
        return oriel_fail(ORIEL_ERR_OTHER, "cannot load Oriel's bindings for %s: %s", mpi.path,
                          cause);
    }

    oriel_log(ORIEL_LOG_INFO, "using %s over %s", path, mpi.path);
    (void)snprintf(path, sizeof path, "%s/oriel/devices", own_directory);
    start(host, path);
    bindings = library;
    return ORIEL_OK;
}

static void try_bindings(void)
{
    if (open_bindings() != ORIEL_OK)
        (void)snprintf(why_no_bindings, sizeof why_no_bindings, "%s", oriel_failure());
}

static bool has_bindings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, try_bindings);
    return bindings != NULL;
}

static void *find_binding(const char *name, const char *suffix)
{
    char symbol[NAME_MAX];
    (void)snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    return has_bindings() ? dlsym(bindings, symbol) : NULL;
}

/* Without bindings no rank can ask another, so the launcher's numbering decides who speaks. */
static oriel_log_level_t level_for_the_job(void)
{
    const char *variable = oriel_rank_variable();
    const char *rank = variable != NULL ? getenv(variable) : NULL;
    return rank == NULL || strtol(rank, NULL, 10) == 0 ? ORIEL_LOG_WARN : ORIEL_LOG_INFO;
}

static void explain_missing_report(void)
{
    oriel_mpi_library_t mpi;
    int finalized = 0;
    if (!oriel_settings_ask_for_report() || !oriel_library_find_mpi(&mpi))
        return;
    int (*ask)(int *) = oriel_library_definition(mpi.position, "PMPI_Finalized");
    if (ask != NULL && ask(&finalized) == 0 && finalized)
        oriel_log(level_for_the_job(),
                  "there is no report, because no call reached Oriel, not even MPI_Finalize. "
                  "Routines that are looked up in the MPI library itself, as by Python's ctypes, "
                  "bypass Oriel");
}

/* This library comes before the host's, and so is finalised before them. The bindings are not. */
__attribute__((destructor)) static void announce_exit(void)
{
    void (*leave)(void) =
        bindings != NULL ? (void (*)(void))dlsym(bindings, "oriel_bindings_exit") : NULL;
    if (leave != NULL)
        leave();
    else if (why_no_bindings[0] == '\0')
        explain_missing_report();
}

/* mpi4py uses any routine that it can link, so what the host lacks needs a stand-in. */
static void *step_aside(const oriel_symbol_t *symbol)
{
    void *target = oriel_library_hidden(symbol->name);
    if (target == NULL && symbol->binding != NULL)
        target = find_binding(symbol->binding, "_narrowed");
    if (target == NULL && symbol->binding != NULL)
        target = find_binding(symbol->binding, symbol->is_extension ? "" : "_aside");
    if (target == NULL)
        target = oriel_small_counts_find(symbol->name);
    if (target == NULL)
        oriel_symbol_stop(symbol->name, "this MPI has no such routine");
    return target;
}

/* A job that makes no one-sided call has lost nothing, and hears nothing. */
static void *serve_without_bindings(const oriel_symbol_t *symbol)
{
    static bool has_told;
    bool wants_report = oriel_settings_ask_for_report();
    if (is_local_failure || oriel_settings_name_device()) {
        if (symbol->is_wrapper)
            return step_aside(symbol);
        if (is_local_failure)
            oriel_symbol_stop(symbol->name, why_no_bindings);
        oriel_fail(ORIEL_ERR_OTHER, "%s. The host would run this job if no device were named",
                   why_no_bindings);
        oriel_symbol_stop(symbol->name, oriel_failure());
    }
    if ((!symbol->is_wrapper || wants_report) &&
        !__atomic_exchange_n(&has_told, true, __ATOMIC_RELAXED))
        oriel_log(level_for_the_job(), "Oriel steps aside, and the host MPI serves this job%s: %s",
                  wants_report ? ", with no report" : "", why_no_bindings);
    return step_aside(symbol);
}

static void *serve(const oriel_symbol_t *symbol)
{
    oriel_mpi_library_t mpi;
    void *binding = find_binding(symbol->binding, "");
    if (binding == NULL)
        oriel_symbol_stop(symbol->name, "the bindings are from another version of Oriel");
    void *target = oriel_library_find_mpi(&mpi) ? oriel_library_tool(&mpi, symbol->name) : NULL;
    /* A tool built for a host without large counts knows only the routines with small ones. */
    if (target == NULL && !symbol->is_profiling && dlsym(RTLD_NEXT, symbol->name) == NULL)
        target = find_binding(symbol->binding, "_narrowed");
    return target != NULL ? target : binding;
}

void *oriel_symbol_resolve(const oriel_symbol_t *symbol)
{
    void *target = symbol->binding == NULL || oriel_settings_choose_host() ? step_aside(symbol)
                   : has_bindings()                                        ? serve(symbol)
                                    : serve_without_bindings(symbol);
    (void)dlerror(); /* the program's next dlerror() must not report these searches */
    return target;
}

static const oriel_symbol_t *find_symbol(const char *name)
{
    const oriel_symbol_t *const *symbol = oriel_symbols;
    while (*symbol != NULL && strcmp((*symbol)->name, name) != 0)
        symbol++;
    return *symbol;
}

/* Whether the library at `position` defines the routine `name`, under its MPI or PMPI name. */
static bool wraps(int position, const oriel_symbol_t *symbol)
{
    return oriel_library_definition(position, symbol->name) != NULL ||
           (symbol->is_profiling && oriel_library_definition(position, symbol->name + 1) != NULL);
}

/* A lookup in a library's handle is left alone unless a tool makes it. */
bool oriel_symbol_is_forwarded(void *handle, const char *name, const void *caller)
{
    int own = oriel_library_of_oriel(), position = oriel_library_of(caller);
    const oriel_symbol_t *symbol = position != own && position >= 0 ? find_symbol(name) : NULL;
    if (symbol == NULL || oriel_settings_choose_host() ||
        (handle == RTLD_NEXT ? position < own : !wraps(position, symbol)))
        return false;
    oriel_mpi_library_t mpi;
    if (!oriel_library_find_mpi(&mpi) || mpi.position < own || oriel_library_is_hosts(&mpi, caller))
        return false;
    void *found =
        handle == RTLD_NEXT ? oriel_library_definition_after(position, name) : dlsym(handle, name);
    if (found == NULL && handle == RTLD_NEXT) /* the tool was opened after the host */
        found = oriel_library_definition(mpi.position, name);
    return found != NULL && oriel_library_is_hosts(&mpi, found) && has_bindings();
}

void *oriel_symbol_binding(const char *name)
{
    return find_binding(find_symbol(name)->binding, "");
}

oriel_observe_fn *oriel_observe_find(void)
{
    void *observe = find_binding("oriel_bindings_observe", "");
    if (observe == NULL)
        oriel_symbol_stop("--check", why_no_bindings);
    return (oriel_observe_fn *)observe;
}
