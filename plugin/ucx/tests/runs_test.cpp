// A record's table of runs.
#include "support.h"

extern "C" {
#include "proto/message_runs.h"
}

namespace
{

class Runs : public testing::Test
{
  protected:
    // Three runs, of 8, 4 and 12 bytes unless they all have `length`.
    void write(int64_t last_offset, int64_t length = 0)
    {
        offsets[2] = last_offset;
        given = {{0, 24, 1, 0}, {3, length, offsets, totals}, last_offset + 12};
        wire.assign(oriel_runs_wire_size(&given, 3), 1);
        oriel_runs_write(&given, wire.data());
    }

    bool read(int64_t element = 4, int64_t row = 24)
    {
        got = {{0, row, 1, 0}, {}, 0};
        int64_t size = static_cast<int64_t>(wire.size());
        return oriel_runs_read(wire.data(), size, element, &room, &got) == size;
    }

    int64_t offsets[3] = {40, 0}, totals[4] = {100, 108, 112, 124};
    std::vector<char> wire;
    oriel_piece_t given, got;
    oriel_runs_room_t room;
};

TEST_F(Runs, SurviveTheWireHoweverFarApart)
{
    for (int64_t last : {INT64_C(64), INT64_C(0xfffffff3), INT64_C(1) << 32, INT64_C(1) << 60}) {
        for (int64_t length : {0, 8}) {
            write(last, length);
            ASSERT_TRUE(read()) << last;
            EXPECT_EQ(got.width, last + (length > 0 ? length : 12));
            for (int64_t i = 0; i < 3; i++) {
                EXPECT_EQ(got.runs.offsets[i], offsets[i]);
                EXPECT_EQ(oriel_runs_length(&got.runs, i), oriel_runs_length(&given.runs, i));
            }
        }
    }
}

TEST_F(Runs, MustBeWholeElementsThatAddUpToARow)
{
    for (int64_t length : {0, 8}) {
        write(64, length);
        EXPECT_FALSE(read(4, 20));
        EXPECT_FALSE(read(4, 28));
        EXPECT_FALSE(read(12));
        EXPECT_EQ(read(8), length == 8);
    }
    totals[2] = totals[1];
    write(64);
    EXPECT_FALSE(read());
}

TEST_F(Runs, MustBeCompleteAndWithinTheirLimits)
{
    write(INT64_MAX - 12);
    EXPECT_FALSE(read());
    for (write(64); wire.pop_back(), !wire.empty();)
        EXPECT_EQ(oriel_runs_read(wire.data(), static_cast<int64_t>(wire.size()), 4, &room, &given),
                  0);
    for (oriel_record_runs_t header :
         {oriel_record_runs_t{0, 4, 1}, {ORIEL_RECORD_RUNS_MAX + 1, 4, 1}, {1, 2, 1}}) {
        wire.assign(1 << 16, 0);
        memcpy(wire.data(), &header, sizeof header);
        got.vector.length = header.count;
        EXPECT_EQ(oriel_runs_read(wire.data(), 1 << 16, 1, &room, &got), 0);
    }
}

} // namespace
