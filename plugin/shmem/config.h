/* What the pool and the segments need from the device that uses them. */
#ifndef ORIEL_SHMEM_CONFIG_H
#define ORIEL_SHMEM_CONFIG_H

#include <internal/util.h>
#include <oriel/device.h>

typedef struct oriel_shmem_config {
    const oriel_host_t *host; /* takes failures and warnings */
    int64_t page;
    int64_t pool_keep; /* how much freed memory stays resident for reuse */
    bool shares_heap;  /* the user asked for the shared heap */
} oriel_shmem_config_t;

/* The device fills this before it calls anything else in this library. */
extern ORIEL_HIDDEN oriel_shmem_config_t oriel_shmem_config;

#endif
