#include "transport/ucx.h"

#include "base/library.h"
#include "gpu/gpu.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <ucs/debug/log_def.h>
#include <unistd.h>

enum { OLDEST_RELEASE = 113 };

oriel_ucp_t oriel_ucp;
ucp_context_h oriel_ucp_context;

static ucm_global_config_t *hook_settings; /* if the device has loaded UCX, and hooks are allowed */
static atomic_int mutes_of_all;
static _Thread_local bool is_muted;
static _Thread_local char first_error[160];

void oriel_ucp_mute(bool mutes)
{
    is_muted = mutes;
    first_error[0] = '\0';
}

void oriel_ucp_mute_all(bool mutes)
{
    mutes_of_all += mutes ? 1 : -1;
}

const char *oriel_ucp_explain(ucs_status_t rc)
{
    return first_error[0] != '\0' ? first_error : oriel_ucp.status_string(rc);
}

static ucs_log_func_rc_t filter_message(const char *file, unsigned line, const char *function,
                                        ucs_log_level_t level,
                                        const ucs_log_component_config_t *component,
                                        const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)component;
    if ((!is_muted && mutes_of_all == 0) ||
        (level != UCS_LOG_LEVEL_ERROR && level != UCS_LOG_LEVEL_WARN))
        return UCS_LOG_FUNC_RC_CONTINUE;
    char text[512];
    vsnprintf(text, sizeof text, format, arguments);
    oriel_log(ORIEL_LOG_INFO, "UCX says: %s", text);
    if (level == UCS_LOG_LEVEL_ERROR && first_error[0] == '\0')
        snprintf(first_error, sizeof first_error, "%.*s", (int)sizeof first_error - 1, text);
    return UCS_LOG_FUNC_RC_STOP;
}

void oriel_ucp_fail(ucs_status_t rc, const char *what, int64_t pid)
{
    bool is_lost = rc == UCS_ERR_CONNECTION_RESET || rc == UCS_ERR_ENDPOINT_TIMEOUT ||
                   rc == UCS_ERR_NOT_CONNECTED || rc == UCS_ERR_UNREACHABLE;
    oriel_die("%s process %lld failed in UCX %s: %s; %s", what, (long long)pid,
              oriel_ucp.get_version_string(), oriel_ucp.status_string(rc),
              is_lost ? "the network has failed, or that process has ended"
                      : "check the UCX_* settings");
}

void oriel_ucp_allow_hooks(bool allows)
{
    if (hook_settings != NULL)
        hook_settings->enable_events = allows;
}

/* Merely being loaded, libucs would take over signals, and have libucm rewrite munmap and its kin
 * on top of the hooks that keep the host's registration cache true. Only the environment prevents
 * that, so for this moment `environ` is a longer copy. Unlike setenv, that is safe beside another
 * thread's getenv, since neither list is changed or freed. The first entry of a name counts, so the
 * user's own choices stand.
 *
 * UCX's modules for GPUs would load their drivers, so they are left out unless the program has one.
 */
static void *load_libucs(const char **cause)
{
    char *const defaults[] = {"UCX_ERROR_SIGNALS=", "UCX_DEBUG_SIGNO=0",
                              oriel_gpu_kinds() == NULL && oriel_gpu_other_runtime() == NULL
                                  ? "UCX_MODULES=^cuda,rocm,ze"
                                  : NULL,
                              NULL};
    static char **copy;
    char **original = environ;
    size_t count = 0;
    while (original != NULL && original[count] != NULL)
        count++;
    copy = oriel_must(malloc((1 + count) * sizeof *copy + sizeof defaults));
    copy[0] = "UCX_MEM_EVENTS=no";
    for (size_t i = 0; i < count; i++)
        copy[1 + i] = original[i];
    memcpy(copy + 1 + count, defaults, sizeof defaults);
    oriel_fence();
    environ = copy;
    /* This keeps a search path from supplying another release's. It needs a symbol of libucs. */
    dlopen(ORIEL_UCX_LIBDIR "/libucm.so.0", RTLD_LAZY);
    void *library = oriel_library_load("libucs.so.0", ORIEL_UCX_LIBDIR, cause);
    environ = environ == copy ? original : environ;

    /* A later user of UCX gets the hooks when it asks for a cache, unless the user forbids them. */
    const char *events = getenv("UCX_MEM_EVENTS");
    if (library != NULL &&
        (events == NULL || strchr("yY1", events[0]) != NULL || strcasecmp(events, "on") == 0))
        hook_settings = dlsym(library, "ucm_global_opts");
    oriel_ucp_allow_hooks(true);
    return library;
}

/* Loads the rest of UCX from beside libucs, so that no search path can mix two releases. A host
 * that has unloaded its own UCX leaves its libucs behind. */
static void *load_libraries(const char **cause)
{
    static const char *const names[] = {"libuct.so.0", "libucp.so.0"};
    void *library = oriel_library_find("ucs_status_string");
    char directory[PATH_MAX], path[PATH_MAX + 16];
    if (library == NULL && (library = load_libucs(cause)) == NULL)
        return NULL;
    dlinfo(library, RTLD_DI_ORIGIN, directory);
    for (size_t i = 0; library != NULL && i < sizeof names / sizeof *names; i++) {
        snprintf(path, sizeof path, "%s/%s", directory, names[i]);
        library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    }
    *cause = dlerror();
    return library;
}

bool oriel_ucp_load(oriel_reason_t *reason)
{
    if (oriel_ucp.release != 0)
        return true;
    const char *cause = NULL, *missing = NULL;
    void *library = oriel_library_find("ucp_init_version");
    if (library == NULL && (library = load_libraries(&cause)) == NULL)
        return oriel_refuse(reason, "UCX does not load: %s", cause);

    __typeof__(ucs_log_push_handler) *push_handler;
#define FIND(variable, symbol)                                                                     \
    if (((variable) = (__typeof__(variable))oriel_library_symbol(library, symbol)) == NULL)        \
        missing = (symbol);
#define FIND_UCP(name) FIND(oriel_ucp.name, "ucp_" #name)
    ORIEL_UCP_ROUTINES(FIND_UCP)
    FIND(oriel_ucp.status_string, "ucs_status_string")
    FIND(oriel_ucp.set_event_handler, "ucm_set_event_handler")
    FIND(oriel_ucp.vm_munmap, "ucm_vm_munmap")
    FIND(push_handler, "ucs_log_push_handler")
    if (missing != NULL)
        return oriel_refuse(reason, "this process's UCX lacks %s; Oriel needs UCX 1.13", missing);
    unsigned major, minor, patch;
    oriel_ucp.get_version(&major, &minor, &patch);
    if (100 * major + minor < OLDEST_RELEASE)
        return oriel_refuse(reason, "this process has UCX %u.%u; Oriel needs 1.13", major, minor);
    push_handler(filter_message);
    oriel_ucp.release = 100 * major + minor;
    return true;
}
