/* Settings, messages and the search for devices: what the launcher and the bindings share. Nothing
 * here knows MPI. A function that fails leaves its reason in oriel_failure(). */
#ifndef ORIEL_LOADER_H
#define ORIEL_LOADER_H

#include <limits.h>
#include <oriel/device.h>
#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ORIEL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

enum { ORIEL_MESSAGE_MAX = 1024, ORIEL_CHAIN_MAX = 8 };

/* Copies `text` with control characters written as \xNN, cut short if `capacity` is too small. */
void oriel_escape(const char *text, size_t capacity, char *escaped);

/* Writes one escaped line to stderr if ORIEL_LOG allows. Any thread may call it. */
void oriel_log(oriel_log_level_t level, const char *format, ...) ORIEL_PRINTF(2, 3);

/* Logs the error that the process is about to end with, and has it killed in a few seconds in case
 * ending hangs. Returns only to the first thread that calls it. */
void oriel_last_words(const char *text);

/* Records why this thread is about to fail, and returns `status`. */
oriel_status_t oriel_fail(oriel_status_t status, const char *format, ...) ORIEL_PRINTF(2, 3);
void oriel_fail_va(const char *format, va_list arguments) ORIEL_PRINTF(1, 0);

/* What this thread last recorded, not yet escaped. */
const char *oriel_failure(void);

/* The environment variable in which a launcher gave this process its rank, or NULL. */
const char *oriel_rank_variable(void);

/* Fails at the first setting whose value is misspelt, with the valid choices. */
oriel_status_t oriel_settings_check_values(void);

/* Logs a warning, with the valid names, for each unknown ORIEL_* variable. The shim does this in
 * every job, so the launcher needs it only for --info. */
void oriel_settings_check_names(void);

/* Whether ORIEL_DEVICE tells Oriel to step aside. */
bool oriel_settings_choose_host(void);

/* Whether the user has named a device, which forbids Oriel to step aside. "profile:ucx" names none,
 * since it is how a report is asked for. */
bool oriel_settings_name_device(void);

/* Whether the profile layer, or the check layer, is among those selected. */
bool oriel_settings_ask_for_report(void);
bool oriel_settings_ask_for_check(void);

/* ORIEL_DEVICE split at its colons, outermost layer first. */
typedef struct oriel_chain {
    int count;
    struct {
        char name[NAME_MAX + 1]; /* in lower case; of a path, the file without "lib" and ".so" */
        const char *text;        /* as typed, trimmed and not terminated */
        size_t length;
    } links[ORIEL_CHAIN_MAX];
} oriel_chain_t;

oriel_status_t oriel_chain_parse(oriel_chain_t *chain);

/* In what follows, `bundled` is the installation's directory of devices. */

/* Finds the file of link `index`. An unknown name fails with the names that exist. */
oriel_status_t oriel_chain_find(const oriel_chain_t *chain, int index, const char *bundled,
                                char path[PATH_MAX]);

/* Emits the name and path of each file on ORIEL_DEVICE_PATH and in `bundled` that a name would
 * select, in the order of the search. Opens none. */
void oriel_device_list(const char *bundled, oriel_emit_fn *emit, void *context);

/* Opens one device without initialising it, checks its table, and copies that into `table`, where
 * optional entries that it lacks are NULL. */
oriel_status_t oriel_device_open(const char *path, oriel_device_v1_t *table);

/* Fills the absent entries of notified access with ones that say so. */
void oriel_device_pad_notify(oriel_device_v1_t *table);

/* Opens and initialises all that ORIEL_DEVICE names, and gives the outermost table with every
 * entry present. Call it once. */
oriel_status_t oriel_device_load(const char *bundled, const oriel_host_t *host,
                                 oriel_device_v1_t *table);

#ifdef __cplusplus
}
#endif

#endif
