/* malloc and its kin. Each sends a large block to the shared heap, and the rest to the usual one.
 */
#include "blocks.h"
#include "deepbind.h"
#include "next.h"
#include "shmem/checker.h"
#include "shmem/heap.h"
#include "shmem/hooks.h"

#include <dlfcn.h>
#include <internal/settings.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { SHARED_MIN = 16 << 10 };

oriel_heap_t oriel_heap_v1 = {sizeof(oriel_store_t), "its library has not started",
                              &oriel_heap_store};

static size_t threshold = SIZE_MAX; /* until the heap starts */
static atomic_bool has_freed_null;

static void *large(size_t size, size_t alignment, bool is_zeroed)
{
    if (size < threshold || alignment == 0 || (alignment & (alignment - 1)) != 0)
        return NULL;
    return oriel_heap_alloc(size, alignment, is_zeroed);
}

/* The paths for large blocks are out of line, so that a small block costs one test and one jump. */
ORIEL_OUT_OF_LINE static void *malloc_large(size_t size)
{
    void *base = large(size, 1, false);
    return base != NULL ? base : oriel_next.malloc(size);
}

EXPORT void *malloc(size_t size)
{
    return ORIEL_LIKELY(size < threshold) ? oriel_next.malloc(size) : malloc_large(size);
}

ORIEL_OUT_OF_LINE static void free_large(void *base)
{
    if (base == NULL)
        oriel_store_relaxed(&has_freed_null, true);
    else if (!oriel_heap_free(base))
        oriel_next.free(base);
}

EXPORT void free(void *base)
{
    if (ORIEL_UNLIKELY(oriel_heap_may_hold(base)))
        free_large(base);
    else
        oriel_next.free(base);
}

EXPORT void *calloc(size_t count, size_t size)
{
    size_t total;
    void *base = __builtin_mul_overflow(count, size, &total) ? NULL : large(total, 1, true);
    return base != NULL ? base : oriel_next.calloc(count, size);
}

static size_t size_in_heap(const void *base)
{
    return oriel_heap_may_hold(base) ? oriel_heap_size(base) : 0;
}

static void *realloc_usual(void *base, size_t size)
{
    if (size < threshold)
        return oriel_next.realloc(base, size);
    /* A block that is large and still glibc's stays there, where it can move without a copy. */
    size_t old = base == NULL ? 0 : oriel_next.malloc_usable_size(base);
    void *moved = old < 2 * threshold ? large(size, 1, false) : NULL;
    if (moved == NULL)
        return oriel_next.realloc(base, size);
    if (base != NULL)
        memcpy(moved, base, old < size ? old : size);
    oriel_next.free(base);
    return moved;
}

EXPORT void *realloc(void *base, size_t size)
{
    size_t old = size_in_heap(base);
    if (old == 0)
        return realloc_usual(base, size);
    void *moved = size >= threshold ? oriel_heap_resize(base, size) : NULL;
    if (moved != NULL)
        return moved;
    if (size > 0) {
        if ((moved = oriel_next.malloc(size)) == NULL)
            return size <= old ? base : NULL;
        memcpy(moved, base, old < size ? old : size);
    }
    oriel_heap_free(base);
    return moved;
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    void *base = large(size, alignment, false);
    return base != NULL ? base : oriel_next.memalign(alignment, size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    void *base = large(size, alignment, false);
    return base != NULL ? base : oriel_next.aligned_alloc(alignment, size);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    void *base = alignment < sizeof base ? NULL : large(size, alignment, false);
    if (base == NULL)
        return oriel_next.posix_memalign(result, alignment, size);
    *result = base;
    return 0;
}

EXPORT void *valloc(size_t size)
{
    void *base = large(size, (size_t)getpagesize(), false);
    return base != NULL ? base : oriel_next.valloc(size);
}

EXPORT size_t malloc_usable_size(void *base)
{
    size_t size = size_in_heap(base);
    return size != 0 ? size : oriel_next.malloc_usable_size(base);
}

/* Whether the program's own calls come here. Addresses cannot tell, because a program that is not
 * position-independent has its own for free. So this sends a null pointer down the path for large
 * blocks. */
static bool comes_first(void)
{
    void (*their_free)(void *) = dlsym(RTLD_DEFAULT, "free");
    oriel_store_relaxed(oriel_heap_region(NULL), true);
    their_free(NULL);
    oriel_store_relaxed(oriel_heap_region(NULL), false);
    return oriel_load_relaxed(&has_freed_null);
}

__attribute__((constructor)) static void start(void)
{
    if (oriel_checker_is_memcheck()) {
        oriel_heap_v1.trouble = "valgrind has replaced malloc";
        return;
    }
    if (!oriel_next_is_glibc() || !comes_first()) {
        oriel_heap_v1.trouble = "another allocator or a sanitizer has replaced malloc";
        return;
    }
    if (!oriel_hooks_subscribe(&oriel_heap_store)) {
        oriel_heap_v1.trouble = "liboriel.so was not loaded with the program";
        return;
    }
    if (!oriel_deepbind_redirect()) {
        oriel_heap_v1.trouble = "the system forbids redirecting the C library's free";
        return;
    }
    oriel_heap_start(oriel_max((int64_t)oriel_setting_value(ORIEL_SETTING_POOL_KEEP), 0));
    oriel_heap_v1.trouble = NULL;
    threshold = SHARED_MIN;
}
