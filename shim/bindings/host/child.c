#include "child.h"

#include "loader.h"

#include <argz.h>
#include <internal/settings.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char launcher[PATH_MAX + sizeof "/" LAUNCHER_FROM_DEVICES];

void oriel_child_set_directory(const char *devices)
{
    (void)snprintf(launcher, sizeof launcher, "%s/" LAUNCHER_FROM_DEVICES, devices);
}

static bool is_program(const char *directory, size_t length, const char *name, char found[PATH_MAX])
{
    char path[PATH_MAX];
    struct stat status;
    char *cwd = *directory != '/' && *name != '/' ? getcwd(path, sizeof path) : NULL;
    if (*name == '/')
        length = 0;
    int written =
        snprintf(found, PATH_MAX, "%s%s%.*s%s%s", cwd != NULL ? cwd : "", cwd != NULL ? "/" : "",
                 (int)length, directory, length > 0 ? "/" : "", name);
    return written < PATH_MAX && stat(found, &status) == 0 && S_ISREG(status.st_mode) &&
           access(found, X_OK) == 0;
}

static bool is_on_path(const char *directories, const char *name, char found[PATH_MAX])
{
    while (directories != NULL) {
        size_t length = strcspn(directories, ":");
        if (is_program(length > 0 ? directories : "", length, name, found))
            return true;
        directories = directories[length] == ':' ? directories + length + 1 : NULL;
    }
    return false;
}

/* Looks wherever any host would. */
static bool find_program(const oriel_child_t *child, char found[PATH_MAX])
{
    const char *name = child->command;
    if (is_on_path(child->path, name, found) ||
        (strchr(name, '/') == NULL && is_on_path(getenv("PATH"), name, found)))
        return true;
    return (child->wdir != NULL && is_program(child->wdir, strlen(child->wdir), name, found)) ||
           is_program("", 0, name, found);
}

/* A child's files go beside its parent's, and not over them. */
static bool add_setting(const char *entry, unsigned job, char **words, size_t *length)
{
    const char *check = oriel_setting(ORIEL_SETTING_CHECK_JSON)->name;
    oriel_setting_id_t id = strncmp(entry, check, strlen(check)) == 0 ? ORIEL_SETTING_CHECK_JSON
                                                                      : ORIEL_SETTING_REPORT_JSON;
    const char *report = oriel_setting(id)->name;
    size_t name_length = strlen(report), text_length;
    const char *file = oriel_text_trim(oriel_setting_text(id), &text_length);
    if (strncmp(entry, report, name_length) != 0 || entry[name_length] != '=' || text_length == 0)
        return argz_add(words, length, entry) == 0;
    char *changed;
    if (asprintf(&changed, "%s=%.*s.spawn-%ld-%u", report, (int)text_length, file, (long)getpid(),
                 job) < 0)
        return false;
    bool is_added = argz_add(words, length, changed) == 0;
    free(changed);
    return is_added;
}

char *oriel_child_command(const oriel_child_t *child, size_t *length)
{
    char program[PATH_MAX], oriel[PATH_MAX], *words = NULL;
    *length = 0;
    if (child->command == NULL || !find_program(child, program))
        return NULL;
    /* env would take a path with an equals sign for one more setting. */
    bool is_whole = realpath(launcher, oriel) != NULL && strchr(oriel, '=') == NULL &&
                    argz_add(&words, length, "/usr/bin/env") == 0;
    for (char **entry = environ; is_whole && *entry != NULL; entry++) {
        if (strncmp(*entry, "ORIEL_", strlen("ORIEL_")) == 0)
            is_whole = add_setting(*entry, child->job, &words, length);
    }
    is_whole =
        is_whole && argz_add(&words, length, oriel) == 0 && argz_add(&words, length, program) == 0;
    for (char *const *word = child->arguments; is_whole && word != NULL && *word != NULL; word++)
        is_whole = argz_add(&words, length, *word) == 0;
    if (is_whole)
        return words;
    oriel_log(ORIEL_LOG_WARN,
              "%s is spawned without Oriel, so it can share no window with this job: cannot start "
              "it through %s",
              program, launcher);
    free(words);
    return NULL;
}
