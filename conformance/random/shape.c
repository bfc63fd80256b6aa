#include "shape.h"

#include "check.h"

#include <stdlib.h>

typedef struct builder {
    dice_t *dice;
    MPI_Datatype element;
    bool typed;
    MPI_Aint unit;
} builder_t;

static shape_t build(const builder_t *b, int count, int depth);

static int extent_of(const shape_t *shape)
{
    return shape->high - shape->low;
}

static shape_t empty_shape(int capacity)
{
    return (shape_t){.places = allocate(capacity * sizeof(int)), .copies = 1};
}

/* Appends `copies` of `child`, the first at `at`. */
static void append(shape_t *shape, const shape_t *child, int at, int copies)
{
    for (int copy = 0; copy < copies; copy++, at += extent_of(child)) {
        if (shape->count == 0 || at + child->low < shape->low)
            shape->low = at + child->low;
        if (shape->count == 0 || at + child->high > shape->high)
            shape->high = at + child->high;
        for (int i = 0; i < child->count; i++)
            shape->places[shape->count++] = at + child->places[i];
    }
}

static int divisor_of(dice_t *dice, int number)
{
    int divisor = 1 + roll(dice, number < 24 ? number : 24);
    while (number % divisor != 0)
        divisor--;
    return one_in(dice, 2) ? divisor : number / divisor;
}

static void repeat_by_stride(const builder_t *b, const shape_t *child, int copies, shape_t *shape)
{
    int length = divisor_of(b->dice, copies), blocks = copies / length;
    bool in_bytes = one_in(b->dice, 2), backwards = one_in(b->dice, 4);
    int step = in_bytes ? 1 : extent_of(child);
    /* A backward stride always has a gap, because Open MPI misreads one of -1 bytes. */
    int stride = length * extent_of(child) + (roll(b->dice, 3) + backwards) * step;
    stride = backwards ? -stride : stride;
    for (int block = 0; block < blocks; block++)
        append(shape, child, block * stride, length);
    if (b->typed && in_bytes)
        MPI_Type_create_hvector(blocks, length, stride * b->unit, child->type, &shape->type);
    else if (b->typed)
        MPI_Type_vector(blocks, length, stride / step, child->type, &shape->type);
}

static void repeat_by_list(const builder_t *b, const shape_t *child, int copies, shape_t *shape)
{
    int *lengths = allocate(copies * sizeof *lengths), *starts = allocate(copies * sizeof *starts);
    MPI_Aint *offsets = allocate(copies * sizeof *offsets);
    bool in_bytes = one_in(b->dice, 2), even = one_in(b->dice, 2);
    int usual = divisor_of(b->dice, copies), blocks = 0, below = 0, above = 0;
    for (int left = copies; left > 0; left -= lengths[blocks++]) {
        int length = even ? usual : 1 + roll(b->dice, left < usual ? left : usual);
        int taken = length + roll(b->dice, 2);
        /* Each block goes below or above all the earlier ones, so the list is out of order. */
        starts[blocks] = one_in(b->dice, 3) ? (below -= taken) : (above += taken) - length;
        lengths[blocks] = length;
        offsets[blocks] = starts[blocks] * extent_of(child) * b->unit;
        append(shape, child, starts[blocks] * extent_of(child), length);
    }
    if (b->typed && even && in_bytes)
        MPI_Type_create_hindexed_block(blocks, usual, offsets, child->type, &shape->type);
    else if (b->typed && even)
        MPI_Type_create_indexed_block(blocks, usual, starts, child->type, &shape->type);
    else if (b->typed && in_bytes)
        MPI_Type_create_hindexed(blocks, lengths, offsets, child->type, &shape->type);
    else if (b->typed)
        MPI_Type_indexed(blocks, lengths, starts, child->type, &shape->type);
    free(lengths);
    free(starts);
    free(offsets);
}

static void repeat_as_subarray(const builder_t *b, const shape_t *child, int copies, shape_t *shape)
{
    int part[2], corner[2], whole[2];
    part[0] = divisor_of(b->dice, copies);
    part[1] = copies / part[0];
    for (int i = 0; i < 2; i++) {
        corner[i] = roll(b->dice, 2);
        whole[i] = corner[i] + part[i] + roll(b->dice, 2);
    }
    for (int row = corner[0]; row < corner[0] + part[0]; row++)
        append(shape, child, (row * whole[1] + corner[1]) * extent_of(child), part[1]);
    shape->low = 0;
    shape->high = whole[0] * whole[1] * extent_of(child);
    if (b->typed)
        MPI_Type_create_subarray(2, whole, part, corner, MPI_ORDER_C, child->type, &shape->type);
}

static void resize(const builder_t *b, shape_t *shape)
{
    MPI_Datatype inner = shape->type;
    shape->low -= roll(b->dice, 2);
    shape->high += roll(b->dice, 2);
    if (b->typed) {
        MPI_Type_create_resized(inner, shape->low * b->unit, extent_of(shape) * b->unit,
                                &shape->type);
        MPI_Type_free(&inner);
    }
}

/* Always resized, because a struct's own bounds depend on which of its members were. */
static void join_two(const builder_t *b, int count, int depth, shape_t *shape)
{
    shape_t first = build(b, 1 + roll(b->dice, count - 1), depth - 1);
    shape_t second = build(b, count - first.count, depth - 1);
    int at = one_in(b->dice, 2) ? first.high - second.low : first.low - second.high - 1;
    append(shape, &first, 0, 1);
    append(shape, &second, at, 1);
    if (b->typed)
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, at * b->unit},
                               (MPI_Datatype[]){first.type, second.type}, &shape->type);
    resize(b, shape);
    shape_free(&first);
    shape_free(&second);
}

static shape_t plain_run(int count)
{
    shape_t shape = empty_shape(count);
    for (; shape.count < count; shape.count++)
        shape.places[shape.count] = shape.count;
    shape.high = count;
    return shape;
}

static shape_t build(const builder_t *b, int count, int depth)
{
    shape_t shape = depth == 0 ? plain_run(count) : empty_shape(count);
    shape.derived = b->typed;
    if (depth == 0) {
        if (b->typed)
            MPI_Type_contiguous(count, b->element, &shape.type);
    } else if (count > 1 && one_in(b->dice, 5)) {
        join_two(b, count, depth, &shape);
    } else {
        int copies = divisor_of(b->dice, count), way = roll(b->dice, 5);
        shape_t child = build(b, count / copies, depth - 1);
        if (way == 0 && child.low == 0)
            repeat_as_subarray(b, &child, copies, &shape);
        else if (way <= 2)
            repeat_by_stride(b, &child, copies, &shape);
        else
            repeat_by_list(b, &child, copies, &shape);
        shape_free(&child);
    }
    if (one_in(b->dice, 6))
        resize(b, &shape);
    return shape;
}

shape_t shape_make(dice_t *dice, int count, int room, int depth, MPI_Datatype element)
{
    builder_t b = {dice, element, element != MPI_DATATYPE_NULL, 0};
    if (b.typed)
        MPI_Type_get_extent(element, &(MPI_Aint){0}, &b.unit);
    for (; depth > 0; depth--) {
        int copies = divisor_of(dice, count);
        shape_t one = build(&b, count / copies, depth - 1), all;
        if ((int64_t)copies * extent_of(&one) <= room) {
            all = empty_shape(count);
            append(&all, &one, 0, copies);
            if (b.typed)
                MPI_Type_commit(&one.type);
            free(one.places);
            return (shape_t){count, all.places, all.low, all.high, copies, one.type, b.typed};
        }
        shape_free(&one);
    }
    shape_t run = plain_run(count);
    run.copies = count;
    run.type = element;
    return run;
}

void shape_free(shape_t *shape)
{
    if (shape->derived)
        MPI_Type_free(&shape->type);
    free(shape->places);
}
