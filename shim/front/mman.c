/* Intercepts mmap, madvise and their kin, and tells the subscribers of each call.
 *
 * UCX and the hosts patch the C library's code for these calls, which they find with dlsym. If they
 * found this library's instead, they would miss the munmap inside free. So each is exported under
 * glibc's symbol version, but not as the default version: a program's calls bind to it, and dlsym
 * passes it by. */
#include "subscribers.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#define EXPORT_AS(function, name) __asm__(".symver " #function ", " #name "@" GLIBC_VERSION)

/* Each is NULL until this library starts. An allocator calls them before that, from inside malloc,
 * where dlsym is not safe; those calls go straight to the kernel. */
static void *(*_Atomic next_mmap)(void *, size_t, int, int, int, off_t);
static int (*_Atomic next_munmap)(void *, size_t);
static void *(*_Atomic next_mremap)(void *, size_t, size_t, int, ...);
static int (*_Atomic next_mprotect)(void *, size_t, int);
static int (*_Atomic next_madvise)(void *, size_t, int);
static void *(*_Atomic next_shmat)(int, const void *, int);

__attribute__((constructor)) static void find_next(void)
{
    next_mmap = oriel_next_definition("mmap");
    next_munmap = oriel_next_definition("munmap");
    next_mremap = oriel_next_definition("mremap");
    next_mprotect = oriel_next_definition("mprotect");
    next_madvise = oriel_next_definition("madvise");
    next_shmat = oriel_next_definition("shmat");
}

static bool starts_page(const void *address)
{
    return (uintptr_t)address % (uintptr_t)getpagesize() == 0;
}

static void replace(const void *base, size_t size)
{
    for (const oriel_memory_hooks_t *hooks = oriel_subscribers; hooks; hooks = hooks->next)
        hooks->replace(hooks->context, oriel_pages_of(base, size));
}

ORIEL_INTERCEPTS void *intercept_mmap(void *address, size_t size, int protection, int flags, int fd,
                                      off_t offset)
{
    void *base = next_mmap != NULL ? next_mmap(address, size, protection, flags, fd, offset)
                                   : (void *)syscall(SYS_mmap, address, size, (long)protection,
                                                     (long)flags, (long)fd, offset);
    oriel_subscribers_note_loading();
    if (base == MAP_FAILED || (flags & MAP_FIXED) == 0)
        return base;
    if ((flags & ~(MAP_NORESERVE | MAP_POPULATE)) != (MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS)) {
        replace(base, size);
        return base;
    }
    for (const oriel_memory_hooks_t *hooks = oriel_subscribers; hooks; hooks = hooks->next)
        hooks->renew(hooks->context, oriel_pages_of(base, size), protection);
    return base;
}
ORIEL_INTERCEPTS __typeof__(intercept_mmap) intercept_mmap64
    __attribute__((alias("intercept_mmap")));
EXPORT_AS(intercept_mmap, mmap);
EXPORT_AS(intercept_mmap64, mmap64);

/* Subscribers hear first, because another thread may get the addresses as soon as they are free. */
ORIEL_INTERCEPTS int intercept_munmap(void *base, size_t size)
{
    if (starts_page(base))
        replace(base, size);
    return next_munmap != NULL ? next_munmap(base, size) : (int)syscall(SYS_munmap, base, size);
}
EXPORT_AS(intercept_munmap, munmap);

/* A shared mapping that moved or grew would show pages that belong to other blocks. */
ORIEL_INTERCEPTS void *intercept_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(rest, void *) : NULL;
    va_end(rest);
    if (starts_page(old))
        oriel_subscribers_unshare(oriel_pages_of(old, old_size));
    void *base = next_mremap != NULL
                     ? next_mremap(old, old_size, size, flags, wanted)
                     : (void *)syscall(SYS_mremap, old, old_size, size, (long)flags, wanted);
    oriel_subscribers_note_loading();
    if (base != MAP_FAILED && (flags & MREMAP_FIXED) != 0)
        replace(base, size);
    return base;
}
EXPORT_AS(intercept_mremap, mremap);

ORIEL_INTERCEPTS void *intercept_shmat(int id, const void *address, int flags)
{
    struct shmid_ds status;
    void *base = next_shmat != NULL ? next_shmat(id, address, flags)
                                    : (void *)syscall(SYS_shmat, (long)id, address, (long)flags);
    oriel_subscribers_note_loading();
    if (base != MAP_FAILED && (flags & SHM_REMAP) != 0 && shmctl(id, IPC_STAT, &status) == 0)
        replace(base, status.shm_segsz);
    return base;
}
EXPORT_AS(intercept_shmat, shmat);

ORIEL_INTERCEPTS int intercept_mprotect(void *base, size_t size, int protection)
{
    int result = next_mprotect != NULL ? next_mprotect(base, size, protection)
                                       : (int)syscall(SYS_mprotect, base, size, (long)protection);
    if (result != 0)
        return result;
    for (const oriel_memory_hooks_t *hooks = oriel_subscribers; hooks; hooks = hooks->next)
        hooks->protect(hooks->context, oriel_pages_of(base, size), protection);
    return 0;
}
EXPORT_AS(intercept_mprotect, mprotect);

ORIEL_INTERCEPTS int intercept_madvise(void *base, size_t size, int advice)
{
    int result = next_madvise != NULL ? next_madvise(base, size, advice)
                                      : (int)syscall(SYS_madvise, base, size, (long)advice);
    bool needs_private_memory = advice == MADV_FREE || advice == MADV_WIPEONFORK;
    if (result != 0 && !(errno == EINVAL && needs_private_memory && starts_page(base)))
        return result;
    for (const oriel_memory_hooks_t *hooks = oriel_subscribers; hooks; hooks = hooks->next)
        if (hooks->advise(hooks->context, oriel_pages_of(base, size), advice))
            result = 0;
    return result;
}
EXPORT_AS(intercept_madvise, madvise);
