#include "support.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <map>
#include <random>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <thread>

namespace
{

void churn(int seed, int steps, int bits)
{
    std::mt19937_64 random(seed);
    std::map<char *, int64_t> live;
    for (int step = 0; step < steps || !live.empty(); step++) {
        if (step < steps && live.size() < 200 && random() % 3 > 0) {
            int64_t size = 1 + random() % (1 << random() % bits), unit = 1 << random() % 15;
            char *base = nullptr;
            ASSERT_EQ(oriel_alloc_mem(size, unit, reinterpret_cast<void **>(&base)), ORIEL_OK);
            ASSERT_EQ(oriel_address(base) % std::max<int64_t>(unit, ORIEL_POOL_GRAIN), 0);
            memset(base, static_cast<char>(size), size);
            live[base] = size;
        } else if (!live.empty()) {
            auto [base, size] = *std::next(live.begin(), random() % live.size());
            ASSERT_EQ(base[0], static_cast<char>(size));
            ASSERT_EQ(memcmp(base, base + 1, size - 1), 0);
            ASSERT_EQ(oriel_free_mem(base), ORIEL_OK);
            live.erase(base);
        }
    }
}

int64_t faults()
{
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

// Whether a new mapping of a file with this policy is huge, and whether it stays sparse.
void expect_huge(const char *policy, bool advises, bool is_huge)
{
    oriel_file_t file = {};
    int64_t huge = oriel_huge_size(oriel_shmem_config.page);
    if (oriel_huge_policy() == nullptr || !oriel_huge_file_create(policy, &file))
        GTEST_SKIP() << "this kernel gives this user no tmpfs with huge pages";
    ASSERT_TRUE(oriel_file_extend(&file, 8 * huge));
    int fd = static_cast<int>(file.fd);
    auto *base = static_cast<char *>(oriel_file_map(fd, 0, 8 * huge, huge));
    if (advises)
        madvise(base, 8 * huge, MADV_HUGEPAGE);
    base[huge] = 1;
    struct stat status;
    ASSERT_EQ(fstat(fd, &status), 0);
    EXPECT_EQ(status.st_blocks * 512, is_huge ? huge : oriel_shmem_config.page) << policy;
}

ISOLATED_TEST(Pool, BlocksAreAlignedAndNeverOverlap)
{
    start_memory();
    churn(3, 6000, 18);
}

ISOLATED_TEST(Pool, KeepsNoMoreThanItsCapAndSparesLiveBlocks)
{
    start_memory();
    for (int64_t keep : {3 * MiB, 200 * oriel_shmem_config.page, INT64_C(0)}) {
        oriel_shmem_config.pool_keep = keep;
        churn(4, 1000, strcmp(oriel_huge_policy() ?: "", "always") == 0 ? 20 : 23);
        EXPECT_LE(resident(), keep + oriel_segment_table_size());
    }
}

ISOLATED_TEST(PoolConcurrency, ThreadsShareIt)
{
    start_memory();
    std::thread first(churn, 1, 1000, 18), second(churn, 2, 1000, 18);
    churn(3, 1000, 18);
    first.join();
    second.join();
}

ISOLATED_TEST(Pool, FreesOnlyWhatItGaveToThatOwner)
{
    start_memory();
    char *base = allocate(256), foreign;
    EXPECT_EQ(oriel_free_mem(base + 64), ORIEL_ERR_BASE);
    EXPECT_EQ(oriel_free_mem(&foreign), ORIEL_DECLINED);
    EXPECT_EQ(oriel_free_mem(nullptr), ORIEL_DECLINED);
    EXPECT_EQ(oriel_free_mem(base), ORIEL_OK);
    EXPECT_EQ(oriel_free_mem(base), ORIEL_ERR_BASE);
    for (oriel_owner_t owner : {ORIEL_OWNER_WINDOW, ORIEL_OWNER_SHARED, ORIEL_OWNER_DEVICE}) {
        base = allocate(256, 1, owner);
        EXPECT_EQ(oriel_free_mem(base), ORIEL_ERR_BASE);
        EXPECT_TRUE(release(base, owner));
        EXPECT_FALSE(release(base, owner));
    }
}

ISOLATED_TEST(Pool, RefusesAbsurdSizes)
{
    start_memory();
    void *base = nullptr;
    EXPECT_EQ(oriel_alloc_mem(INT64_MAX, 0, &base), ORIEL_ERR_NO_MEM);
    EXPECT_EQ(allocate(oriel_pool_limit() + 1), nullptr);
    EXPECT_EQ(allocate(8, INT64_C(1) << 62), nullptr);
}

ISOLATED_TEST(Pool, ExhaustionIsAnErrorAndLeavesItUsable)
{
    start_memory();
    std::vector<char *> blocks;
    blocks.reserve(1 << 20);
    for (int64_t size : {INT64_C(64), 3 * MiB}) {
        limit_address_space(24 * MiB);
        for (char *base; (base = allocate(size)) != nullptr;)
            blocks.push_back(base);
        limit_address_space(-1);
        EXPECT_GT(static_cast<int64_t>(blocks.size()) * size, 2 * MiB);
        for (; !blocks.empty(); blocks.pop_back())
            ASSERT_TRUE(release(blocks.back()));
    }
    EXPECT_NE(allocate(100 * MiB), nullptr);
}

ISOLATED_TEST(Pool, ALargeSegmentGoesBackAndItsIdIsNeverReused)
{
    start_memory();
    char *base = allocate(200 * MiB);
    oriel_segment_id_t first = oriel_segment_place(base, 200 * MiB).segment;
    EXPECT_NE(first, 0U);
    EXPECT_EQ(oriel_segment_place(base, 200 * MiB + 1).segment, 0U);
    EXPECT_EQ(oriel_segment_count(), 2);
    release(base);
    EXPECT_EQ(oriel_segment_count(), 1);
    EXPECT_NE(oriel_segment_place(allocate(200 * MiB), 1).segment, first);
}

ISOLATED_TEST(Pool, ManyAllocationsNeedFewSegments)
{
    start_memory();
    std::vector<char *> blocks(1000);
    for (char *&block : blocks)
        ASSERT_NE(block = allocate(MiB), nullptr);
    EXPECT_LE(oriel_segment_count(), 14);
    for (char *block : blocks)
        EXPECT_TRUE(release(block));
    EXPECT_LE(oriel_segment_count(), 4);
}

ISOLATED_TEST(Pool, UntouchedPagesAreNotResident)
{
    start_memory();
    for (int64_t size : {MiB, 40 * MiB, 400 * MiB})
        allocate(size)[size / 2] = 1;
    EXPECT_LE(resident(), 3 * oriel_huge_size(oriel_shmem_config.page));
}

ISOLATED_TEST(Pool, ALoopKeepsItsPagesAmongHolesThatFillTheCap)
{
    start_memory();
    oriel_shmem_config.pool_keep = 4 * MiB;
    for (int64_t hole : {1 << 10, 20 << 10}) {
        std::vector<char *> blocks(16 * MiB / hole);
        for (char *&block : blocks)
            block = allocate(hole);
        for (size_t i = 0; i < blocks.size(); i += 2)
            release(blocks[i]);
        for (int64_t size : {MiB / 16, 3 * MiB}) {
            int64_t before = 0;
            for (int cycle = 0; cycle < 20; cycle++) {
                before = cycle == 2 ? faults() : before;
                release(memset(allocate(size), 1, size));
            }
            EXPECT_LT(faults() - before, 10) << size << " among holes of " << hole;
        }
    }
}

ISOLATED_TEST(Pool, PagesFollowTheOwnersNumaPolicy)
{
    unsigned long nodes = 1;
    int mode = -1;
    if (syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &nodes, 64UL) != 0)
        GTEST_SKIP() << "no NUMA policy can be set here";
    start_memory();
    syscall(SYS_get_mempolicy, &mode, nullptr, 0UL, allocate(MiB), MPOL_F_ADDR);
    EXPECT_EQ(mode, MPOL_INTERLEAVE);
    cpu_set_t here = {};
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
    syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0UL);
    syscall(SYS_get_mempolicy, &mode, nullptr, 0UL, allocate(50 * MiB), MPOL_F_ADDR);
    EXPECT_EQ(mode, MPOL_PREFERRED);
}

ISOLATED_TEST(HugePages, FollowThePolicy)
{
    expect_huge("always", false, true);
    expect_huge("advise", true, true);
    expect_huge("advise", false, false);
}

ISOLATED_TEST(HugePages, NeedNoPrivilege)
{
    drop_privileges();
    expect_huge("advise", true, true);
}

ISOLATED_TEST(Trouble, ASmallFileLimitGivesPrivateMemory)
{
    rlimit limit = {20 * MiB, RLIM_INFINITY};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    start_memory();
    EXPECT_NE(oriel_segment_place(allocate(64), 64).segment, 0U);
    EXPECT_EQ(oriel_segment_trouble(), nullptr);
    char *base = allocate(30 * MiB);
    base[30 * MiB - 1] = 1;
    EXPECT_EQ(oriel_segment_place(base, 1).segment, 0U);
    EXPECT_NE(strstr(oriel_segment_trouble(), "ulimit -f"), nullptr);
    EXPECT_EQ(oriel_free_mem(base), ORIEL_OK);
}

ISOLATED_TEST(Trouble, WithoutAFileAllIsPrivate)
{
    rlimit usual, none;
    getrlimit(RLIMIT_NOFILE, &usual);
    none = {0, usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none);
    start_memory()[HEADER - 1] = 1;
    setrlimit(RLIMIT_NOFILE, &usual);
    oriel_shmem_config.pool_keep = 0;
    churn(5, 500, 18);
    EXPECT_EQ(oriel_segment_place(allocate(4 * MiB), 1).segment, 0U);
    EXPECT_NE(strstr(oriel_segment_trouble(), "ulimit -n"), nullptr);
    oriel_shm_handle_t shm_handle = oriel_segments_handle();
    const char *cause = nullptr;
    EXPECT_EQ(oriel_mappings_open(&shm_handle, nullptr, nullptr, &cause), nullptr);
    EXPECT_NE(cause, nullptr);
}

ISOLATED_TEST(Trouble, AFileThatTookItsDescriptorIsLeftAlone)
{
    start_memory();
    int fd = static_cast<int>(oriel_segments_handle().file.fd);
    ASSERT_EQ(dup2(memfd_create("the program's", 0), fd), fd);
    allocate(64)[0] = 1;
    EXPECT_EQ(lseek(fd, 0, SEEK_END), 0);
    EXPECT_NE(oriel_segment_trouble(), nullptr);
}

} // namespace
