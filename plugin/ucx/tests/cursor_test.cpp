#include "layouts.h"
#include "support.h"

namespace
{

void expand(Offsets &to, const oriel_vector_t &vector)
{
    for (int64_t row = 0; row < vector.rows; row++)
        append(to, {0}, vector.start + row * vector.stride, vector.length, 1);
}

TEST(Cursor, WalksAnyLayoutsInStepAndInTypeMapOrder)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        SCOPED_TRACE(seed);
        Layouts layouts(seed);
        int count = static_cast<int>(layouts.random(1, 3));
        oriel_cursor_t cursors[3];
        oriel_vector_t vectors[3];
        Offsets wanted[3], got[3];
        size_t common = SIZE_MAX;
        for (int i = 0; i < count; i++) {
            Model model = layouts.make(3);
            oriel_buffer_t buffer = {nullptr, model.layout, layouts.random(1, 5)};
            append(wanted[i], model.bytes, 1000, buffer.count, model.layout->extent);
            oriel_cursor_open(&cursors[i], &buffer, 1000, 0);
            common = std::min(common, wanted[i].size());
            int64_t low, high;
            ASSERT_TRUE(oriel_buffer_span(&buffer, 1000, 0, &low, &high));
            EXPECT_EQ(low, *std::min_element(wanted[i].begin(), wanted[i].end()));
            EXPECT_EQ(high, *std::max_element(wanted[i].begin(), wanted[i].end()) + 1);
        }
        for (int64_t taken = 1; taken > 0;) {
            int64_t limit = layouts.random(1, 80);
            taken = oriel_cursor_take(cursors, count, limit, vectors);
            ASSERT_LE(taken, limit);
            for (int i = 0; i < count && taken > 0; i++)
                expand(got[i], vectors[i]);
        }
        for (int i = 0; i < count; i++) {
            wanted[i].resize(common);
            ASSERT_EQ(got[i], wanted[i]);
        }
    }
}

void expand(Offsets &to, const oriel_piece_t &piece)
{
    if (piece.runs.count == 0)
        expand(to, piece.vector);
    for (int64_t row = 0; row < piece.vector.rows; row++) {
        for (int64_t i = 0; i < piece.runs.count; i++) {
            oriel_vector_t column = oriel_piece_column(&piece, i);
            EXPECT_GE(piece.runs.offsets[i], 0);
            EXPECT_LE(piece.runs.offsets[i] + column.length, piece.width);
            append(to, {0}, column.start + row * column.stride, column.length, 1);
        }
    }
}

TEST(Cursor, CutsPiecesAtAnyByteAndAnyNumberOfRuns)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        SCOPED_TRACE(seed);
        Layouts layouts(seed);
        Model model = layouts.make(2, 12);
        oriel_buffer_t buffer = {nullptr, model.layout, layouts.random(1, 6)};
        Offsets wanted, got;
        append(wanted, model.bytes, 1000, buffer.count, model.layout->extent);
        oriel_cursor_t cursor;
        oriel_piece_t piece;
        oriel_cursor_open_pieces(&cursor, &buffer, 1000, 0);
        for (;;) {
            int64_t limit = layouts.random(1, seed % 2 ? 40 : 900), most = layouts.random(1, 20);
            size_t before = got.size();
            int64_t taken = oriel_cursor_take_piece(&cursor, limit, most, &piece);
            if (taken == 0)
                break;
            ASSERT_LE(taken, limit);
            ASSERT_LE(piece.runs.count, most);
            expand(got, piece);
            ASSERT_EQ(got.size(), before + taken);
        }
        ASSERT_EQ(got, wanted);
    }
}

TEST(Cursor, TakesAVectorAgainstAdjacentBytesInOneStep)
{
    const int64_t rows = INT64_C(1) << 33;
    oriel_layout_t run = {ORIEL_LAYOUT_RUN, 8, 24, 0, 8, 0, 0, 0, {}, nullptr};
    oriel_buffer_t strided = {nullptr, &run, rows}, flat = {};
    oriel_cursor_t cursors[2];
    oriel_vector_t vectors[2];
    oriel_cursor_open(&cursors[0], &strided, 0, 0);
    oriel_cursor_open(&cursors[1], &flat, 0, 8 * rows);
    EXPECT_EQ(oriel_cursor_take(cursors, 2, INT64_MAX, vectors), 8 * rows);
    EXPECT_EQ(vectors[0].stride, 24);
    EXPECT_EQ(vectors[1].stride, 8);
    EXPECT_EQ(oriel_cursor_take(cursors, 2, INT64_MAX, vectors), 0);
}

TEST(Cursor, HasRoomForTheDeepestLayout)
{
    std::vector<oriel_layout_t> nodes(ORIEL_LAYOUT_MAX_DEPTH);
    std::vector<oriel_block_t> blocks(2 * nodes.size());
    nodes[0] = {ORIEL_LAYOUT_RUN, 1, 2, 0, 1, 0, 0, 0, {}, nullptr};
    for (size_t i = 1; i < nodes.size(); i++) {
        blocks[2 * i] = {1, 2, &nodes[i - 1]};
        blocks[2 * i + 1] = {0, 1, nullptr};
        nodes[i] = {ORIEL_LAYOUT_LIST, 0, 0, 0, 0, 0, 2, 0, {}, &blocks[2 * i]};
    }
    oriel_buffer_t buffer = {nullptr, &nodes.back(), 2};
    oriel_cursor_t cursor;
    oriel_vector_t vector;
    oriel_cursor_open(&cursor, &buffer, 0, 0);
    ASSERT_EQ(oriel_cursor_take(&cursor, 1, 1, &vector), 1);
    EXPECT_EQ(vector.start, ORIEL_LAYOUT_MAX_DEPTH - 1);
    EXPECT_LE(cursor.depth, 2 * ORIEL_LAYOUT_MAX_DEPTH);
}

TEST(Cursor, NoticesSpansThatOverflow)
{
    int64_t low, high;
    for (oriel_vector_t vector : {oriel_vector_t{INT64_MAX, 1, 1, 0},
                                  {0, 1, INT64_MAX, 2},
                                  {-2, 1, 2, INT64_MIN + 1},
                                  {8, 8, 3, INT64_MAX / 2}})
        EXPECT_FALSE(oriel_vector_span(&vector, &low, &high)) << vector.start;
}

} // namespace
