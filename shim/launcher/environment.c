/* Where Oriel is installed, and the environment that puts it into a program. */
#include "launcher.h"
#include "sanitizer.h"

#include <errno.h>
#include <internal/settings.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char library_name[] = "liboriel.so", heap_name[] = "liboriel-heap.so";
static const char check_name[] = "liboriel-check.so";

oriel_status_t oriel_installation_find(oriel_installation_t *installation)
{
    char self[PATH_MAX];
    if (realpath("/proc/self/exe", self) == NULL)
        return oriel_fail(ORIEL_ERR_OTHER, "cannot find my own file in /proc: %s", strerror(errno));
    const char *prefix = dirname(dirname(self));
    snprintf(installation->prefix, sizeof installation->prefix, "%s", prefix);
    snprintf(installation->library, sizeof installation->library, "%s/" LIB_DIR "/%s", prefix,
             library_name);
    snprintf(installation->devices, sizeof installation->devices, "%s/" DEVICES_DIR, prefix);
    return ORIEL_OK;
}

/* The dynamic linker splits LD_PRELOAD at spaces and colons, and LD_LIBRARY_PATH at colons and
 * semicolons, and has no way to quote them. If it misses the library it runs the program anyway. */
oriel_status_t oriel_installation_check(const oriel_installation_t *installation)
{
    const char *prefix = installation->prefix;
    if (access(installation->library, R_OK) != 0)
        return oriel_fail(ORIEL_ERR_OTHER,
                          "cannot read %s: %s; link to the oriel program instead of copying it",
                          installation->library, strerror(errno));
    if (strchr(prefix, ':') != NULL || (strchr(prefix, ' ') && strchr(prefix, ';')))
        return oriel_fail(ORIEL_ERR_OTHER,
                          "cannot preload from %s: the dynamic linker splits a path at a colon, "
                          "and at a space or a semicolon; move or rename the directory",
                          prefix);
    return ORIEL_OK;
}

oriel_status_t oriel_environment_set(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        return oriel_fail(ORIEL_ERR_NO_MEM, "cannot set %s: %s", name, strerror(errno));
    return ORIEL_OK;
}

/* Sets `name` to `first`, a colon and `rest`, unless `rest` begins that way already. */
static oriel_status_t set_list(const char *name, const char *first, const char *rest)
{
    char *list;
    if (rest == NULL || *rest == '\0')
        return oriel_environment_set(name, first);
    if (strcspn(rest, ":") == strlen(first) && strncmp(rest, first, strlen(first)) == 0)
        return ORIEL_OK;
    if (asprintf(&list, "%s:%s", first, rest) < 0)
        return oriel_fail(ORIEL_ERR_NO_MEM, "no memory to set %s", name);
    oriel_status_t status = oriel_environment_set(name, list);
    free(list);
    return status;
}

static oriel_status_t prepend(const char *name, const char *item)
{
    return set_list(name, item, getenv(name));
}

static oriel_status_t preload(const oriel_installation_t *installation, const char *name)
{
    char directory[sizeof installation->library], path[sizeof directory + sizeof check_name];
    snprintf(directory, sizeof directory, "%s/" LIB_DIR, installation->prefix);
    snprintf(path, sizeof path, "%s/%s", directory, name);
    if (strchr(path, ' ') == NULL)
        return prepend("LD_PRELOAD", path);
    oriel_status_t status = prepend("LD_LIBRARY_PATH", directory);
    return status != ORIEL_OK ? status : prepend("LD_PRELOAD", name);
}

/* Oriel goes first, or a preloaded MPI would hide it. It hands calls on to the tools behind it.
 * Only the checker goes before it. */
oriel_status_t oriel_environment_preload(const oriel_installation_t *installation)
{
    const char *preloaded = getenv("LD_PRELOAD");
    bool adds_heap = oriel_setting_value(ORIEL_SETTING_HEAP) > 0 && !oriel_settings_choose_host() &&
                     (preloaded == NULL || strstr(preloaded, heap_name) == NULL);
    oriel_status_t status = oriel_installation_check(installation);
    if (status == ORIEL_OK)
        status = prepend("ASAN_OPTIONS", ORIEL_ASAN_OPTION);
    if (status == ORIEL_OK && adds_heap)
        status = preload(installation, heap_name);
    if (status == ORIEL_OK)
        status = preload(installation, library_name);
    return status == ORIEL_OK && oriel_settings_ask_for_check() ? preload(installation, check_name)
                                                                : status;
}

/* The report is written when the job ends, which is too late to hear of a bad path. */
static oriel_status_t check_writable(const char *path)
{
    struct stat status;
    char copy[PATH_MAX];
    int error = stat(path, &status) == 0 ? 0 : errno;
    snprintf(copy, sizeof copy, "%s", path);
    if (error == 0 ? S_ISDIR(status.st_mode) : path[strlen(path) - 1] == '/')
        error = EISDIR;
    else if (error == 0 || error == ENOENT)
        error = access(error == 0 ? path : dirname(copy), W_OK) == 0 ? 0 : errno;
    if (error != 0)
        return oriel_fail(ORIEL_ERR_ARG, "cannot write the report to %.800s: %s", path,
                          strerror(error));
    return ORIEL_OK;
}

/* Made absolute, because the program may change directory before the layer is loaded. */
static oriel_status_t set_json_file(oriel_setting_id_t id, const char *given)
{
    char directory[PATH_MAX] = "", *path;
    size_t length;
    const char *text = oriel_text_trim(given != NULL ? given : oriel_setting_text(id), &length);
    if (length == 0)
        return ORIEL_OK;
    if ((*text != '/' && getcwd(directory, sizeof directory) == NULL) ||
        asprintf(&path, "%s%s%.*s", directory, *directory ? "/" : "", (int)length, text) < 0)
        return oriel_fail(ORIEL_ERR_OTHER, "cannot locate %.800s: %s", text, strerror(errno));
    oriel_status_t status = check_writable(path);
    if (status == ORIEL_OK)
        status = oriel_environment_set(oriel_setting(id)->name, path);
    free(path);
    return status;
}

oriel_status_t oriel_environment_report(const oriel_installation_t *installation,
                                        const char *json_file)
{
    oriel_chain_t chain;
    if (oriel_settings_choose_host())
        return oriel_fail(ORIEL_ERR_ARG, "there is no report for the device \"host\": Oriel then "
                                         "steps aside and sees no call");
    oriel_status_t status = oriel_chain_parse(&chain);
    if (status == ORIEL_OK)
        status = set_json_file(ORIEL_SETTING_REPORT_JSON, json_file);
    if (oriel_settings_ask_for_report())
        return status;
    /* "profile:ucx" names no device, so a user's choice of ucx is passed on as its path. */
    char path[PATH_MAX];
    const char *device = oriel_setting_text(ORIEL_SETTING_DEVICE);
    if (status == ORIEL_OK && oriel_settings_name_device() &&
        oriel_text_choice(device, "ucx") == 0) {
        status = oriel_chain_find(&chain, 0, installation->devices, path);
        device = path;
    }
    if (status != ORIEL_OK)
        return status;
    return set_list(oriel_setting(ORIEL_SETTING_DEVICE)->name, "profile", device);
}

oriel_status_t oriel_environment_check(const char *json_file)
{
    if (oriel_settings_choose_host())
        return oriel_fail(ORIEL_ERR_ARG, "there is no check for the device \"host\": Oriel then "
                                         "steps aside and sees no call");
    oriel_status_t status = set_json_file(ORIEL_SETTING_CHECK_JSON, json_file);
    if (status != ORIEL_OK || oriel_settings_ask_for_check())
        return status;
    return set_list(oriel_setting(ORIEL_SETTING_DEVICE)->name, "check",
                    oriel_setting_text(ORIEL_SETTING_DEVICE));
}
