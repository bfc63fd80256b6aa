#include "process.h"

#include <dirent.h>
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
    if (entries == NULL)
        return -1;
    while (readdir(entries) != NULL)
        count++;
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
