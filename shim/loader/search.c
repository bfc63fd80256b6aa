/* From a device's name to its file. */
#include "loader.h"

#include <dirent.h>
#include <internal/settings.h>
#include <stdio.h>
#include <sys/stat.h>

/* Walks the directories of ORIEL_DEVICE_PATH, and then the bundled one. */
typedef struct walk {
    const char *rest, *bundled;
    char directory[PATH_MAX];
} walk_t;

static walk_t start_walk(const char *bundled)
{
    return (walk_t){.rest = oriel_setting_text(ORIEL_SETTING_DEVICE_PATH), .bundled = bundled};
}

static bool next_directory(walk_t *walk)
{
    walk->rest += strspn(walk->rest, ": \t");
    size_t length = strcspn(walk->rest, ":");
    const char *text = walk->rest;
    walk->rest += length;
    if (length == 0) {
        if (walk->bundled == NULL)
            return false;
        text = walk->bundled;
        length = strlen(text);
        walk->bundled = NULL;
    }
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    (void)snprintf(walk->directory, PATH_MAX, "%.*s", (int)length, text);
    return true;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool find_name(const char *name, int length, const char *bundled, char path[PATH_MAX])
{
    static const char *const prefixes[] = {"", "lib"};
    for (walk_t walk = start_walk(bundled); next_directory(&walk);) {
        for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
            int written =
                snprintf(path, PATH_MAX, "%s/%s%.*s.so", walk.directory, prefixes[i], length, name);
            if (written < PATH_MAX && is_file(path))
                return true;
        }
    }
    return false;
}

static int is_shared_object(const struct dirent *entry)
{
    size_t length = strlen(entry->d_name);
    return length > 3 && strcmp(entry->d_name + length - 3, ".so") == 0;
}

void oriel_device_list(const char *bundled, oriel_emit_fn *emit, void *context)
{
    for (walk_t walk = start_walk(bundled); next_directory(&walk);) {
        struct dirent **entries;
        int count = scandir(walk.directory, &entries, is_shared_object, alphasort);
        for (int i = 0; i < count; i++) {
            char path[PATH_MAX + NAME_MAX + 1], selected[PATH_MAX];
            char *name = entries[i]->d_name;
            (void)snprintf(path, sizeof path, "%s/%s", walk.directory, name);
            name[strlen(name) - 3] = '\0';
            if (strncmp(name, "lib", 3) == 0 && name[3] != '\0')
                name += 3;
            if (find_name(name, NAME_MAX, bundled, selected) && strcmp(selected, path) == 0)
                emit(context, name, path);
            free(entries[i]);
        }
        if (count >= 0)
            free((void *)entries);
    }
}

static void append_name(void *names, const char *name, const char *path)
{
    (void)path;
    size_t used = strlen(names);
    (void)snprintf((char *)names + used, ORIEL_MESSAGE_MAX - used, ", %s", name);
}

oriel_status_t oriel_chain_find(const oriel_chain_t *chain, int index, const char *bundled,
                                char path[PATH_MAX])
{
    const char *text = chain->links[index].text, *name = chain->links[index].name;
    int length = (int)chain->links[index].length;
    bool has_slash = memchr(text, '/', (size_t)length) != NULL;
    if (has_slash || (length > 3 && strncmp(text + length - 3, ".so", 3) == 0)) {
        (void)snprintf(path, PATH_MAX, "%s%.*s", has_slash ? "" : "./", length, text);
        if (has_slash || is_file(path))
            return ORIEL_OK;
    } else if (strcmp(name, "host") == 0) {
        return oriel_fail(ORIEL_ERR_ARG, "\"host\" turns Oriel off, so it cannot be part of "
                                         "LAYER:DEVICE");
    }
    if (find_name(text, length, bundled, path) || find_name(name, NAME_MAX, bundled, path))
        return ORIEL_OK;

    char names[ORIEL_MESSAGE_MAX] = "host";
    oriel_device_list(bundled, append_name, names);
    return oriel_fail(ORIEL_ERR_ARG,
                      "unknown device \"%.*s\" in ORIEL_DEVICE; the choices are %s (searched "
                      "ORIEL_DEVICE_PATH and %s)",
                      length > NAME_MAX ? NAME_MAX : length, text, names, bundled);
}
