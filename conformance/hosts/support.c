#include "support.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* MPI_Abort needs a communicator, which a program that uses sessions may not have. */
void fail_at(const char *rule, const char *file, int line)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, rule);
    _exit(EXIT_FAILURE);
}

int error_class_of(int code)
{
    int class = code;
    MPI_Error_class(code, &class);
    return class;
}

void require_oriel(MPI_Win win)
{
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "oriel_counters", "true");
    REQUIRE(MPI_Win_set_info(win, hints) == MPI_SUCCESS);
    MPI_Info_free(&hints);
    REQUIRE(oriel_count(win, "oriel_peers") >= 0);
}

long long oriel_count(MPI_Win win, const char *name)
{
    MPI_Info hints;
    char value[32];
    int window_is_oriels;
    REQUIRE(MPI_Win_get_info(win, &hints) == MPI_SUCCESS);
    MPI_Info_get(hints, name, sizeof value - 1, value, &window_is_oriels);
    MPI_Info_free(&hints);
    REQUIRE(window_is_oriels);
    return strtoll(value, NULL, 10);
}

MPI_Win window_of_longs(MPI_Comm comm, int count, long **cells)
{
    MPI_Win win;
    MPI_Aint bytes = count * (MPI_Aint)sizeof(long);
    REQUIRE(MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, comm, cells, &win) == MPI_SUCCESS);
    memset(*cells, 0, bytes);
    require_oriel(win);
    MPI_Barrier(comm);
    return win;
}

void require_working(MPI_Win win, MPI_Comm comm)
{
    int rank, size;
    long step = 7, before = -1, after = -2;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int next = (rank + 1) % size;
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Fetch_and_op(&step, &before, MPI_LONG, next, 0, MPI_SUM, win);
    MPI_Fetch_and_op(NULL, &after, MPI_LONG, next, 0, MPI_NO_OP, win);
    MPI_Win_unlock(next, win);
    REQUIRE(after == before + step);
    MPI_Barrier(comm);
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

int entries_in(const char *directory)
{
    int entries = 0;
    DIR *listing = opendir(directory);
    REQUIRE(listing != NULL);
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
        entries += entry->d_name[0] != '.';
    closedir(listing);
    return entries;
}
