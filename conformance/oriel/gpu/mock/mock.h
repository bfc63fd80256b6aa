/* What the parts of the mock share. One lock guards all of it. Each driver call takes that lock in
 * call_begin and releases it in call_end, and the other functions here need it held. */
#ifndef MOCK_MOCK_H
#define MOCK_MOCK_H

#include "control.h"

#include <stdatomic.h>
#include <sys/types.h>

#define DECLARE(name, ...) MOCK_EXPORT CUresult name(__VA_ARGS__);
DRIVER_CALLS(DECLARE)
#undef DECLARE

/* calls.c */

typedef enum needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } needs_t;

/* Returns why the call must fail, if it must. call_end has to follow in either case. */
CUresult call_begin(const char *name, needs_t needs);
CUresult call_end(CUresult code);
bool call_was_injected(void);

/* The body of a driver call: it does `work` only if nothing makes the call fail first. */
#define CALL(needs, work)                                                                          \
    CUresult refusal = call_begin(__func__, needs);                                                \
    return call_end(refusal != CUDA_SUCCESS ? refusal : (work))

/* Reports behaviour that the documentation leaves undefined, and aborts. */
_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Zeroed memory for the mock's own records. */
void *record_new(size_t bytes);
/* A number that this process has not given out before. */
uint64_t fresh_id(void);

extern int64_t counters[MOCK_COUNTERS];

/* contexts.c */

struct CUctx_st {
    uint64_t id;
    CUdevice device;
    int retains; /* of a primary context */
    bool is_active;
    CUstream default_stream;
};

/* This thread's current context, which may have been destroyed, or NULL. */
CUcontext context_current(void);
CUresult context_check(CUcontext context);

/* blocks.c: the memory behind device addresses, which other processes can map. */

enum { GRANULE = 512, BLOCK_BYTES = 2 << 20, GRANULES = BLOCK_BYTES / GRANULE };

/* The start of a block's file. Small allocations share a block, and a large one has its own. */
typedef struct block_head {
    uint64_t id;
    _Atomic uint64_t buffer_ids[GRANULES]; /* of the allocation that starts there, or 0 */
    _Atomic uint32_t importers[GRANULES];  /* of that allocation */
} block_head_t;

typedef struct block {
    struct block *next;
    block_head_t *head;
    unsigned char *data; /* where the mock reaches the bytes */
    CUdeviceptr address; /* where callers see them; nothing may be read or written there */
    size_t bytes;
    CUdevice device;
    int file;
    bool is_taken[GRANULES];
} block_t;

/* Finds room at the lowest free address, so that a freed address soon comes back. NULL if none. */
block_t *block_take(CUdevice device, size_t bytes, size_t *offset);
void block_give_back(block_t *block, size_t offset, size_t bytes);
/* Maps another process's block, or returns NULL if that no longer has it. */
block_t *block_import(pid_t process, int file, uint64_t id);
void block_unmap(block_t *block);

/* memory.c */

typedef enum kind { DEVICE, POOLED, IMPORTED, MANAGED, PINNED } kind_t;

/* What an IPC handle holds. */
typedef struct handle {
    uint64_t node, block_id, buffer_id, address, offset, bytes;
    int32_t process, file, device;
} handle_t;

typedef struct allocation {
    CUdeviceptr address;
    size_t bytes;
    unsigned char *data;
    kind_t kind;
    uint64_t buffer_id;
    CUcontext context; /* NULL for pooled memory, which belongs to none */
    CUdevice device;
    block_t *block;  /* NULL for managed and pinned memory */
    handle_t source; /* of imported memory */
    int opens;
    bool is_synchronous; /* CU_POINTER_ATTRIBUTE_SYNC_MEMOPS */
} allocation_t;

/* All allocations, in the order of their addresses. */
extern allocation_t **allocations;
extern int allocation_count;

/* The allocation that holds `address`, or NULL. */
allocation_t *allocation_at(CUdeviceptr address);
/* Records a copy of `fields`, with a new buffer id. */
allocation_t *allocation_add(allocation_t fields);
void allocation_free(allocation_t *allocation);
void allocations_free_in(CUcontext context);
/* Whether it is imported, and its exporter has freed it. */
bool allocation_is_stale(const allocation_t *allocation);

/* streams.c */

/* A rectangle of bytes in one allocation, or with none, in pageable memory. */
typedef struct place {
    const allocation_t *allocation;
    unsigned char *data;
    size_t pitch;
} place_t;

typedef struct copy {
    struct copy *next;
    place_t to, from;
    size_t width, height;
    void *staged; /* a snapshot of the source, which goes with the copy */
} copy_t;

/* Turns a caller's handle, which may name the default stream, into a stream. */
CUresult stream_find(CUstream handle, CUstream *stream);
void stream_append(CUstream stream, copy_t copy);
void stream_drain(CUstream stream);
void streams_destroy_in(CUcontext context);
bool streams_still_use(const allocation_t *allocation);

#endif
