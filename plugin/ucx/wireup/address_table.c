#include "wireup/address_table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct name {
    char text[48];
} name_t;

/* Containers with different host names may share a /dev/shm. */
static name_t name_of(uint64_t id)
{
    name_t name;
    snprintf(name.text, sizeof name.text, "/oriel-addresses-%016" PRIx64,
             oriel_mix(id + oriel_self.info.node));
    return name;
}

/* The file holds the entries, and then the count of the ranks that have opened it. */
static size_t file_size(const oriel_address_table_t *table)
{
    return (size_t)table->size * table->stride + sizeof(atomic_int);
}

static atomic_int *sharers(const oriel_address_table_t *table)
{
    return (atomic_int *)oriel_address_table_at(table, table->size);
}

int oriel_address_table_open(oriel_address_table_t *table, uint64_t id, int rank,
                             const oriel_address_entry_t *mine)
{
    size_t size = file_size(table);
    struct rlimit limit;
    /* Growing a file past the limit would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
        return -1;
    int fd = shm_open(name_of(id).text, O_RDWR | O_CREAT, 0600);
    if (fd < 0)
        return -1;
    struct stat status;
    void *entries = MAP_FAILED;
    /* The pages are allocated now, because a full /dev/shm would later show as SIGBUS. */
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
        posix_fallocate(fd, 0, (off_t)size) == 0)
        entries = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (entries == MAP_FAILED)
        return -1;
    table->entries = entries;
    table->is_shared = true;
    memcpy(oriel_address_table_at(table, rank), mine, table->stride);
    return atomic_fetch_add(sharers(table), 1);
}

void oriel_address_table_unlink(uint64_t id)
{
    shm_unlink(name_of(id).text);
}

int oriel_address_table_sharers(const oriel_address_table_t *table)
{
    return atomic_load(sharers(table));
}

void oriel_address_table_close(oriel_address_table_t *table)
{
    if (table->is_shared)
        munmap(table->entries, file_size(table));
    else
        free(table->entries);
    table->entries = NULL;
    table->is_shared = false;
}
