#include "shmem/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void spell(uint64_t name, char text[ORIEL_FILE_NAME_MAX])
{
    snprintf(text, ORIEL_FILE_NAME_MAX, "oriel-%016" PRIx64, name);
}

int oriel_descriptor_lift(int fd)
{
    enum { LOWEST = 10 };
    int lifted = fd < 0 || fd >= LOWEST ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, LOWEST);
    if (lifted < 0)
        return fd;
    close(fd);
    return lifted;
}

bool oriel_file_create_in(int mount, oriel_file_t *file)
{
    char text[ORIEL_FILE_NAME_MAX];
    uint64_t name;
    struct stat status;
    if (getentropy(&name, sizeof name) != 0)
        return false;
    spell(name |= 1, text);
    int fd = oriel_descriptor_lift(
        mount < 0 ? memfd_create(text, MFD_CLOEXEC)
                  : openat(mount, text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (fd < 0)
        return false;
    /* The mode is set again because of the umask. */
    if (fchmod(fd, 0600) != 0 || fstat(fd, &status) != 0) {
        close(fd);
        return false;
    }
    *file = (oriel_file_t){name, status.st_dev, status.st_ino, fd};
    return true;
}

bool oriel_file_create(oriel_file_t *file)
{
    return oriel_file_create_in(-1, file);
}

static bool inspect(const oriel_file_t *file, int fd, struct stat *status)
{
    return oriel_file_exists(file) && fstat(fd, status) == 0 && status->st_dev == file->device &&
           status->st_ino == file->inode;
}

bool oriel_file_is(const oriel_file_t *file, int fd)
{
    struct stat status;
    return inspect(file, fd, &status);
}

bool oriel_file_extend(const oriel_file_t *file, int64_t size)
{
    struct stat status;
    struct rlimit limit;
    if (!inspect(file, (int)file->fd, &status)) {
        errno = EBADF;
        return false;
    }
    if (size <= status.st_size)
        return true;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return ftruncate((int)file->fd, size) == 0;
}

bool oriel_file_allocate(const oriel_file_t *file, int mode, int64_t offset, int64_t size)
{
    /* An interrupted call undoes its work, so under a profiler's timer a long one would never end.
     */
    enum { STEP = 2 << 20 };
    int state, result = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    for (int64_t end = offset + size; offset < end && result == 0;) {
        int64_t stop = mode == 0 ? oriel_min(oriel_round_up(offset + 1, STEP), end) : end;
        result = (int)TEMP_FAILURE_RETRY(fallocate((int)file->fd, mode, offset, stop - offset));
        offset = stop;
    }
    pthread_setcancelstate(state, NULL);
    return result == 0;
}

static bool read_data(int fd, int64_t start, int64_t end, char *copy)
{
    int64_t at = start;
    while ((at = lseek(fd, at, SEEK_DATA)) >= 0 && at < end) {
        int64_t stop = oriel_min(lseek(fd, at, SEEK_HOLE), end);
        do {
            ssize_t count = pread(fd, copy + (at - start), (size_t)(stop - at), at);
            if (count <= 0 && (count == 0 || errno != EINTR))
                return false;
            at += oriel_max(count, 0);
        } while (at < stop);
    }
    return at >= 0 || errno == ENXIO;
}

bool oriel_file_read(const oriel_file_t *file, int64_t offset, int64_t size, char *copy)
{
    int fd = (int)file->fd, state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state); /* neither fork nor realloc allows it */
    bool is_read = oriel_file_is(file, fd) && read_data(fd, offset, offset + size, copy);
    pthread_setcancelstate(state, NULL);
    return is_read;
}

int oriel_file_open(const oriel_file_t *file, int64_t pid)
{
    char path[64], target[128], name[ORIEL_FILE_NAME_MAX];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, pid, file->fd);
    spell(file->name, name);
    /* The pid may be another process's. Reading the link is safe, while stat or open could block on
     * its files. */
    ssize_t length = readlink(path, target, sizeof target);
    if (length < 0)
        return -1;
    if (memmem(target, (size_t)length, name, strlen(name)) != NULL) {
        int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0 || oriel_file_is(file, fd))
            return fd;
        close(fd);
    }
    errno = ESRCH;
    return -1;
}

void *oriel_file_map(int fd, int64_t offset, int64_t size, int64_t alignment)
{
    enum { ACCESS = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };
    int64_t slack = oriel_max(alignment - getpagesize(), 0);
    char *room = mmap(NULL, (size_t)(size + slack), fd < 0 ? ACCESS : PROT_NONE, PRIVATE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    int64_t before = -oriel_address(room) & (alignment - 1);
    char *base = room + before;
    if (before > 0)
        munmap(room, (size_t)before);
    if (before < slack)
        munmap(base + size, (size_t)(slack - before));
    if (fd < 0 || mmap(base, (size_t)size, ACCESS, MAP_SHARED | MAP_FIXED, fd, offset) == base)
        return base;
    munmap(base, (size_t)size);
    return NULL;
}
