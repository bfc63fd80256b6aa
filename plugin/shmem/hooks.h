/* Makes a store's shared pages behave as private memory under fork, mmap, madvise and mprotect. */
#ifndef ORIEL_SHMEM_HOOKS_H
#define ORIEL_SHMEM_HOOKS_H

#include "shmem/store.h"

/* Subscribes to liboriel.so's hooks, or gives false if that library is out of reach. The heap and
 * the device each link this file, and each calls it once. */
bool oriel_hooks_subscribe(oriel_store_t *store);

#endif
