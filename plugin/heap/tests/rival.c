/* An allocator that replaces only malloc and free. */
#include <stdlib.h>

extern void *__libc_malloc(size_t size);
extern void __libc_free(void *base);

__attribute__((visibility("default"))) void *malloc(size_t size)
{
    return __libc_malloc(size);
}

__attribute__((visibility("default"))) void free(void *base)
{
    __libc_free(base);
}
