#include "support.h"

#include <sys/mman.h>
#include <thread>

namespace
{

ISOLATED_TEST(Fork, NeitherProcessSeesTheOthersLaterStores)
{
    start_memory();
    std::vector<char *> blocks = {
        allocate(64),
        static_cast<char *>(oriel_pool_make_private(allocate(MiB, 1, ORIEL_OWNER_WINDOW), MiB, 1)),
        allocate(100 * MiB) + 70 * MiB};
    int go[2];
    ASSERT_EQ(pipe(go), 0);
    for (char *block : blocks)
        *block = 1;
    pid_t child = spawn([&] {
        char byte;
        ASSERT_EQ(read(go[0], &byte, 1), 1);
        for (char *block : blocks)
            EXPECT_EQ(std::exchange(*block, 3), 1);
        join(spawn([&] { EXPECT_EQ(std::exchange(*blocks[0], 4), 3); }));
        EXPECT_EQ(*blocks[0], 3);
    });
    for (char *block : blocks)
        *block = 2;
    ASSERT_EQ(write(go[1], "", 1), 1);
    join(child);
    for (char *block : blocks)
        EXPECT_EQ(*block, 2);
}

ISOLATED_TEST(Fork, AChildsAllocationsSpareItsParent)
{
    start_memory();
    oriel_shmem_config.pool_keep = 0;
    char *own = allocate(40 * MiB), *shared = allocate(40 * MiB, 1, ORIEL_OWNER_SHARED);
    own[MiB] = shared[MiB] = 1;
    join(spawn([&] {
        shared[0] = 5;
        EXPECT_TRUE(release(own));
        EXPECT_TRUE(release(shared, ORIEL_OWNER_SHARED));
        memset(allocate(2 * MiB), 9, 2 * MiB);
    }));
    EXPECT_EQ(own[MiB], 1);
    EXPECT_EQ(shared[MiB], 1);
    EXPECT_EQ(shared[0], 5);
    oriel_shm_handle_t shm_handle = oriel_segments_handle();
    const char *cause;
    oriel_mappings_t *self = oriel_mappings_open(&shm_handle, nullptr, nullptr, &cause);
    EXPECT_NE(oriel_mappings_reach(self, oriel_segment_place(own, 1)), nullptr);
}

ISOLATED_TEST(Fork, AFreedWindowStaysTheChildsUntilThatEnds)
{
    start_memory();
    oriel_shmem_config.pool_keep = 0;
    char *window = static_cast<char *>(memset(allocate(MiB, 1, ORIEL_OWNER_WINDOW), 1, MiB));
    int go[2];
    ASSERT_EQ(pipe(go), 0);
    pid_t child = spawn([&] {
        char byte;
        ASSERT_EQ(read(go[0], &byte, 1), 1);
        EXPECT_EQ(std::exchange(*window, 3), 2);
    });
    *window = 2;
    EXPECT_TRUE(release(window, ORIEL_OWNER_WINDOW));
    char *later = allocate(MiB, 1, ORIEL_OWNER_WINDOW);
    *later = 4;
    ASSERT_EQ(write(go[1], "", 1), 1);
    join(child);
    EXPECT_EQ(*later, 4);
    EXPECT_TRUE(release(later, ORIEL_OWNER_WINDOW));
    EXPECT_LE(resident(), oriel_segment_table_size());
}

ISOLATED_TEST(Fork, SparseMemoryStaysSparse)
{
    start_memory();
    char *base = allocate(1024 * MiB);
    base[0] = base[1024 * MiB - 1] = 1;
    int64_t before = proc_bytes("status", "RssAnon:"), shared = resident();
    join(spawn([&] {
        EXPECT_EQ(base[0] + base[512 * MiB] + base[1024 * MiB - 1], 2);
        EXPECT_LT(proc_bytes("status", "RssAnon:"), before + 16 * MiB);
    }));
    EXPECT_EQ(resident(), shared);
}

ISOLATED_TEST(Fork, AChildGetsPagesThatACardHasRegistered)
{
    start_memory();
    char *base = allocate(MiB, oriel_shmem_config.page);
    base[0] = 7;
    ASSERT_EQ(madvise(base, MiB, MADV_DONTFORK), 0);
    join(spawn([&] { EXPECT_EQ(base[0], 7); }));
}

ISOLATED_TEST(Fork, NeedsNoAddressSpace)
{
    start_memory();
    char *base = allocate(200 * MiB);
    base[MiB] = 7;
    limit_address_space(50 * MiB);
    pid_t child = spawn([&] { EXPECT_EQ(base[MiB]++, 7); });
    base[MiB] = 1;
    join(child);
    EXPECT_EQ(base[MiB], 1);
}

ISOLATED_TEST(Fork, IsSafeWhileAnotherThreadAllocates)
{
    start_memory();
    std::atomic<bool> is_done = false;
    std::thread other([&] {
        while (!is_done)
            release(allocate(20000));
    });
    for (int i = 0; i < 20; i++)
        join(spawn([] { EXPECT_TRUE(release(allocate(20000))); }));
    is_done = true;
    other.join();
}

} // namespace
