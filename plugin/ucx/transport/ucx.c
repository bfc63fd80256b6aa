#include "transport/ucx.h"

#include "base/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucs/debug/log_def.h>

enum { OLDEST_RELEASE = 113 };

oriel_ucp_t oriel_ucp;

static _Thread_local const char *hushed;

void oriel_ucp_hush(const char *prefix)
{
    hushed = prefix;
}

static ucs_log_func_rc_t filter_message(const char *file, unsigned line, const char *function,
                                        ucs_log_level_t level,
                                        const ucs_log_component_config_t *component,
                                        const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)component;
    if (hushed == NULL || (level != UCS_LOG_LEVEL_ERROR && level != UCS_LOG_LEVEL_WARN) ||
        strncmp(format, hushed, strlen(hushed)) != 0)
        return UCS_LOG_FUNC_RC_CONTINUE;
    char text[512];
    vsnprintf(text, sizeof text, format, arguments);
    oriel_log(ORIEL_LOG_INFO, "UCX says: %s", text);
    return UCS_LOG_FUNC_RC_STOP;
}

/* Merely being loaded, UCX would take over signals, and rewrite munmap and its kin on top of the
 * hooks that keep the host's registration cache true. It reads these once, as it loads. */
static void *load_unobtrusively(const char **cause)
{
    static const char *const settings[][2] = {
        {"UCX_MEM_EVENTS", "no"}, {"UCX_ERROR_SIGNALS", ""}, {"UCX_DEBUG_SIGNO", "0"}};
    enum { COUNT = sizeof settings / sizeof *settings };
    const char *before[COUNT];
    for (int i = 0; i < COUNT; i++) {
        before[i] = getenv(settings[i][0]);
        setenv(settings[i][0], settings[i][1], true);
    }
    void *library = oriel_library_load("libucp.so.0", ORIEL_UCX_LIBDIR, cause);
    for (int i = 0; i < COUNT; i++) {
        if (before[i] != NULL)
            setenv(settings[i][0], before[i], true);
        else
            unsetenv(settings[i][0]);
    }
    return library;
}

oriel_status_t oriel_ucp_load(void)
{
    if (oriel_ucp.release != 0)
        return ORIEL_OK;
    const char *cause = NULL, *missing = NULL;
    void *library = oriel_library_find("ucp_init_version");
    if (library == NULL && (library = load_unobtrusively(&cause)) == NULL)
        return oriel_fail(ORIEL_ERR_OTHER, "cannot load UCX: %s", cause);

    __typeof__(ucs_log_push_handler) *push_handler;
#define FIND(variable, symbol)                                                                     \
    if (((variable) = (__typeof__(variable))oriel_library_symbol(library, symbol)) == NULL)        \
        missing = (symbol);
#define FIND_UCP(name) FIND(oriel_ucp.name, "ucp_" #name)
    ORIEL_UCP_ROUTINES(FIND_UCP)
    FIND(oriel_ucp.status_string, "ucs_status_string")
    FIND(push_handler, "ucs_log_push_handler")
    if (missing != NULL)
        return oriel_fail(ORIEL_ERR_OTHER, "this process's UCX lacks %s; Oriel needs UCX 1.13",
                          missing);
    unsigned major, minor, patch;
    oriel_ucp.get_version(&major, &minor, &patch);
    if (100 * major + minor < OLDEST_RELEASE)
        return oriel_fail(ORIEL_ERR_OTHER, "this process has UCX %u.%u; Oriel needs 1.13", major,
                          minor);
    push_handler(filter_message);
    oriel_ucp.release = 100 * major + minor;
    return ORIEL_OK;
}
