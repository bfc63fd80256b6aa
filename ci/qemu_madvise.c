/* Preloaded by ci/aarch64. QEMU 7.2's user emulation reports success for advice that it ignores.
 * The device would take the pages of MADV_REMOVE for zeros, so that call must fail instead. */
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int madvise(void *address, size_t length, int advice)
{
    if (advice == MADV_REMOVE) {
        errno = EINVAL;
        return -1;
    }
    return (int)syscall(SYS_madvise, address, length, advice);
}
