/* A list has at most one heavy block: a single copy of a child that holds more than half its bytes.
 * That child is merged into the list, and so on down. Every child that remains is then at most half
 * the size of its parent, and sizes are below 2^61, so no path is longer than 62 nodes. That bounds
 * the recursion here too. */
#include "flatten.h"

#include <search.h>
#include <stdlib.h>

typedef struct flattener {
    oriel_builder_t *builder;
    void *finished; /* a search tree of copy_t, so that a shared node is rebuilt once */
} flattener_t;

typedef struct copy {
    const oriel_layout_t *original;
    oriel_shape_t shape;
} copy_t;

static void rebuild(flattener_t *flattener, oriel_shape_t *shape);

static int by_original(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const copy_t *)left)->original;
    uintptr_t b = (uintptr_t)((const copy_t *)right)->original;
    return (a > b) - (a < b);
}

/* The rebuilt form of a child of `parent`, whose depth it updates. After a failure, any node. */
static const oriel_layout_t *rebuild_child(flattener_t *flattener, const oriel_layout_t *child,
                                           oriel_shape_t *parent)
{
    if (child == NULL || flattener->builder->error != ORIEL_SHAPE_OK)
        return child;
    copy_t **found = tfind(&(copy_t){.original = child}, &flattener->finished, by_original);
    copy_t *copy = found != NULL ? *found : oriel_builder_keep(flattener->builder, sizeof *copy);
    if (copy == NULL)
        return child;
    if (found == NULL) {
        *copy = (copy_t){child, {*child, 1}};
        rebuild(flattener, &copy->shape);
        if (tsearch(copy, &flattener->finished, by_original) == NULL)
            flattener->builder->error = ORIEL_SHAPE_NO_ROOM;
    }
    if (copy->shape.depth >= parent->depth)
        parent->depth = copy->shape.depth + 1;
    return &copy->shape.node;
}

/* The index of the heavy block, or the count of blocks if there is none. */
static int64_t find_heavy(const oriel_layout_t *list)
{
    for (int64_t i = 0; i < list->count; i++) {
        const oriel_block_t *block = &list->blocks[i];
        if (block->child != NULL && block->child->kind != ORIEL_LAYOUT_RUN && block->length == 1 &&
            block->child->size > list->size / 2)
            return i;
    }
    return list->count;
}

static int64_t count_merged_blocks(const oriel_layout_t *node)
{
    int64_t count = 0;
    while (node->kind == ORIEL_LAYOUT_LIST) {
        int64_t heavy = find_heavy(node);
        if (heavy == node->count)
            return count + node->count;
        count += node->count - 1;
        node = node->blocks[heavy].child;
    }
    return count + 1;
}

static oriel_block_t move_block(flattener_t *flattener, const oriel_block_t *block, int64_t offset,
                                oriel_shape_t *parent)
{
    return (oriel_block_t){offset + block->offset, block->length,
                           rebuild_child(flattener, block->child, parent)};
}

/* A stride is a block whose child has that stride for its extent. */
static oriel_block_t stride_as_block(flattener_t *flattener, const oriel_layout_t *stride,
                                     int64_t offset, oriel_shape_t *parent)
{
    oriel_layout_t *child = oriel_builder_keep(flattener->builder, sizeof *child);
    if (child != NULL) {
        *child = *rebuild_child(flattener, stride->child, parent);
        child->extent = stride->stride;
    }
    return (oriel_block_t){offset, stride->count, child};
}

/* On the way down, what comes before each heavy block fills from the front, and the rest from the
 * back. */
static void rebuild_list(flattener_t *flattener, oriel_shape_t *shape)
{
    const oriel_layout_t *node = &shape->node;
    int64_t count = count_merged_blocks(node), offset = 0;
    oriel_block_t *blocks = oriel_builder_keep(flattener->builder, (size_t)count * sizeof *blocks);
    if (blocks == NULL)
        return;
    oriel_block_t *front = blocks, *back = blocks + count;
    while (node->kind == ORIEL_LAYOUT_LIST) {
        int64_t heavy = find_heavy(node);
        for (int64_t i = 0; i < heavy; i++)
            *front++ = move_block(flattener, &node->blocks[i], offset, shape);
        if (heavy == node->count)
            break;
        for (int64_t i = node->count - 1; i > heavy; i--)
            *--back = move_block(flattener, &node->blocks[i], offset, shape);
        offset += node->blocks[heavy].offset;
        node = node->blocks[heavy].child;
    }
    if (node->kind == ORIEL_LAYOUT_STRIDE)
        *front = stride_as_block(flattener, node, offset, shape);
    shape->node.count = count;
    shape->node.blocks = blocks;
}

static void rebuild(flattener_t *flattener, oriel_shape_t *shape)
{
    shape->depth = 1;
    if (shape->node.kind == ORIEL_LAYOUT_STRIDE)
        shape->node.child = rebuild_child(flattener, shape->node.child, shape);
    else if (shape->node.kind == ORIEL_LAYOUT_LIST)
        rebuild_list(flattener, shape);
}

static void leave_to_builder(void *copy)
{
    (void)copy;
}

void oriel_shape_flatten(oriel_builder_t *builder, oriel_shape_t *shape)
{
    if (shape->depth <= ORIEL_LAYOUT_MAX_DEPTH)
        return;
    flattener_t flattener = {builder, NULL};
    rebuild(&flattener, shape);
    tdestroy(flattener.finished, leave_to_builder);
    if (builder->error != ORIEL_SHAPE_OK)
        oriel_shape_set_run(shape, 0, shape->node.extent);
}
