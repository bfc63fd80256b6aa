/* The parts of the oriel program. One that fails leaves its reason in oriel_failure(). */
#ifndef ORIEL_LAUNCHER_H
#define ORIEL_LAUNCHER_H

#include "loader.h"

/* The statuses of env(1), so that a caller can tell the launcher's failures from the command's. */
enum { ORIEL_EXIT_USAGE = 2, ORIEL_EXIT_FAILED = 125, ORIEL_EXIT_UNRUNNABLE, ORIEL_EXIT_NOT_FOUND };

typedef struct oriel_installation {
    char prefix[PATH_MAX];
    char library[PATH_MAX + NAME_MAX], devices[PATH_MAX + NAME_MAX];
} oriel_installation_t;

/* The version, and in brackets the commit that was built. */
extern const char oriel_version[];

/* Finds the installation that this program belongs to. */
oriel_status_t oriel_installation_find(oriel_installation_t *installation);

/* Whether the dynamic linker can be made to preload its library. */
oriel_status_t oriel_installation_check(const oriel_installation_t *installation);

/* Each of these changes this process's environment, for the command to inherit. */
oriel_status_t oriel_environment_set(const char *name, const char *value);
oriel_status_t oriel_environment_preload(const oriel_installation_t *installation);
oriel_status_t oriel_environment_report(const oriel_installation_t *installation,
                                        const char *json_file); /* which may be NULL */
oriel_status_t oriel_environment_check(const char *json_file);  /* likewise */

/* Prints what `oriel --info` shows. Returns false if a job would not start. */
bool oriel_info_print(const oriel_installation_t *installation);

#endif
