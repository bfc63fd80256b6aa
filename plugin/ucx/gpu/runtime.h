/* What Oriel needs of a GPU's runtime. cuda.c is the one that exists; another adds a table like it,
 * and a row in gpu.c. A function that gives false has described its failure with oriel_gpu_fail. */
#ifndef ORIEL_UCX_GPU_RUNTIME_H
#define ORIEL_UCX_GPU_RUNTIME_H

#include "base/util.h"
#include "common/cursor.h"
#include "data/kernels.h"

enum {
    ORIEL_GPU_PIECE_MAX = 256 << 10, /* the most that is staged at once; more than any batch */
    ORIEL_GPU_FAILURE_MAX = 72
};

/* One allocation of GPU memory. All zeros stands for host memory. */
typedef struct oriel_gpu_block {
    int64_t start, end;
    uint64_t id; /* never given to another */
    /* The runtime's own. */
    void *context;
    uint64_t context_id;
    int device;
    bool is_managed;
} oriel_gpu_block_t;

/* An allocation as its owner describes it to a neighbour. */
typedef struct oriel_gpu_export {
    int64_t start, end;
    uint64_t id;
    char handle[64];
} oriel_gpu_export_t;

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

/* Why this thread's last call in this folder gave false. */
const char *oriel_gpu_failure(void);

#endif
