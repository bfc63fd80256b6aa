#include "decode.h"

#include "flatten.h"

#include <search.h>
#include <stdlib.h>

/* A type made of more derived types than this is worth the heap, and so the cache. */
enum { MOST_PARTS_ON_STACK = 6 };

/* A derived part, kept so that one that occurs many times is decoded once. It holds the reference
 * that the host gave, so its handle can't come to mean another type. */
typedef struct part {
    MPI_Datatype handle;
    oriel_datatype_t type;
} part_t;

typedef struct envelope {
    MPI_Count ints, addresses, counts, types;
    int combiner;
} envelope_t;

/* A constructor's integers, addresses and large counts, one after another. But for the two kinds
 * of array, that is the order of its arguments in both its forms. */
typedef struct contents {
    envelope_t envelope;
    int64_t *values;
    MPI_Datatype *types;
} contents_t;

/* A constructor whose parts are being decoded. These form a stack, so that a deep type takes no
 * more of the thread's own than a shallow one. */
typedef struct frame {
    struct frame *outer;
    MPI_Datatype handle;
    contents_t contents;
    int64_t next_part;
    oriel_datatype_t type;
    const int64_t *lengths, *offsets; /* of a struct's members, and otherwise NULL */
    int64_t pair_offsets[2];
    oriel_list_t members;
} frame_t;

typedef struct decoder {
    oriel_builder_t *builder;
    oriel_grain_t grain;
    int nesting, part_count;
    void *parts; /* a search tree, with the heap */
    frame_t *top;
    frame_t *shallow; /* room for the first MOST_PARTS_ON_STACK */
} decoder_t;

_Static_assert(sizeof(MPI_Aint) == sizeof(int64_t) && sizeof(MPI_Count) == sizeof(int64_t),
               "Oriel needs a 64-bit MPI");

void oriel_decode_element(const oriel_element_t *element, oriel_grain_t grain,
                          oriel_datatype_t *type)
{
    static const oriel_block_t short_int[] = {{0, sizeof(short), NULL},
                                              {sizeof(int), sizeof(int), NULL}};
    static const int64_t offsets[] = {0, sizeof(int)};
    static const int64_t totals[] = {0, sizeof(short), sizeof(short) + sizeof(int)};
    static const oriel_runs_t runs = {ORIEL_LENGTH(offsets), 0, offsets, totals};
    type->element = *element;
    type->is_predefined = true;
    oriel_shape_set_run(&type->shape, element->size, element->extent);
    if (element->type == ORIEL_TYPE_SHORT_INT && grain == ORIEL_GRAIN_BYTES) {
        type->shape.node.kind = ORIEL_LAYOUT_LIST;
        type->shape.node.size = sizeof(short) + sizeof(int);
        type->shape.node.count = ORIEL_LENGTH(short_int);
        type->shape.node.blocks = short_int;
        type->shape.node.runs = &runs;
    }
}

static envelope_t read_envelope(MPI_Datatype handle)
{
    envelope_t envelope = {.combiner = MPI_COMBINER_NAMED};
    if (oriel_mpi.Type_get_envelope_c != NULL) {
        oriel_mpi.Type_get_envelope_c(handle, &envelope.ints, &envelope.addresses, &envelope.counts,
                                      &envelope.types, &envelope.combiner);
        return envelope;
    }
    int ints = 0, addresses = 0, types = 0;
    PMPI_Type_get_envelope(handle, &ints, &addresses, &types, &envelope.combiner);
    return (envelope_t){ints, addresses, 0, types, envelope.combiner};
}

static bool has_parts(const envelope_t *envelope)
{
    return envelope->types > 0 || envelope->combiner == MPI_COMBINER_STRUCT;
}

static bool read_contents(oriel_builder_t *builder, MPI_Datatype handle, contents_t *contents)
{
    const envelope_t *sizes = &contents->envelope;
    int64_t value_count = sizes->ints + sizes->addresses + sizes->counts;
    int64_t *values = oriel_builder_borrow(
        builder, value_count + sizes->types + sizes->ints / 2 + 1, sizeof *values);
    if (values == NULL)
        return false;
    contents->values = values;
    contents->types = (MPI_Datatype *)(values + value_count);
    MPI_Aint *addresses = (MPI_Aint *)(values + sizes->ints);
    MPI_Count *counts = (MPI_Count *)(addresses + sizes->addresses);
    int *ints = (int *)(values + value_count + sizes->types);
    if (oriel_mpi.Type_get_contents_c != NULL)
        oriel_mpi.Type_get_contents_c(handle, sizes->ints, sizes->addresses, sizes->counts,
                                      sizes->types, ints, addresses, counts, contents->types);
    else
        PMPI_Type_get_contents(handle, (int)sizes->ints, (int)sizes->addresses, (int)sizes->types,
                               ints, addresses, contents->types);
    for (int64_t i = 0; i < sizes->ints; i++)
        values[i] = ints[i];
    return true;
}

static void build_vector(oriel_builder_t *builder, const int64_t *values, int64_t unit,
                         oriel_shape_t *shape)
{
    oriel_shape_repeat(builder, shape, values[0] > 0 ? values[1] : 0, shape->node.extent);
    if (values[0] > 1)
        oriel_shape_repeat(builder, shape, values[0],
                           oriel_builder_times(builder, values[2], unit));
}

static void build_indexed(oriel_builder_t *builder, const int64_t *values, bool has_one_length,
                          int64_t unit, oriel_shape_t *shape)
{
    int64_t count = values[0];
    const int64_t *lengths = values + 1, *offsets = lengths + (has_one_length ? 1 : count);
    oriel_shape_index(builder, shape,
                      &(oriel_indices_t){count, unit, lengths, offsets, has_one_length});
}

static void build_subarray(oriel_builder_t *builder, const contents_t *contents,
                           oriel_shape_t *shape)
{
    const int64_t *values = contents->values;
    bool is_large = contents->envelope.counts > 0;
    int64_t dims = values[0], order = values[is_large ? 1 : 1 + 3 * dims];
    const int64_t *sizes = values + (is_large ? 2 : 1);
    const int64_t *subsizes = sizes + dims, *starts = subsizes + dims;
    int64_t stride = shape->node.extent;
    for (int64_t i = 0; i < dims; i++) {
        int64_t dim = order == MPI_ORDER_C ? dims - 1 - i : i;
        oriel_shape_repeat(builder, shape, subsizes[dim], stride);
        oriel_shape_shift(builder, shape, oriel_builder_times(builder, starts[dim], stride));
        stride = oriel_builder_times(builder, stride, sizes[dim]);
    }
}

static void build_darray(oriel_builder_t *builder, const contents_t *contents, oriel_shape_t *shape)
{
    const int64_t *values = contents->values;
    bool is_large = contents->envelope.counts > 0;
    int64_t rank = values[1], dims = values[2];
    const int64_t *sizes = values + (is_large ? contents->envelope.ints : 3);
    const int64_t *ways = values + (is_large ? 3 : 3 + dims);
    const int64_t *blocks = ways + dims, *procs = blocks + dims;
    int64_t order = procs[dims], stride = shape->node.extent;
    /* Ranks lie on the grid in row-major order, whatever the order of the array. */
    int64_t rank_step = order == MPI_ORDER_C ? 1 : values[0];
    for (int64_t i = 0; i < dims; i++) {
        int64_t dim = order == MPI_ORDER_C ? dims - 1 - i : i;
        if (order != MPI_ORDER_C)
            rank_step /= procs[dim];
        oriel_cycle_t cycle = {sizes[dim], blocks[dim], procs[dim],
                               rank_step > 0 ? rank / rank_step % procs[dim] : 0};
        if (order == MPI_ORDER_C)
            rank_step *= procs[dim];
        if (ways[dim] == MPI_DISTRIBUTE_NONE)
            cycle = (oriel_cycle_t){sizes[dim], sizes[dim], 1, 0};
        else if (blocks[dim] == MPI_DISTRIBUTE_DFLT_DARG)
            cycle.block =
                ways[dim] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[dim] - 1) / procs[dim] + 1;
        oriel_shape_distribute(builder, shape, cycle, stride);
        stride = oriel_builder_times(builder, stride, sizes[dim]);
    }
}

/* Turns the shape of a constructor's only part into that of the whole. */
static void build_from_one(oriel_builder_t *builder, const contents_t *contents,
                           oriel_shape_t *shape)
{
    const int64_t *values = contents->values;
    int64_t extent = shape->node.extent;
    switch (contents->envelope.combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        break;
    case MPI_COMBINER_CONTIGUOUS:
        oriel_shape_repeat(builder, shape, values[0], extent);
        break;
    case MPI_COMBINER_VECTOR:
        build_vector(builder, values, extent, shape);
        break;
    case MPI_COMBINER_INDEXED:
        build_indexed(builder, values, false, extent, shape);
        break;
    case MPI_COMBINER_INDEXED_BLOCK:
        build_indexed(builder, values, true, extent, shape);
        break;
    case MPI_COMBINER_HINDEXED_BLOCK:
        build_indexed(builder, values, true, 1, shape);
        break;
    case MPI_COMBINER_SUBARRAY:
        build_subarray(builder, contents, shape);
        break;
    case MPI_COMBINER_DARRAY:
        build_darray(builder, contents, shape);
        break;
    case MPI_COMBINER_HVECTOR:
    case ORIEL_OLD_COMBINER(MPI_COMBINER_HVECTOR):
        build_vector(builder, values, 1, shape);
        break;
    case MPI_COMBINER_HINDEXED:
    case ORIEL_OLD_COMBINER(MPI_COMBINER_HINDEXED):
        build_indexed(builder, values, false, 1, shape);
        break;
    default:
        builder->error = ORIEL_SHAPE_UNKNOWN;
    }
}

static void mix_in(oriel_element_t *whole, const oriel_element_t *part)
{
    whole->ops &= part->ops;
    if (whole->signature != part->signature)
        whole->signature = 0;
    if (whole->type != part->type) {
        whole->type = ORIEL_TYPE_COUNT;
        whole->name = "a mixture of types";
    }
}

/* An unnamed pair from MPI_Type_get_value_index has two types and no numbers. */
static void begin_members(oriel_builder_t *builder, frame_t *frame)
{
    static const int64_t ones[] = {1, 1};
    const envelope_t *envelope = &frame->contents.envelope;
    if (envelope->types == 2 && envelope->ints + envelope->counts == 0) {
        MPI_Count lower, span, index_size;
        PMPI_Type_get_true_extent_x(frame->handle, &lower, &span);
        PMPI_Type_size_x(frame->contents.types[1], &index_size);
        frame->pair_offsets[0] = 0;
        frame->pair_offsets[1] = span - index_size;
        frame->lengths = ones;
        frame->offsets = frame->pair_offsets;
    } else if (envelope->combiner == MPI_COMBINER_STRUCT ||
               envelope->combiner == ORIEL_OLD_COMBINER(MPI_COMBINER_STRUCT)) {
        frame->lengths = frame->contents.values + 1;
        frame->offsets = frame->lengths + envelope->types;
    } else {
        frame->lengths = NULL;
        return;
    }
    oriel_list_begin(builder, &frame->members, envelope->types);
    frame->type = (oriel_datatype_t){0};
}

static void take_part(oriel_builder_t *builder, frame_t *frame, const oriel_datatype_t *part)
{
    int64_t i = frame->next_part++;
    if (frame->lengths == NULL) {
        frame->type = *part;
    } else if (frame->lengths[i] > 0 && part->shape.node.size > 0) {
        if (frame->members.whole.node.size == 0)
            frame->type.element = part->element;
        mix_in(&frame->type.element, &part->element);
        oriel_list_add(builder, &frame->members, frame->offsets[i], frame->lengths[i],
                       &part->shape);
    }
}

/* Returns false, with the reason in the builder, if it can't. */
static bool push(decoder_t *decoder, MPI_Datatype handle, const envelope_t *envelope)
{
    oriel_builder_t *builder = decoder->builder;
    if (builder->error == ORIEL_SHAPE_OK && decoder->nesting == ORIEL_DECODE_MAX_NESTING)
        builder->error = ORIEL_SHAPE_TOO_DEEP;
    if (builder->error == ORIEL_SHAPE_OK && !oriel_builder_uses_heap(builder) &&
        ++decoder->part_count > MOST_PARTS_ON_STACK)
        builder->error = ORIEL_SHAPE_NO_ROOM;
    bool is_shallow = decoder->nesting < MOST_PARTS_ON_STACK;
    frame_t *frame = is_shallow ? &decoder->shallow[decoder->nesting]
                                : oriel_builder_borrow(builder, 1, sizeof *frame);
    if (frame == NULL)
        return false;
    frame->contents.envelope = *envelope;
    if (!read_contents(builder, handle, &frame->contents)) {
        if (!is_shallow)
            oriel_builder_return(builder, frame);
        return false;
    }
    frame->outer = decoder->top;
    frame->handle = handle;
    frame->next_part = 0;
    begin_members(builder, frame);
    decoder->top = frame;
    decoder->nesting++;
    return true;
}

/* Builds the type whose parts have all been taken. */
static void pop(decoder_t *decoder, oriel_datatype_t *type)
{
    frame_t *frame = decoder->top;
    if (frame->lengths != NULL)
        oriel_list_end(decoder->builder, &frame->members, &frame->type.shape);
    else
        build_from_one(decoder->builder, &frame->contents, &frame->type.shape);
    oriel_builder_return(decoder->builder, frame->contents.values);

    MPI_Aint lower, extent = 0;
    PMPI_Type_get_extent(frame->handle, &lower, &extent);
    *type = frame->type;
    type->shape.node.extent = extent;
    type->is_predefined = false;
    decoder->top = frame->outer;
    if (--decoder->nesting >= MOST_PARTS_ON_STACK)
        oriel_builder_return(decoder->builder, frame);
}

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = ORIEL_HANDLE_BITS(*(const MPI_Datatype *)left);
    uintptr_t b = ORIEL_HANDLE_BITS(*(const MPI_Datatype *)right);
    return (a > b) - (a < b);
}

static bool remember_part(decoder_t *decoder, MPI_Datatype handle, const oriel_datatype_t *type)
{
    part_t *part = oriel_builder_uses_heap(decoder->builder) ? malloc(sizeof *part) : NULL;
    if (part == NULL)
        return false;
    *part = (part_t){handle, *type};
    if (tsearch(part, &decoder->parts, by_handle) != NULL)
        return true; /* NOLINT(clang-analyzer-unix.Malloc): the tree has the part */
    free(part);
    return false;
}

static void forget_part(void *part)
{
    PMPI_Type_free(&((part_t *)part)->handle);
    free(part);
}

static void decode_unnamed(const decoder_t *decoder, MPI_Datatype handle, int combiner,
                           oriel_datatype_t *type)
{
    oriel_element_t element = oriel_element_learn(handle, combiner);
    oriel_decode_element(&element, decoder->grain, type);
}

/* Describes a part and returns true, or pushes it. Either way this takes over the reference that
 * MPI_Type_get_contents gave, so it is called even after a failure. */
static bool visit_part(decoder_t *decoder, MPI_Datatype handle, oriel_datatype_t *type)
{
    const oriel_element_t *element = oriel_element_known(handle);
    if (element != NULL) {
        oriel_decode_element(element, decoder->grain, type);
        return true;
    }
    part_t **seen = tfind(&handle, &decoder->parts, by_handle);
    if (seen != NULL) {
        *type = (*seen)->type;
    } else {
        envelope_t envelope = read_envelope(handle);
        if (!has_parts(&envelope)) {
            decode_unnamed(decoder, handle, envelope.combiner, type);
            return true;
        }
        if (push(decoder, handle, &envelope))
            return false;
        *type = (oriel_datatype_t){0};
    }
    PMPI_Type_free(&handle);
    return true;
}

/* Runs until the stack is empty. On the way, `type` holds each part in turn. */
static void decode_pushed(decoder_t *decoder, oriel_datatype_t *type)
{
    for (;;) {
        frame_t *frame = decoder->top;
        if (frame->next_part < frame->contents.envelope.types) {
            if (visit_part(decoder, frame->contents.types[frame->next_part], type))
                take_part(decoder->builder, frame, type);
            continue;
        }
        MPI_Datatype handle = frame->handle;
        pop(decoder, type);
        if (decoder->top == NULL)
            return;
        if (!remember_part(decoder, handle, type))
            PMPI_Type_free(&handle);
        take_part(decoder->builder, decoder->top, type);
    }
}

void oriel_decode(oriel_builder_t *builder, MPI_Datatype handle, oriel_grain_t grain,
                  oriel_datatype_t *type)
{
    frame_t shallow[MOST_PARTS_ON_STACK];
    decoder_t decoder = {.builder = builder, .grain = grain, .shallow = shallow};
    envelope_t envelope = read_envelope(handle);
    if (!has_parts(&envelope))
        decode_unnamed(&decoder, handle, envelope.combiner, type);
    else if (push(&decoder, handle, &envelope))
        decode_pushed(&decoder, type);
    else
        *type = (oriel_datatype_t){0};
    if (decoder.parts != NULL)
        tdestroy(decoder.parts, forget_part);
    oriel_shape_flatten(builder, &type->shape);
}
