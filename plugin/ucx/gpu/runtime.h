/* What Oriel needs of a GPU's runtime. cuda.c is the one that exists; another adds a table like it,
 * and a row in gpu.c. A function that gives false has described its failure with oriel_gpu_fail. */
#ifndef ORIEL_UCX_GPU_RUNTIME_H
#define ORIEL_UCX_GPU_RUNTIME_H

#include "data/cursor.h"
#include "gpu/gpu.h"

typedef struct oriel_gpu_runtime {
    const char *kinds; /* for mpi_memory_alloc_kinds */
    /* Takes the functions from the library, which the program has loaded. */
    bool (*bind)(void *library);
    /* Any thread may call this. It leaves `block` all zeros for host memory. */
    bool (*locate)(int64_t address, oriel_gpu_block_t *block);

    /* One thread at a time calls the rest, between a successful `enter` and its `leave`. These use
     * a stream of Oriel's own on the block's GPU, and then restore what the thread was using. The
     * stage is ORIEL_GPU_PIECE_MAX bytes of pinned memory. */
    bool (*enter)(const oriel_gpu_block_t *block, char **stage);
    void (*leave)(void);
    /* Starts a copy between two vectors of one shape, each in one block or in host memory. */
    bool (*copy)(const oriel_vector_t *to, const oriel_vector_t *from);
    /* Returns once they have all finished, and any later kernel would see them. */
    bool (*wait)(void);

    /* Describes the allocation that holds `address` for another process, which opens it. */
    bool (*share)(int64_t address, oriel_gpu_export_t *shared);
    bool (*open)(const oriel_gpu_export_t *shared, int64_t *address);
    void (*close)(int64_t address);
} oriel_gpu_runtime_t;

extern ORIEL_HIDDEN const oriel_gpu_runtime_t oriel_gpu_cuda;

/* Returns false. */
__attribute__((format(printf, 1, 2))) bool oriel_gpu_fail(const char *format, ...);

/* The first takes the process's lock for GPU work, enters the block's GPU, and
 * gives the runtime; or gives NULL and holds nothing. */
const oriel_gpu_runtime_t *oriel_gpu_enter(const oriel_gpu_block_t *block, char **stage);
void oriel_gpu_leave(void);

#endif
