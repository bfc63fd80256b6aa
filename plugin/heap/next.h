/* The allocator that the program would have had, which keeps serving small blocks. */
#ifndef ORIEL_HEAP_NEXT_H
#define ORIEL_HEAP_NEXT_H

#include <internal/util.h>

typedef struct oriel_allocator {
    void *(*malloc)(size_t size);
    void (*free)(void *base);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *base, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    int (*posix_memalign)(void **base, size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    size_t (*malloc_usable_size)(void *base);
} oriel_allocator_t;

/* Usable from the first instruction of the process: each entry looks the others up if it must. */
extern ORIEL_HIDDEN oriel_allocator_t oriel_next;

/* Looks them up now, before there are threads, and tells whether they are the C library's. */
bool oriel_next_is_glibc(void);

#endif
