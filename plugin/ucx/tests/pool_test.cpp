#include "support.h"

#include <map>
#include <sys/mman.h>

namespace
{

constexpr int64_t MiB = 1 << 20;

class Pool : public testing::Test
{
  protected:
    void SetUp() override
    {
        start_device();
    }
    static char *allocate(int64_t size, int64_t alignment = 1)
    {
        const char *cause;
        return static_cast<char *>(oriel_pool_alloc(size, alignment, &cause));
    }
    static int64_t resident(char *base, int64_t size)
    {
        std::vector<unsigned char> pages(size / oriel_config.page);
        EXPECT_EQ(mincore(base, size, pages.data()), 0);
        return std::count(pages.begin(), pages.end(), 1) * oriel_config.page;
    }
    static void churn(int seed, int steps)
    {
        Random random(seed);
        std::map<char *, int64_t> live;
        for (int step = 0; step < steps || !live.empty(); step++) {
            if (step < steps && live.size() < 200 && random(0, 2) > 0) {
                int64_t size = random(1, INT64_C(1) << random(0, 17)), unit = 1 << random(0, 14);
                char *base = allocate(size, unit);
                ASSERT_NE(base, nullptr);
                ASSERT_EQ(oriel_address(base) % std::max<int64_t>(unit, ORIEL_POOL_GRAIN), 0);
                ASSERT_NE(oriel_segment_find(oriel_address(base), size), nullptr);
                memset(base, static_cast<char>(size), size);
                live[base] = size;
            } else if (!live.empty()) {
                auto [base, size] = *std::next(live.begin(), random(0, live.size() - 1));
                ASSERT_EQ(std::count(base, base + size, static_cast<char>(size)), size);
                ASSERT_TRUE(oriel_pool_free(base));
                live.erase(base);
            }
        }
    }
};

using PoolConcurrency = Pool;

TEST_F(Pool, BlocksAreAlignedAndNeverOverlap)
{
    churn(3, 6000);
}

TEST_F(Pool, DiscardingFreePagesSparesTheirNeighbours)
{
    int64_t keep = std::exchange(oriel_config.pool_keep, 0);
    churn(4, 3000);
    oriel_config.pool_keep = keep;
}

TEST_F(PoolConcurrency, ThreadsShareIt)
{
    in_threads(3, [](int thread) { churn(thread, 1000); });
}

TEST_F(Pool, FreesOnlyWhatItGaveOut)
{
    char *base = allocate(256), foreign;
    EXPECT_EQ(oriel_device_v1.MPID_Free_mem(base + 64), ORIEL_ERR_BASE);
    EXPECT_EQ(oriel_device_v1.MPID_Free_mem(&foreign), ORIEL_DECLINED);
    EXPECT_EQ(oriel_device_v1.MPID_Free_mem(base), ORIEL_OK);
    EXPECT_EQ(oriel_device_v1.MPID_Free_mem(base), ORIEL_ERR_BASE);
}

TEST_F(Pool, RefusesAbsurdSizes)
{
    EXPECT_EQ(allocate(INT64_MAX), nullptr);
    EXPECT_EQ(allocate(oriel_pool_limit() + 1), nullptr);
    EXPECT_EQ(allocate(8, INT64_C(1) << 62), nullptr);
}

TEST_F(Pool, ALargeSegmentGoesBackAndItsIdIsNeverReused)
{
    int segments = oriel_segment_count();
    char *base = allocate(200 * MiB);
    oriel_segment_id_t first = oriel_segment_place(base, 1).segment;
    EXPECT_EQ(oriel_segment_count(), segments + 1);
    oriel_pool_free(base);
    EXPECT_EQ(oriel_segment_count(), segments);
    base = allocate(200 * MiB);
    EXPECT_NE(oriel_segment_place(base, 1).segment, first);
    oriel_pool_free(base);
}

TEST_F(Pool, ManyAllocationsNeedFewSegments)
{
    std::vector<char *> blocks(1000);
    for (char *&block : blocks)
        ASSERT_NE(block = allocate(MiB), nullptr);
    EXPECT_LE(oriel_segment_count(), 9);
    for (char *block : blocks)
        EXPECT_TRUE(oriel_pool_free(block));
    EXPECT_LE(oriel_segment_count(), 5);
}

TEST_F(Pool, TheOwnerTouchesPagesAndTheCapGivesThemBack)
{
    int64_t keep = std::exchange(oriel_config.pool_keep, MiB);
    char *anchor = allocate(64), *base = allocate(4 * MiB, oriel_config.page);
    oriel_pool_settle(base, 4 * MiB);
    EXPECT_EQ(resident(base, 4 * MiB), 4 * MiB);
    oriel_pool_free(base);
    if (oriel_segment_find(oriel_address(base), 1) != nullptr) {
        EXPECT_EQ(resident(base, 4 * MiB), 0);
    }
    oriel_pool_free(anchor);
    oriel_config.pool_keep = keep;
}

TEST(Map, AgreesWithTheStandardLibrary)
{
    Random random(5);
    oriel_table_t map = {};
    std::map<uint64_t, void *> model;
    for (int step = 1; step < 50000; step++) {
        uint64_t key = random(0, 300) * 4096;
        ASSERT_EQ(oriel_table_get(&map, key), model[key]);
        if (random(0, 1))
            oriel_table_put(&map, key, model[key] = oriel_pointer(step));
        else
            ASSERT_EQ(oriel_table_take(&map, key), std::exchange(model[key], nullptr));
    }
    oriel_table_clear(&map, nullptr);
}

TEST(HostMemory, IsWhatTheCpuCanRead)
{
    void *device = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT_FALSE(oriel_is_host_memory(device));
    EXPECT_TRUE(oriel_is_host_memory(&device));
    munmap(device, 4096);
}

} // namespace
