/* Nameless files in memory, which vanish with the last process that maps or holds them. */
#ifndef ORIEL_SHMEM_FILE_H
#define ORIEL_SHMEM_FILE_H

#include <internal/util.h>

/* All zeros is no file. `fd` is its owner's descriptor, and `name` is random. */
typedef struct oriel_file {
    uint64_t name, device, inode;
    int64_t fd;
} oriel_file_t;

enum { ORIEL_FILE_NAME_MAX = 32 };

static inline bool oriel_file_exists(const oriel_file_t *file)
{
    return file->name != 0;
}

/* These give false or -1, and set errno, on failure. None calls malloc. */
bool oriel_file_create(oriel_file_t *file);
/* The same, in the directory `mount` of a tmpfs. */
bool oriel_file_create_in(int mount, oriel_file_t *file);
/* Never shrinks it, and never raises SIGXFSZ. */
bool oriel_file_extend(const oriel_file_t *file, int64_t size);
/* fallocate, with its `mode`, on a file of this process. A signal does not interrupt it. */
bool oriel_file_allocate(const oriel_file_t *file, int mode, int64_t offset, int64_t size);
/* Opens another process's file through /proc. Fails if the descriptor there is another file. */
int oriel_file_open(const oriel_file_t *file, int64_t pid);

/* Copies part of a file of this process onto zeros, and skips its holes. */
bool oriel_file_read(const oriel_file_t *file, int64_t offset, int64_t size, char *copy);

/* Whether `fd` is that file. A program may close a descriptor that it does not own, and reuse it.
 */
bool oriel_file_is(const oriel_file_t *file, int fd);

/* Maps part of a file at a multiple of `alignment`, or private memory if `fd` is -1. Gives NULL and
 * sets errno on failure. */
void *oriel_file_map(int fd, int64_t offset, int64_t size, int64_t alignment);

/* Moves a descriptor to 10 or above, because programs and shells use lower ones by number. */
int oriel_descriptor_lift(int fd);

#endif
