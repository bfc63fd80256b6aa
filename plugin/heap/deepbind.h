/* A library that is opened with RTLD_DEEPBIND looks in the C library before the preloaded ones. It
 * would give this heap's blocks to glibc's free, which aborts; so would a caller that asks dlsym
 * for the C library's own free, as Python's ctypes does. */
#ifndef ORIEL_HEAP_DEEPBIND_H
#define ORIEL_HEAP_DEEPBIND_H

#include <stdbool.h>

/* Points the C library's entries for free, realloc and malloc_usable_size, in its table of dynamic
 * symbols, at this library's. Call it before there are threads, once oriel_next is filled. */
bool oriel_deepbind_redirect(void);

#endif
