#include "process.h"

#include "check.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t process_figure(const char *field)
{
    char line[256];
    size_t length = strlen(field);
    int64_t kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    if (status == NULL)
        return -1;
    while (fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, field, length) == 0 && line[length] == ':')
            kib = strtoll(line + length + 1, NULL, 10);
    }
    fclose(status);
    return kib;
}

int64_t count_entries(const char *directory)
{
    int64_t count = 0;
    DIR *entries = opendir(directory);
    REQUIRE(entries != NULL);
    for (const struct dirent *entry; (entry = readdir(entries)) != NULL;)
        count += entry->d_name[0] != '.';
    closedir(entries);
    return count;
}

int64_t count_lines(const char *path)
{
    int64_t count = 0;
    FILE *file = fopen(path, "r");
    if (file == NULL)
        return -1;
    for (int letter; (letter = getc(file)) != EOF;)
        count += letter == '\n';
    fclose(file);
    return count;
}

/* A library's first mapping is the one at offset 0. */
int mapped_files_named(const char *text)
{
    char line[PATH_MAX + 128], previous[sizeof line] = "";
    int files = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps != NULL);
    while (fgets(line, sizeof line, maps) != NULL) {
        const char *path = strchr(line, '/');
        if (path == NULL || strstr(path, text) == NULL || strstr(line, " 00000000 ") == NULL)
            continue;
        files += strcmp(path, previous) != 0;
        snprintf(previous, sizeof previous, "%s", path);
    }
    fclose(maps);
    return files;
}
