// What the pool asks of the system. The linker routes its calls through the wrappers below, which
// count them and stand in for a kernel with strict overcommit and for a host's registration cache.
#include "support.h"

#include <algorithm>
#include <fcntl.h>
#include <random>
#include <sys/mman.h>

namespace
{

std::atomic<int64_t> removed_bytes, commit_limit = -1, registered;

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
extern "C" {

int __real_madvise(void *base, size_t size, int advice);
int __real_munmap(void *base, size_t size);
int __real_fallocate(int fd, int mode, off_t offset, off_t size);
int __real_open(const char *path, int flags, mode_t mode);

int __wrap_madvise(void *base, size_t size, int advice)
{
    removed_bytes += advice == MADV_REMOVE ? static_cast<int64_t>(size) : 0;
    return __real_madvise(base, size, advice);
}

// As MVAPICH2 does, this drops the registration of any page in the range.
int __wrap_munmap(void *base, size_t size)
{
    int64_t start = oriel_address(base);
    if ((start & -getpagesize()) <= registered && registered < start + static_cast<int64_t>(size))
        registered = 0;
    return __real_munmap(base, size);
}

int __wrap_fallocate(int fd, int mode, off_t offset, off_t size)
{
    if (mode != 0 || commit_limit < 0 || resident() + size <= commit_limit)
        return __real_fallocate(fd, mode, offset, size);
    errno = ENOSPC;
    return -1;
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
    if (commit_limit < 0 || strcmp(path, "/proc/sys/vm/overcommit_memory") != 0)
        return __real_open(path, flags, mode);
    int fd = memfd_create("overcommit_memory", 0);
    EXPECT_EQ(pwrite(fd, "2\n", 2, 0), 2);
    return fd;
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace
{

ISOLATED_TEST(Freeing, GivesEachPageBackOnlyAFewTimesInAnyOrder)
{
    constexpr int COUNT = 8000;
    start_memory();
    oriel_shmem_config.pool_keep = MiB;
    for (int64_t size : {1000, 32 << 10})
        for (int way = 0; way < 5; way++) {
            std::vector<char *> blocks(COUNT);
            for (char *&block : blocks)
                *(block = allocate(size)) = 1;
            std::vector<int> order(COUNT);
            for (int i = 0; i < COUNT; i++) {
                int outwards = COUNT / 2 + (i % 2 != 0 ? -(i + 1) / 2 : i / 2);
                int evens_first = i * 2 % COUNT + i * 2 / COUNT;
                order[i] = way == 0   ? COUNT - 1 - i
                           : way == 1 ? outwards
                           : way == 2 ? evens_first
                                      : i;
            }
            if (way == 3)
                std::shuffle(order.begin(), order.end(), std::mt19937(size));
            removed_bytes = 0;
            for (int i : order)
                ASSERT_TRUE(release(blocks[i]));
            EXPECT_LT(removed_bytes, 4 * COUNT * size + 64 * MiB) << size << " bytes, way " << way;
            EXPECT_LE(resident(), MiB + oriel_segment_table_size());
        }
}

ISOLATED_TEST(Freeing, DropsTheHostsRegistrationWhenPagesGoBack)
{
    start_memory();
    allocate(64);
    for (oriel_owner_t owner : {ORIEL_OWNER_PROGRAM, ORIEL_OWNER_SHARED}) {
        // The first is discarded when it is freed, and the second to give zeros to the next owner.
        oriel_shmem_config.pool_keep = owner == ORIEL_OWNER_PROGRAM ? 0 : 64 * MiB;
        char *base = allocate(MiB, 1, owner);
        *base = 1;
        registered = oriel_address(base);
        release(base, owner);
        ASSERT_EQ(allocate(MiB, 1, owner), base);
        EXPECT_EQ(*base, 0);
        EXPECT_EQ(registered, 0);
    }
}

ISOLATED_TEST(StrictOvercommit, EveryPageHandedOutIsCommittedAndExhaustionIsAnError)
{
    commit_limit = 40 * MiB;
    start_memory();
    for (oriel_owner_t owner : {ORIEL_OWNER_PROGRAM, ORIEL_OWNER_WINDOW, ORIEL_OWNER_SHARED})
        for (int64_t size : {INT64_C(20000), 3 * MiB}) {
            std::vector<char *> blocks;
            for (char *base; blocks.size() < 5000 && (base = allocate(size, 1, owner)) != nullptr;)
                blocks.push_back(base);
            int64_t total = static_cast<int64_t>(blocks.size()) * size, committed = resident();
            ASSERT_TRUE(total > 30 * MiB && total <= commit_limit) << total;
            for (char *base : blocks)
                memset(base, 1, size);
            EXPECT_EQ(resident(), committed); // so no touch could have been refused
            for (char *base : blocks)
                release(base, owner);
        }
    EXPECT_EQ(allocate(50 * MiB), nullptr);
    EXPECT_LT(resident(), 4 * MiB);
}

} // namespace
