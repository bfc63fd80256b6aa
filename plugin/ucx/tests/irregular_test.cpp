// Irregular layouts on every side, on the rig, and the records that carry them.
#include "layouts.h"

#include <cstring>
#include <gtest/gtest.h>

extern "C" {
#include "rig.h"
}

namespace
{

const oriel_device_v1_t &device = oriel_device_v1;
constexpr int64_t window_bytes = 1 << 20, middle = window_bytes / 2;

using Bytes = std::vector<char>;

Bytes pattern(int first)
{
    Bytes data(window_bytes);
    for (int64_t i = 0; i < 251; i++)
        data[i] = static_cast<char>(first + i);
    for (int64_t done = 251; done < window_bytes; done *= 2)
        memcpy(&data[done], data.data(), std::min(done, window_bytes - done));
    return data;
}

void attach(int64_t offset, int64_t bytes)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the rig's addresses are offsets
    ASSERT_EQ(device.MPID_Win_attach(rig.target, reinterpret_cast<void *>(offset), bytes),
              ORIEL_OK);
}

// Describes at least `bytes` around the middle of a buffer, and gives their offsets.
Offsets make_side(Layouts &layouts, int64_t bytes, oriel_buffer_t &buffer)
{
    for (;;) {
        Offsets offsets;
        Model model = layouts.make(2, layouts.random(0, 2) ? 6 : 2500);
        const oriel_layout_t &node = *model.layout;
        if (layouts.random(0, 4) == 0) {
            append(offsets, {0}, middle, bytes, 1);
            return offsets;
        }
        int64_t count = (bytes + node.size - 1) / node.size;
        if (std::abs(node.extent) * count + node.high - node.low < middle / 2) {
            buffer.layout = &node, buffer.count = count;
            append(offsets, model.bytes, middle, count, node.extent);
            return offsets;
        }
    }
}

enum Verb { PUT, GET, ACCUMULATE, FETCH, VERBS };

void check_random_operation(uint64_t seed, Verb verb)
{
    Bytes origin = pattern(1), result = pattern(2), window = pattern(3), fetched = result;
    memcpy(rig.memory, window.data(), window_bytes);
    oriel_access_t access = {};
    access.rank = 1, access.disp = middle, access.type = ORIEL_TYPE_UINT8, access.op = ORIEL_OP_SUM;
    access.origin.address = &origin[middle], access.result.address = &result[middle];
    bool is_defined = true;
    { // The layouts are gone before the operation completes.
        Layouts layouts(seed);
        access.bytes = layouts.random(1, layouts.random(0, 3) ? 3000 : 70000);
        Offsets at = make_side(layouts, access.bytes, access.target);
        Offsets from = make_side(layouts, access.bytes, access.origin);
        Offsets to = make_side(layouts, access.bytes, access.result);
        if (seed % 3 == 0) { // one type on every side
            from = to = at;
            access.origin.layout = access.result.layout = access.target.layout;
            access.origin.count = access.result.count = access.target.count;
        }
        Bytes is_updated(window_bytes);
        for (int64_t i = 0; i < access.bytes; i++) {
            if (verb == GET || verb == FETCH)
                fetched[to[i]] = window[at[i]];
            if (verb != GET)
                window[at[i]] =
                    static_cast<char>(origin[from[i]] + (verb == PUT ? 0 : window[at[i]]));
            is_defined &= verb != FETCH || is_updated[at[i]] == 0;
            is_updated[at[i]] = 1;
        }
        const auto entries = {device.MPID_Put, device.MPID_Get, device.MPID_Accumulate,
                              device.MPID_Get_accumulate};
        ASSERT_EQ(entries.begin()[verb](rig.origin, &access), ORIEL_OK) << rig.failure;
    }
    ASSERT_EQ(device.MPID_Win_flush(rig.origin, 1), ORIEL_OK) << rig.failure;
    ASSERT_EQ(memcmp(rig.memory, window.data(), window_bytes), 0);
    ASSERT_TRUE(!is_defined ||
                result == fetched); // a byte that is updated twice has no one old value
}

TEST(Irregular, AnyLayoutsMoveTheirBytesInTypeMapOrder)
{
    uint64_t seed = 0;
    for (rig_place_t place : {RIG_MAPPED, RIG_PRIVATE, RIG_TCP, RIG_RDMA}) {
        rig_open(place, place == RIG_RDMA, window_bytes);
        for (int64_t start = 0; place == RIG_RDMA && start < window_bytes; start += 4096)
            attach(start + 1, start + 4096 < window_bytes ? 4096 : 4095);
        for (int round = 0; round < (place == RIG_MAPPED ? 200 : 60) && !HasFailure(); round++) {
            SCOPED_TRACE(++seed);
            check_random_operation(seed, static_cast<Verb>(round % VERBS));
        }
        EXPECT_EQ(rig.dropped, 0);
        rig_close();
    }
}

// A word at each of the offsets, of which the first is the least and the last the greatest.
struct Words {
    explicit Words(Offsets given) : offsets(std::move(given))
    {
        int64_t count = static_cast<int64_t>(offsets.size());
        for (int64_t offset : offsets)
            blocks.push_back({offset, 8, nullptr});
        runs = {count, 8, offsets.data(), nullptr};
        layout = {ORIEL_LAYOUT_LIST, 8 * count, 0, 0, offsets.back() + 8, 0, count, 0, {},
                  blocks.data()};
        layout.runs = &runs;
    }

    oriel_status_t start(decltype(device.MPID_Put) entry, int64_t disp, Bytes &buffer) const
    {
        oriel_access_t access = {};
        access.rank = 1, access.disp = disp, access.bytes = layout.size;
        access.target = {nullptr, &layout, 1};
        access.origin.address = access.result.address = buffer.data();
        return entry(rig.origin, &access);
    }

    Offsets offsets;
    std::vector<oriel_block_t> blocks;
    oriel_runs_t runs;
    oriel_layout_t layout;
};

Offsets every_other_word(int64_t count)
{
    Offsets offsets;
    append(offsets, {0}, 0, count, 16);
    return offsets;
}

TEST(Irregular, ABlockAddsFourBytesToABatch)
{
    rig_open(RIG_TCP, false, window_bytes);
    Bytes data = pattern(1);
    ASSERT_EQ(Words(every_other_word(10000)).start(device.MPID_Put, 0, data), ORIEL_OK);
    ASSERT_EQ(device.MPID_Win_flush(rig.origin, 1), ORIEL_OK);
    EXPECT_EQ(rig.messages, 2);
    rig_close();
}

// The gaps between regions do no harm, but the very last word lies in one.
TEST(Irregular, OneRunOutsideTheRegionsRefusesThemAll)
{
    rig_open(RIG_TCP, true, window_bytes);
    Offsets offsets = every_other_word(30000);
    offsets.erase(offsets.begin() + 100, offsets.begin() + 200);
    const Words words(offsets);
    attach(64, 1600 - 8);
    attach(64 + 3200, offsets.back() - 3200 + 7);
    Bytes data = pattern(1);
    for (auto entry : {device.MPID_Put, device.MPID_Get}) {
        words.start(entry, 64, data);
        EXPECT_EQ(device.MPID_Win_flush(rig.origin, 1), ORIEL_ERR_RMA_RANGE);
        EXPECT_TRUE(Bytes(rig.memory, rig.memory + window_bytes) == Bytes(window_bytes));
        EXPECT_TRUE(data == pattern(1));
    }
    attach(64 + offsets.back() + 7, 1);
    words.start(device.MPID_Put, 64, data);
    EXPECT_EQ(device.MPID_Win_flush(rig.origin, 1), ORIEL_OK);
    EXPECT_EQ(memcmp(rig.memory + 64 + offsets.back(), &data[words.layout.size - 8], 8), 0);
    rig_close();
}

} // namespace
