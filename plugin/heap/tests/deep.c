/* A library to open with RTLD_DEEPBIND, which takes over its caller's block. */
#include <malloc.h>
#include <stdlib.h>

__attribute__((visibility("default"))) size_t grow_and_free(void *base, size_t size)
{
    base = realloc(base, size);
    size = malloc_usable_size(base);
    free(base);
    return size;
}
