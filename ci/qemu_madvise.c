/* Preloaded by ci/aarch64. QEMU 7.2's user emulation reports success for advice that it ignores.
 * The kernel refuses MADV_WIPEONFORK on shared memory, which is how the device knows that memory
 * to be shared, so without this refusal the mapped route would go untested. */
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int madvise(void *address, size_t length, int advice)
{
    if (advice == MADV_WIPEONFORK) {
        errno = EINVAL;
        return -1;
    }
    return (int)syscall(SYS_madvise, address, length, advice);
}
