#include "support.h"

#include <map>
#include <set>

namespace
{

class Regions : public testing::Test
{
  protected:
    void SetUp() override
    {
        start_device();
    }
    void TearDown() override
    {
        oriel_regions_destroy(&regions);
    }
    bool add(int64_t start, int64_t end)
    {
        return oriel_regions_add(&regions, {start, end, 7, 0}) == ORIEL_OK;
    }
    bool remove(int64_t base)
    {
        return oriel_regions_remove(&regions, base) != ORIEL_REGION_NOT_ATTACHED;
    }
    // The start of the region that holds `address`, or -1.
    int64_t start_of(int64_t address)
    {
        oriel_region_t region;
        bool found = oriel_regions_find(&regions, nullptr, address, &region) == ORIEL_LOOKUP_FOUND;
        return found ? region.start : -1;
    }
    bool covers(oriel_vector_t vector)
    {
        return oriel_regions_cover(&regions, nullptr, &vector) == ORIEL_LOOKUP_FOUND;
    }
    oriel_regions_t regions{};
};

using RegionsConcurrency = Regions;

TEST_F(Regions, AgreeWithAModelOfEveryByte)
{
    constexpr int64_t space = 600;
    Random random(2);
    std::vector<int64_t> owner(space + 200, -1);
    for (int step = 0; step < 30000; step++) {
        int64_t start = random(0, space), end = start + random(1, 24);
        auto first = owner.begin() + start, last = owner.begin() + end;
        if (random(0, 2) > 0) {
            bool is_free = std::count(first, last, -1) == end - start;
            ASSERT_EQ(add(start, end), is_free);
            if (is_free)
                std::fill(first, last, start);
        } else {
            ASSERT_EQ(remove(start), owner[start] == start);
            std::replace(owner.begin(), owner.end(), start, INT64_C(-1));
        }
        ASSERT_EQ(start_of(end), owner[end]);
        oriel_vector_t vector = {random(100, space), random(1, 6), random(1, 4), random(-30, 30)};
        bool is_covered = true;
        for (int64_t i = 0; i < vector.rows * vector.length; i++)
            is_covered &=
                owner[vector.start + i / vector.length * vector.stride + i % vector.length] >= 0;
        ASSERT_EQ(covers(vector), is_covered) << "step " << step;
    }
}

TEST_F(Regions, NestedAttachesAgreeWithACountForEveryByte)
{
    constexpr int64_t space = 120;
    Random random(3);
    std::multiset<std::pair<int64_t, int64_t>> attaches;
    std::vector<int> counts(space + 41);
    for (int step = 0; step < 30000; step++) {
        int64_t start = random(0, space), end = start + random(1, random(1, 40));
        int change = 0;
        if (random(0, 3) == 0) {
            bool is_inside = start_of(start) >= 0 && start_of(start) == start_of(end - 1);
            ASSERT_EQ(oriel_regions_nest(&regions, start, end) == ORIEL_OK, is_inside);
            change = is_inside || add(start, end);
            if (change != 0)
                attaches.emplace(start, end);
        } else {
            auto shortest = attaches.lower_bound({start, 0});
            bool is_attached = shortest != attaches.end() && shortest->first == start;
            int64_t region = start_of(start), result = oriel_regions_remove(&regions, start);
            ASSERT_EQ(result != ORIEL_REGION_NOT_ATTACHED, is_attached);
            if (!is_attached)
                continue;
            end = shortest->second;
            bool uncovers = std::count(counts.begin() + start, counts.begin() + end, 1) > 0;
            ASSERT_TRUE(result == region || (result == ORIEL_REGION_STAYS && !uncovers));
            attaches.erase(shortest);
            change = -1;
        }
        for (int64_t byte = start; byte < end; byte++)
            counts[byte] += change;
        for (int64_t byte = 0; byte < space + 41; byte++)
            ASSERT_EQ(start_of(byte) >= 0, counts[byte] > 0) << "step " << step;
    }
}

TEST_F(Regions, HaveNoFixedLimit)
{
    constexpr int64_t count = 200000;
    for (int64_t i = count; i > 0; i--)
        ASSERT_TRUE(add(16 * i, 16 * i + 8));
    EXPECT_TRUE(covers({16, 8, count, 16}));
    EXPECT_FALSE(covers({16, 8, count + 1, 16}));
    for (int64_t i = 1; i <= count; i++)
        ASSERT_TRUE(remove(16 * i));
    EXPECT_EQ(start_of(16), -1);
}

TEST_F(Regions, AnOverlapIsNamedAndEndlessRowsCostNothing)
{
    ASSERT_TRUE(add(0x100, INT64_C(1) << 60));
    EXPECT_FALSE(add(0xf0, 0x101));
    EXPECT_NE(last_message.find("[0xf0, 0x101)"), std::string::npos);
    EXPECT_TRUE(covers({0x100, 1, INT64_C(1) << 58, 2}));
    EXPECT_FALSE(covers({0x100, 1, INT64_C(1) << 60, 2}));
}

TEST_F(RegionsConcurrency, ReadersAlwaysSeeLastingRegionsWhileOthersComeAndGo)
{
    constexpr int64_t slots = 2000;
    for (int64_t i = 0; i < slots; i += 50)
        ASSERT_TRUE(add(100 * i, 100 * i + 10));
    atomic_int writers{2};
    in_threads(4, [&](int thread) {
        Random random(thread);
        for (int step = 0; thread < 2 && step < 40000; step++) {
            int64_t start = 100 * random(0, slots) + 20 + 20 * thread;
            EXPECT_TRUE(remove(start) || add(start, start + 10));
        }
        writers -= thread < 2;
        while (thread >= 2 && writers > 0) {
            int64_t start = 5000 * random(0, slots / 50 - 1);
            ASSERT_EQ(start_of(start + 9), start);
            ASSERT_EQ(start_of(start + 10), -1);
        }
    });
}

} // namespace
