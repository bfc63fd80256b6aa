/* Builds layouts, in the simplest form that keeps the order of their bytes. Nothing here knows MPI.
 *
 * A shape is a layout's root, held by value, so a contiguous or singly strided type needs little or
 * no other memory. Errors are sticky: after one, every result is empty. */
#ifndef ORIEL_BINDINGS_SHAPE_H
#define ORIEL_BINDINGS_SHAPE_H

#include <oriel/layout.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No size or offset may reach this, so that sums of a few of them can't overflow. */
#define ORIEL_SHAPE_LIMIT (INT64_C(1) << 61)

typedef enum oriel_shape_error {
    ORIEL_SHAPE_OK,
    ORIEL_SHAPE_NO_ROOM,
    ORIEL_SHAPE_TOO_LARGE,
    ORIEL_SHAPE_TOO_DEEP, /* for callers: more constructors than they will follow */
    ORIEL_SHAPE_UNKNOWN   /* for callers: a constructor that they can't build */
} oriel_shape_error_t;

/* Owns the nodes of its shapes. With a buffer it uses only that; all zero, it uses the heap. */
typedef struct oriel_builder {
    char *next, *end;
    struct oriel_chunk *chunks;
    oriel_shape_error_t error;
} oriel_builder_t;

/* Empty if node.size is 0. Nothing here changes node.extent. */
typedef struct oriel_shape {
    oriel_layout_t node;
    int depth; /* may pass ORIEL_LAYOUT_MAX_DEPTH until oriel_shape_flatten */
} oriel_shape_t;

/* Blocks on their way to becoming a shape. */
typedef struct oriel_list {
    oriel_shape_t whole;
    oriel_block_t *blocks;
    const oriel_layout_t *last_child;
} oriel_list_t;

/* One dimension of a distributed array: every `procs`th run of `block` cells, from run `coord`. */
typedef struct oriel_cycle {
    int64_t cells, block, procs, coord;
} oriel_cycle_t;

/* The blocks of an indexed type: block i has lengths[i] copies, at offsets[i] * unit. */
typedef struct oriel_indices {
    int64_t count, unit;
    const int64_t *lengths, *offsets;
    bool has_one_length; /* which is lengths[0] */
} oriel_indices_t;

static inline oriel_builder_t oriel_builder_on(int64_t *buffer, size_t bytes)
{
    oriel_builder_t builder = {(char *)buffer, (char *)buffer + bytes, NULL, ORIEL_SHAPE_OK};
    return builder;
}

static inline bool oriel_builder_uses_heap(const oriel_builder_t *builder)
{
    return builder->end == NULL;
}

void oriel_builder_destroy(oriel_builder_t *builder);

/* Memory that lives as long as the shapes, or NULL. */
void *oriel_builder_keep(oriel_builder_t *builder, size_t bytes);

/* Memory that the shapes will not need, or NULL. */
void *oriel_builder_borrow(oriel_builder_t *builder, int64_t count, size_t size);
void oriel_builder_return(const oriel_builder_t *builder, void *memory);

/* a * b, unless that is too large. */
int64_t oriel_builder_times(oriel_builder_t *builder, int64_t a, int64_t b);

static inline void oriel_shape_set_run(oriel_shape_t *shape, int64_t size, int64_t extent)
{
    const oriel_shape_t run = {{ORIEL_LAYOUT_RUN, size, extent, 0, size, 0, 0, 0, {NULL}, NULL}, 1};
    *shape = run;
}

void oriel_shape_shift(oriel_builder_t *builder, oriel_shape_t *shape, int64_t offset);
void oriel_shape_repeat(oriel_builder_t *builder, oriel_shape_t *shape, int64_t count,
                        int64_t stride);
/* Whether repeating it at this stride takes no new node. */
bool oriel_shape_absorbs(const oriel_shape_t *shape, int64_t stride);
/* Repeats `shape` as the cells, `stride` apart, that one process has of a dimension. */
void oriel_shape_distribute(oriel_builder_t *builder, oriel_shape_t *shape, oriel_cycle_t cycle,
                            int64_t stride);
/* Repeats `shape` in each of the blocks, its extent apart. */
void oriel_shape_index(oriel_builder_t *builder, oriel_shape_t *shape,
                       const oriel_indices_t *indices);

void oriel_list_begin(oriel_builder_t *builder, oriel_list_t *list, int64_t capacity);
/* Adds `length` copies of `child`, its extent apart. */
void oriel_list_add(oriel_builder_t *builder, oriel_list_t *list, int64_t offset, int64_t length,
                    const oriel_shape_t *child);
void oriel_list_end(oriel_builder_t *builder, oriel_list_t *list, oriel_shape_t *shape);

#ifdef __cplusplus
}
#endif

#endif
