#include "next.h"

#include <dlfcn.h>

static bool is_looking;

static void look_up(void)
{
    is_looking = true;
    oriel_allocator_t found = {
        dlsym(RTLD_NEXT, "malloc"),
        dlsym(RTLD_NEXT, "free"),
        dlsym(RTLD_NEXT, "calloc"),
        dlsym(RTLD_NEXT, "realloc"),
        dlsym(RTLD_NEXT, "memalign"),
        dlsym(RTLD_NEXT, "aligned_alloc"),
        dlsym(RTLD_NEXT, "posix_memalign"),
        dlsym(RTLD_NEXT, "valloc"),
        dlsym(RTLD_NEXT, "malloc_usable_size"),
    };
    oriel_next = found;
    is_looking = false;
}

static void *first_malloc(size_t size)
{
    look_up();
    return oriel_next.malloc(size);
}

/* dlsym frees the text of an earlier error. */
static void first_free(void *base)
{
    if (is_looking)
        return;
    look_up();
    oriel_next.free(base);
}

/* Before glibc 2.34 dlsym asks for a buffer, and does without if it gets none. */
static void *first_calloc(size_t count, size_t size)
{
    if (is_looking)
        return NULL;
    look_up();
    return oriel_next.calloc(count, size);
}

static void *first_realloc(void *base, size_t size)
{
    look_up();
    return oriel_next.realloc(base, size);
}

static void *first_memalign(size_t alignment, size_t size)
{
    look_up();
    return oriel_next.memalign(alignment, size);
}

static void *first_aligned_alloc(size_t alignment, size_t size)
{
    look_up();
    return oriel_next.aligned_alloc(alignment, size);
}

static int first_posix_memalign(void **base, size_t alignment, size_t size)
{
    look_up();
    return oriel_next.posix_memalign(base, alignment, size);
}

static void *first_valloc(size_t size)
{
    look_up();
    return oriel_next.valloc(size);
}

static size_t first_usable_size(void *base)
{
    look_up();
    return oriel_next.malloc_usable_size(base);
}

oriel_allocator_t oriel_next = {first_malloc,         first_free,     first_calloc,
                                first_realloc,        first_memalign, first_aligned_alloc,
                                first_posix_memalign, first_valloc,   first_usable_size};

bool oriel_next_is_glibc(void)
{
    if (oriel_next.malloc == first_malloc)
        look_up();

    Dl_info next, glibc;
    return dladdr(oriel_next.malloc, &next) != 0 &&
           dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &glibc) != 0 &&
           next.dli_fbase == glibc.dli_fbase;
}
