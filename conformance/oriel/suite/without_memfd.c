/* Preloaded, this makes a process look as if its kernel or container refused memfd_create. */
#include <errno.h>
#include <sys/mman.h>

int memfd_create(const char *name, unsigned flags)
{
    (void)name, (void)flags;
    errno = ENOSYS;
    return -1;
}
