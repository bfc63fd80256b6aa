extern "C" {
#include "race/touch.h"
}

#include <gtest/gtest.h>
#include <map>
#include <random>

namespace
{

/* Each byte, with where in an element of `unit` bytes it lies. */
std::map<int64_t, int64_t> bytes_of(const oriel_vector_t &rows, int64_t unit)
{
    std::map<int64_t, int64_t> bytes;
    for (int64_t row = 0; row < rows.rows; row++) {
        for (int64_t at = 0; at < rows.length; at++)
            bytes[rows.start + row * rows.stride + at] = at % unit;
    }
    return bytes;
}

class Touches : public testing::TestWithParam<oriel_type_t>
{
  protected:
    std::mt19937 dice{2};
    bool are_accumulates = GetParam() != ORIEL_TYPE_COUNT;
    int64_t unit = are_accumulates ? oriel_type_sizes[GetParam()] : 1;

    int64_t roll(int64_t limit)
    {
        return static_cast<int64_t>(dice()) % limit;
    }

    /* Only the rows of a get may overlap each other. */
    oriel_vector_t roll_rows()
    {
        int64_t length = unit * (1 + roll(4)), stride = (are_accumulates ? length : 0) + roll(14);
        return {1000 + roll(60), length, 1 + roll(9), roll(3) == 0 ? -stride : stride};
    }

    oriel_touch_t write_of(const oriel_vector_t &rows)
    {
        oriel_touch_t touch = {};
        touch.rows = oriel_rows_normalize(rows);
        touch.role = ORIEL_ROLE_TARGET;
        touch.type = GetParam();
        touch.writes = true;
        return touch;
    }
};

TEST_P(Touches, ConflictExactlyOnTheBytesThatTheyShareOutOfStep)
{
    int conflicts = 0;
    for (int turn = 0; turn < 30000; turn++) {
        oriel_vector_t a = roll_rows(), b = roll_rows();
        auto a_bytes = bytes_of(a, unit), b_bytes = bytes_of(b, unit);
        auto clashes = [&](int64_t at) {
            return a_bytes.count(at) > 0 && b_bytes.count(at) > 0 &&
                   (!are_accumulates || a_bytes[at] != b_bytes[at]);
        };
        bool wanted = false;
        for (const auto &[at, place] : a_bytes)
            wanted |= clashes(at);
        oriel_touch_t first = write_of(a), second = write_of(b);
        int64_t low = 0, high = 0;
        ASSERT_EQ(oriel_touches_conflict(&first, &second, &low, &high), wanted) << "turn " << turn;
        ASSERT_EQ(low < high, wanted);
        for (int64_t at = low; at < high; at++)
            ASSERT_TRUE(clashes(at)) << "turn " << turn;
        conflicts += wanted;
    }
    EXPECT_GT(conflicts, 3000);
    EXPECT_LT(conflicts, 27000);
}

INSTANTIATE_TEST_SUITE_P(Types, Touches,
                         testing::Values(ORIEL_TYPE_COUNT, ORIEL_TYPE_INT16, ORIEL_TYPE_FLOAT));

} // namespace
