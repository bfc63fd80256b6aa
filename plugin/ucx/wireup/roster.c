#include "wireup/roster.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_LIMIT_MIN = 1 << 20 }; /* more than any node's roster */

typedef struct name {
    char text[48];
} name_t;

/* Containers with different host names may share a /dev/shm. */
static name_t name_of(uint64_t group)
{
    name_t name;
    snprintf(name.text, sizeof name.text, "/oriel-roster-%016" PRIx64,
             oriel_mix(group + oriel_self.contact.node));
    return name;
}

int oriel_roster_sign(uint64_t group, int rank)
{
    struct rlimit limit;
    /* A write past the limit would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < FILE_LIMIT_MIN)
        return -1;
    int fd = shm_open(name_of(group).text, O_RDWR | O_CREAT, 0600);
    if (fd < 0)
        return -1;
    struct stat status;
    oriel_roster_entry_t mine = {rank, oriel_self.contact};
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
        fcntl(fd, F_SETFL, O_APPEND) == 0 && write(fd, &mine, sizeof mine) == sizeof mine)
        return fd;
    close(fd);
    return -1;
}

bool oriel_roster_read(uint64_t group, int fd, oriel_roster_t *roster)
{
    shm_unlink(name_of(group).text);
    if (fd < 0)
        return false;
    struct stat status;
    void *entries = MAP_FAILED;
    if (fstat(fd, &status) == 0 && status.st_size % sizeof *roster->entries == 0)
        entries = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    if (entries != MAP_FAILED)
        *roster = (oriel_roster_t){entries, (int)(status.st_size / sizeof *roster->entries)};
    return entries != MAP_FAILED;
}

void oriel_roster_close(oriel_roster_t *roster)
{
    if (roster->count > 0)
        munmap((void *)roster->entries, (size_t)roster->count * sizeof *roster->entries);
    *roster = (oriel_roster_t){0};
}

const oriel_roster_entry_t *oriel_roster_find(const oriel_roster_t *roster, int rank)
{
    for (int i = 0; i < roster->count; i++)
        if (roster->entries[i].rank == rank)
            return &roster->entries[i];
    return NULL;
}
