/* What the shared heap, a library that may be preloaded, tells the device. */
#ifndef ORIEL_SHMEM_HEAP_H
#define ORIEL_SHMEM_HEAP_H

#include "shmem/store.h"

typedef struct oriel_heap {
    size_t store_size;   /* as the library was built */
    const char *trouble; /* why it is off, or NULL */
    oriel_store_t *store;
} oriel_heap_t;

extern __attribute__((weak, visibility("default"))) oriel_heap_t oriel_heap_v1;

#endif
