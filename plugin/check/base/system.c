#include "base/system.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if !defined(__x86_64__) /* where gate.c has it */
long oriel_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    int saved = errno;
    long result = syscall(number, a, b, c, d, e, f);
    result = result == -1 ? -errno : result;
    errno = saved;
    return result;
}
#endif

void *oriel_reserve(size_t bytes)
{
    static const char message[] = "oriel: error: --check has run out of address space\n";
    long address = ORIEL_SYSCALL(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0) {
        ORIEL_SYSCALL(SYS_write, STDERR_FILENO, message, sizeof message - 1);
        ORIEL_SYSCALL(SYS_exit_group, 1);
    }
    return (void *)address;
}

void oriel_sleep(int64_t nanoseconds)
{
    struct timespec time = {nanoseconds / ORIEL_SECOND, nanoseconds % ORIEL_SECOND};
    ORIEL_SYSCALL(SYS_nanosleep, &time);
}

void *oriel_supply_take(oriel_supply_t *supply)
{
    void *object = supply->spare;
    if (object != NULL) {
        supply->spare = *(void **)object;
        return memset(object, 0, supply->size);
    }
    if (supply->objects == NULL)
        supply->objects = oriel_reserve(supply->size * supply->capacity);
    return supply->used < supply->capacity ? supply->objects + supply->size * supply->used++ : NULL;
}

void oriel_supply_give(oriel_supply_t *supply, void *object)
{
    *(void **)object = supply->spare;
    supply->spare = object;
}
