// The builder against a model that lists the offset of every byte.
#include "datatype/flatten.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>
#include <vector>

namespace
{

using Offsets = std::vector<int64_t>;

void append(Offsets &to, const Offsets &from, int64_t offset, int64_t count, int64_t stride)
{
    for (int64_t i = 0; i < count; i++) {
        for (int64_t byte : from)
            to.push_back(offset + i * stride + byte);
    }
}

Offsets flatten(const oriel_runs_t &runs, int64_t low)
{
    Offsets bytes;
    EXPECT_TRUE(runs.length > 0 || runs.totals[0] == 0);
    for (int64_t i = 0; i < runs.count; i++)
        append(bytes, {0}, low + runs.offsets[i],
               runs.length > 0 ? runs.length : runs.totals[i + 1] - runs.totals[i], 1);
    return bytes;
}

// Lists a layout's bytes, and checks what layout.h promises of each node.
Offsets flatten(const oriel_layout_t &node, int depth_left)
{
    EXPECT_GT(depth_left, 0);
    Offsets bytes;
    if (node.kind == ORIEL_LAYOUT_RUN)
        append(bytes, {0}, node.offset, node.size, 1);
    if (node.kind == ORIEL_LAYOUT_STRIDE)
        append(bytes, flatten(*node.child, depth_left - 1), node.offset, node.count, node.stride);
    for (int64_t i = 0; node.kind == ORIEL_LAYOUT_LIST && i < node.count; i++) {
        const oriel_block_t &block = node.blocks[i];
        EXPECT_GT(block.length, 0);
        append(bytes, block.child != nullptr ? flatten(*block.child, depth_left - 1) : Offsets{0},
               node.offset + block.offset, block.length,
               block.child != nullptr ? block.child->extent : 1);
    }
    EXPECT_EQ(node.size, static_cast<int64_t>(bytes.size()));
    EXPECT_FALSE(bytes.empty());
    if (node.kind == ORIEL_LAYOUT_LIST && node.runs != nullptr) {
        EXPECT_EQ(flatten(*node.runs, node.low), bytes);
    }
    if (!bytes.empty()) {
        EXPECT_EQ(node.low, *std::min_element(bytes.begin(), bytes.end()));
        EXPECT_EQ(node.high, *std::max_element(bytes.begin(), bytes.end()) + 1);
    }
    return bytes;
}

struct Sample {
    oriel_shape_t shape;
    Offsets bytes;
};

class Shape : public testing::Test
{
  protected:
    oriel_builder_t builder{};
    std::mt19937 random;

    void TearDown() override
    {
        oriel_builder_destroy(&builder);
    }

    static oriel_shape_t run(int64_t size)
    {
        oriel_shape_t shape;
        oriel_shape_set_run(&shape, size, size);
        return shape;
    }

    int64_t between(int64_t low, int64_t high)
    {
        return low + static_cast<int64_t>(random() % (high - low + 1));
    }

    // Often one at which copies join, since that is where the builder has choices to make.
    int64_t any_stride(const oriel_layout_t &node)
    {
        const int64_t strides[] = {node.size, node.count * node.stride, between(-20, 40)};
        return strides[between(0, 2)];
    }

    Sample repeated(int levels)
    {
        Sample part = sample(levels), whole = {part.shape, {}};
        int64_t count = between(0, 4), stride = any_stride(part.shape.node), shift = between(-3, 3);
        oriel_shape_repeat(&builder, &whole.shape, count, stride);
        oriel_shape_shift(&builder, &whole.shape, shift);
        append(whole.bytes, part.bytes, shift, count, stride);
        return whole;
    }

    Sample listed(int levels)
    {
        Sample part = sample(levels), whole{};
        int64_t count = between(0, 4), offset = between(-9, 9), length = between(1, 3);
        oriel_list_t list;
        oriel_list_begin(&builder, &list, count);
        for (int64_t i = 0; i < count; i++) {
            int64_t extent = part.shape.node.extent;
            oriel_list_add(&builder, &list, offset, length, &part.shape);
            append(whole.bytes, part.bytes, offset, length, extent);
            offset += between(0, 1) == 0 ? length * extent : 16;
            if (between(0, 3) == 0)
                length = between(0, 3);
            if (between(0, 3) == 0)
                part = sample(levels);
        }
        oriel_list_end(&builder, &list, &whole.shape);
        return whole;
    }

    Sample indexed(int levels)
    {
        Sample part = sample(levels), whole = {part.shape, {}};
        int64_t lengths[5], offsets[5], extent = part.shape.node.extent;
        const oriel_indices_t indices = {between(0, 5), between(0, 1) == 0 ? 1 : extent, lengths,
                                         offsets, between(0, 1) == 0};
        for (int64_t i = 0; i < indices.count; i++) {
            lengths[i] = between(0, 3), offsets[i] = between(-4, 4);
            append(whole.bytes, part.bytes, offsets[i] * indices.unit,
                   lengths[indices.has_one_length ? 0 : i], extent);
        }
        oriel_shape_index(&builder, &whole.shape, &indices);
        return whole;
    }

    Sample distributed(int levels)
    {
        Sample part = sample(levels), whole = {part.shape, {}};
        oriel_cycle_t cycle = {between(1, 9), between(1, 4), between(1, 3), 0};
        cycle.coord = between(0, cycle.procs - 1);
        int64_t stride = any_stride(part.shape.node);
        oriel_shape_distribute(&builder, &whole.shape, cycle, stride);
        for (int64_t cell = 0; cell < cycle.cells; cell++) {
            if (cell / cycle.block % cycle.procs == cycle.coord)
                append(whole.bytes, part.bytes, cell * stride, 1, 0);
        }
        return whole;
    }

    // One more constructor: a list of `whole`, and a small part before or after it.
    void wrap(Sample &whole, int64_t length)
    {
        Sample side = sample(static_cast<int>(between(0, 2))), made{};
        const int64_t own_place = between(0, 1);
        oriel_list_t list;
        oriel_list_begin(&builder, &list, 2);
        for (int64_t place = 0; place < 2; place++) {
            const Sample &part = place == own_place ? whole : side;
            const int64_t offset = between(-50, 50), copies = place == own_place ? length : 1;
            oriel_list_add(&builder, &list, offset, copies, &part.shape);
            append(made.bytes, part.bytes, offset, copies, part.shape.node.extent);
        }
        oriel_list_end(&builder, &list, &made.shape);
        made.shape.node.extent = between(-5, 60);
        whole = made;
    }

    // `first`, a byte, and then `second` if there is one.
    oriel_shape_t joined(const oriel_shape_t &first, const oriel_shape_t *second)
    {
        oriel_shape_t byte = run(1), whole{};
        oriel_list_t list;
        oriel_list_begin(&builder, &list, 3);
        oriel_list_add(&builder, &list, 5, 1, &first);
        oriel_list_add(&builder, &list, 0, 1, &byte);
        if (second != nullptr)
            oriel_list_add(&builder, &list, 9, 1, second);
        oriel_list_end(&builder, &list, &whole);
        return whole;
    }

    Sample sample(int levels)
    {
        Sample made = {run(between(1, 4)), {}};
        int64_t choice = between(0, 5);
        if (levels == 0)
            append(made.bytes, {0}, 0, made.shape.node.size, 1);
        else if (choice == 0)
            made = distributed(levels - 1);
        else if (choice == 5)
            made = indexed(levels - 1);
        else
            made = choice <= 2 ? repeated(levels - 1) : listed(levels - 1);
        made.shape.node.extent = any_stride(made.shape.node);
        return made;
    }

    void expect_bytes(const Sample &made)
    {
        EXPECT_EQ(made.shape.node.size > 0 ? flatten(made.shape.node, made.shape.depth) : Offsets{},
                  made.bytes);
    }
};

TEST_F(Shape, RandomShapesOnTheHeapMatchTheModel)
{
    for (unsigned seed = 0; seed < 10000 && !HasFailure(); seed++) {
        SCOPED_TRACE(seed);
        random.seed(seed);
        expect_bytes(sample(static_cast<int>(seed % 5)));
        EXPECT_EQ(builder.error, ORIEL_SHAPE_OK);
        oriel_builder_destroy(&builder);
    }
}

TEST_F(Shape, RandomShapesInABufferMatchTheModelOrReportNoRoom)
{
    int fitted = 0, overflowed = 0;
    for (unsigned seed = 0; seed < 5000 && !HasFailure(); seed++) {
        SCOPED_TRACE(seed);
        random.seed(seed);
        std::vector<int64_t> buffer(1 + seed % 97);
        builder = oriel_builder_on(buffer.data(), buffer.size() * sizeof(int64_t));
        Sample made = sample(3);
        EXPECT_EQ(builder.chunks, nullptr);
        if (builder.error == ORIEL_SHAPE_OK)
            expect_bytes(made);
        else
            EXPECT_EQ(builder.error, ORIEL_SHAPE_NO_ROOM);
        (builder.error == ORIEL_SHAPE_OK ? fitted : overflowed)++;
    }
    EXPECT_GT(fitted, 500);
    EXPECT_GT(overflowed, 500);
}

TEST_F(Shape, AdjacentCopiesAreOneRunAndTakeNoMemory)
{
    oriel_shape_t shape = run(8);
    oriel_shape_repeat(&builder, &shape, 1000, 8);
    oriel_shape_repeat(&builder, &shape, INT64_C(1) << 32, 8000);
    EXPECT_EQ(shape.node.kind, ORIEL_LAYOUT_RUN);
    EXPECT_EQ(shape.node.size, INT64_C(8000) << 32);
    EXPECT_EQ(builder.chunks, nullptr);
}

TEST_F(Shape, StridesThatContinueEachOtherMerge)
{
    oriel_shape_t shape = run(8);
    oriel_shape_repeat(&builder, &shape, 10, 16);
    oriel_shape_repeat(&builder, &shape, 7, 160);
    EXPECT_EQ(shape.depth, 2);
    EXPECT_EQ(shape.node.count, 70);
}

TEST_F(Shape, AListOfEvenlySpacedPairsIsOneStride)
{
    const oriel_shape_t cell = run(4);
    oriel_shape_t shape{};
    oriel_list_t list;
    oriel_list_begin(&builder, &list, 20000);
    for (int64_t i = 0; i < 20000; i++)
        oriel_list_add(&builder, &list, 100 + i / 2 * 24 + i % 2 * 4, 1, &cell);
    oriel_list_end(&builder, &list, &shape);
    ASSERT_EQ(shape.node.kind, ORIEL_LAYOUT_STRIDE);
    EXPECT_EQ(shape.node.count, 10000);
    EXPECT_EQ(shape.node.offset, 100);
    EXPECT_EQ(shape.node.child->size, 8);
}

TEST_F(Shape, AListHasATableUnlessItsRunsAreLongOrFarOutnumberItsBlocks)
{
    const int64_t lengths[] = {1, 1, 1}, offsets[] = {0, 5, 2};
    const int64_t cases[][3] = {{8, 1, 3}, {8, 4, 12}, {8, 1000, 0}, {1 << 20, 1, 0}};
    for (const auto &[size, copies, runs] : cases) {
        oriel_shape_t shape = run(size);
        oriel_shape_repeat(&builder, &shape, copies, 2 * size);
        shape.node.extent = 2 * size * copies;
        const oriel_indices_t indices = {3, shape.node.extent, lengths, offsets, false};
        oriel_shape_index(&builder, &shape, &indices);
        ASSERT_EQ(shape.node.kind, ORIEL_LAYOUT_LIST);
        EXPECT_EQ(shape.node.runs != nullptr ? shape.node.runs->count : 0, runs);
    }
}

TEST_F(Shape, IndicesThatWouldOverflowAreRefused)
{
    const int64_t limit = ORIEL_SHAPE_LIMIT;
    const int64_t cases[][3] = {{INT64_MAX, 0, 1}, {limit / 8, 0, 1}, {1, INT64_MAX, 1},
                                {1, INT64_MIN, 1}, {1, limit, 8},     {1, limit - 8, 1},
                                {1, -limit, 1}};
    for (const auto &[length, offset, unit] : cases) {
        oriel_shape_t shape = run(8);
        const oriel_indices_t indices = {1, unit, &length, &offset, true};
        builder.error = ORIEL_SHAPE_OK;
        oriel_shape_index(&builder, &shape, &indices);
        EXPECT_EQ(builder.error, ORIEL_SHAPE_TOO_LARGE) << length << " " << offset;
        EXPECT_EQ(shape.node.size, 0);
    }
}

TEST_F(Shape, AHugeCyclicDimensionIsAFewNodes)
{
    oriel_shape_t shape = run(8);
    oriel_shape_distribute(&builder, &shape, {(INT64_C(6) << 40) + 1, 3, 2, 0}, 8);
    EXPECT_EQ(shape.node.size, (INT64_C(24) << 40) + 8);
    EXPECT_EQ(shape.node.count, 2);
    EXPECT_EQ(shape.depth, 3);
}

TEST_F(Shape, FlatteningKeepsEveryByteInOrder)
{
    for (int trial = 0; trial < 20; trial++) {
        Sample whole = sample(1);
        for (int level = 1; level <= 200; level++) {
            wrap(whole, level % 70 == 0 ? 2 : 1);
            if (level % 90 == 0) {
                Offsets once;
                once.swap(whole.bytes);
                oriel_shape_repeat(&builder, &whole.shape, 2, 77);
                append(whole.bytes, once, 0, 2, 77);
            }
        }
        ASSERT_GT(whole.shape.depth, ORIEL_LAYOUT_MAX_DEPTH);
        oriel_shape_flatten(&builder, &whole.shape);
        ASSERT_EQ(builder.error, ORIEL_SHAPE_OK);
        ASSERT_LE(whole.shape.depth, ORIEL_LAYOUT_MAX_DEPTH);
        ASSERT_EQ(flatten(whole.shape.node, whole.shape.depth), whole.bytes) << trial;
    }
}

TEST_F(Shape, ALongChainBecomesOneList)
{
    const int levels = 100000;
    oriel_shape_t shape = run(2);
    for (int level = 0; level < levels; level++)
        shape = joined(shape, nullptr);
    oriel_shape_flatten(&builder, &shape);
    EXPECT_EQ(shape.depth, 1);
    EXPECT_EQ(shape.node.count, levels + 1);
    EXPECT_EQ(shape.node.size, levels + 2);
}

// Unrolled, either would have 2^57 blocks.
TEST_F(Shape, FlatteningUnrollsNeitherSharedPartsNorStrides)
{
    for (const bool by_stride : {false, true}) {
        oriel_shape_t shape = run(2);
        for (int level = 0; level < 57; level++) {
            if (by_stride)
                oriel_shape_repeat(&builder, &shape, 2, 7);
            shape = joined(joined(shape, by_stride ? nullptr : &shape), nullptr);
        }
        const int64_t size = shape.node.size;
        ASSERT_GT(shape.depth, ORIEL_LAYOUT_MAX_DEPTH);
        oriel_shape_flatten(&builder, &shape);
        EXPECT_EQ(builder.error, ORIEL_SHAPE_OK);
        EXPECT_LE(shape.depth, ORIEL_LAYOUT_MAX_DEPTH);
        EXPECT_EQ(shape.node.size, size);
    }
}

TEST_F(Shape, SizesAndOffsetsThatWouldOverflowAreRefused)
{
    const int64_t cases[][3] = {{INT64_MAX, 8, 0},
                                {3, INT64_MAX, 0},
                                {3, INT64_MIN, 0},
                                {1, 0, INT64_MAX},
                                {1, 0, INT64_MIN},
                                {INT64_MAX / 2, 0, 0},
                                {2, ORIEL_SHAPE_LIMIT - 9, 2}};
    for (const auto &each : cases) {
        oriel_shape_t shape = run(8);
        builder.error = ORIEL_SHAPE_OK;
        oriel_shape_repeat(&builder, &shape, each[0], each[1]);
        oriel_shape_shift(&builder, &shape, each[2]);
        EXPECT_EQ(builder.error, ORIEL_SHAPE_TOO_LARGE) << each[0] << " " << each[1];
        EXPECT_EQ(shape.node.size, 0);
    }
}

} // namespace
