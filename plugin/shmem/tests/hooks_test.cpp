// The pool's blocks under mmap, madvise, mprotect and fork: each test expects what malloc's do.
#include "support.h"

#include <algorithm>
#include <csignal>
#include <sys/mman.h>
#include <sys/shm.h>
#include <ucontext.h>

namespace
{

constexpr int ACCESS = PROT_READ | PROT_WRITE;
constexpr int64_t SIZE = MiB, PART = SIZE / 4;

char *filled_block(int64_t size = SIZE)
{
    return static_cast<char *>(memset(allocate(size), 1, size));
}

bool is_shared(const void *base, int64_t size)
{
    return oriel_segment_place(base, size).segment != 0;
}

// The same bytes, as a neighbour sees them.
char *neighbours_view(const void *base)
{
    oriel_shm_handle_t shm_handle = oriel_segments_handle();
    const char *cause;
    oriel_mappings_t *self = oriel_mappings_open(&shm_handle, nullptr, nullptr, &cause);
    return static_cast<char *>(oriel_mappings_reach(self, oriel_segment_place(base, 1)));
}

bool is_writable(char *address)
{
    int ends[2];
    EXPECT_EQ(pipe(ends), 0);
    EXPECT_EQ(write(ends[1], "\1", 1), 1);
    bool is_written = read(ends[0], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return is_written;
}

// Frees a block, and checks that the next one at its address is ordinary again.
void expect_good_as_new(char *base)
{
    ASSERT_TRUE(release(base));
    ASSERT_EQ(allocate(SIZE), base);
    ASSERT_TRUE(is_shared(base, SIZE));
    memset(base, 5, SIZE);
    EXPECT_EQ(memcmp(neighbours_view(base), base, SIZE), 0);
    join(spawn([&] { EXPECT_EQ(std::count(base, base + SIZE, 5), SIZE); }));
}

ISOLATED_TEST(Advice, DiscardedPagesReadAsZeros)
{
    start_memory();
    for (int protection : {ACCESS, PROT_READ}) {
        char *base = filled_block();
        ASSERT_EQ(mprotect(base, SIZE, protection), 0);
        int64_t before = resident();
        ASSERT_EQ(madvise(base + PART, PART, MADV_DONTNEED), 0);
        ASSERT_EQ(madvise(base + 2 * PART, PART, MADV_FREE), 0);
        EXPECT_LE(resident(), before - 2 * PART);
        EXPECT_EQ(std::count(base + PART, base + 2 * PART, 0), PART);
        EXPECT_EQ(base[PART - 1] + base[3 * PART], 2);
        EXPECT_EQ(neighbours_view(base)[PART], 0);
        EXPECT_EQ(madvise(base + 1, PART, MADV_FREE), -1);
    }
}

ISOLATED_TEST(Advice, ALargeBlockHasPagesOfItsOwn)
{
    start_memory();
    char *before = filled_block(100), *base = filled_block(SIZE + 100), *after = filled_block(5000);
    ASSERT_EQ(madvise(base, SIZE + 100, MADV_DONTNEED), 0);
    EXPECT_EQ(before[99] + after[0], 2);
}

ISOLATED_TEST(Advice, WipedPagesAreZerosInAChild)
{
    start_memory();
    char *base = filled_block();
    ASSERT_EQ(madvise(base, 2 * PART, MADV_WIPEONFORK), 0);
    ASSERT_EQ(madvise(base + PART, PART, MADV_KEEPONFORK), 0);
    join(spawn([&] { EXPECT_TRUE(base[0] == 0 && base[PART] == 1); }));
    EXPECT_EQ(base[0], 1);
    expect_good_as_new(base);
}

ISOLATED_TEST(Protection, ReachesAChildAndEndsWithTheBlock)
{
    start_memory();
    char *base = filled_block();
    ASSERT_EQ(mprotect(base + PART, PART, PROT_NONE), 0);
    join(spawn([&] {
        EXPECT_TRUE(is_writable(base));
        EXPECT_FALSE(is_writable(base + PART));
        ASSERT_EQ(mprotect(base + PART, PART, PROT_READ), 0);
        EXPECT_EQ(base[PART], 1);
    }));
    expect_good_as_new(base);
}

ISOLATED_TEST(Protection, DoesNotSurviveInTheCacheOfSmallBlocks)
{
    start_memory();
    void *base = allocate(oriel_shmem_config.page, oriel_shmem_config.page);
    ASSERT_EQ(mprotect(base, oriel_shmem_config.page, PROT_READ), 0);
    ASSERT_EQ(oriel_free_mem(base), ORIEL_OK);
    ASSERT_EQ(oriel_alloc_mem(oriel_shmem_config.page, oriel_shmem_config.page, &base), ORIEL_OK);
    EXPECT_TRUE(is_writable(static_cast<char *>(base)));
}

ISOLATED_TEST(Replacement, AFileOverABlockStaysTheProgramsOwn)
{
    start_memory();
    char *base = filled_block(), byte = 0;
    int fd = memfd_create("the program's", 0);
    ASSERT_EQ(ftruncate(fd, PART), 0);
    ASSERT_EQ(mmap(base + PART, PART, ACCESS, MAP_SHARED | MAP_FIXED, fd, 0), base + PART);
    EXPECT_TRUE(is_shared(base, PART));
    EXPECT_FALSE(is_shared(base, PART + 1));
    join(spawn([&] { base[0] = base[PART] = 7; }));
    ASSERT_EQ(madvise(base + PART, PART, MADV_DONTNEED), 0);
    EXPECT_TRUE(base[0] == 1 && base[PART] == 7);
    oriel_shmem_config.pool_keep = 0;
    expect_good_as_new(base);
    EXPECT_TRUE(pread(fd, &byte, 1, 0) == 1 && byte == 7);
}

ISOLATED_TEST(Replacement, NewZerosAreSeenByANeighbourThatHadMappedTheBlock)
{
    start_memory();
    char *base = filled_block(), *view = neighbours_view(base);
    ASSERT_EQ(mmap(base, PART, ACCESS, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), base);
    EXPECT_TRUE(base[0] == 0 && view[0] == 0 && base[PART] == 1);
    view[1] = 9;
    EXPECT_EQ(base[1], 9);
}

ISOLATED_TEST(Replacement, EveryCallThatChangesAMappingIsNoticed)
{
    start_memory();
    char *base = filled_block();
    void *other = mmap(nullptr, PART, ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int id = shmget(IPC_PRIVATE, PART, 0600);
    EXPECT_EQ(shmat(id, base, SHM_REMAP), base);
    shmctl(id, IPC_RMID, nullptr);
    ASSERT_EQ(mremap(other, PART, PART, MREMAP_MAYMOVE | MREMAP_FIXED, base + PART), base + PART);
    auto *moved = static_cast<char *>(mremap(base + 2 * PART, PART, SIZE, MREMAP_MAYMOVE));
    ASSERT_NE(moved, MAP_FAILED);
    ASSERT_EQ(munmap(base + 3 * PART, PART), 0);
    for (int64_t part = 0; part < 4; part++)
        EXPECT_FALSE(is_shared(base + part * PART, 1)) << part;
    expect_good_as_new(base);
    EXPECT_TRUE(moved[0] == 1 && moved[PART] == 0);
}

char *table;

ISOLATED_TEST(ForkHandlers, SeeOnlyTheirOwnProcessWheneverTheyWereRegistered)
{
    auto add_handlers = [] {
        pthread_atfork([] { table[0]++; }, [] { table[1]++; }, [] { table[2]++; });
    };
    add_handlers();
    start_memory();
    table = static_cast<char *>(memset(allocate(3), 0, 3));
    add_handlers();
    join(spawn([] {
        EXPECT_EQ(std::vector<char>(table, table + 3), (std::vector<char>{2, 0, 2}));
    }));
    EXPECT_EQ(std::vector<char>(table, table + 3), (std::vector<char>{2, 2, 0}));
}

ucontext_t caller;

ISOLATED_TEST(Stacks, ACoroutineCanFork)
{
    start_memory();
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = {allocate(100000), 0, 100000};
    coroutine.uc_link = &caller;
    makecontext(
        &coroutine,
        [] {
            for (int i = 0; i < 10; i++) {
                volatile int local = 1;
                join(spawn([&] { EXPECT_EQ(local++, 1); }));
                EXPECT_EQ(local, 1);
            }
        },
        0);
    ASSERT_EQ(swapcontext(&caller, &coroutine), 0);
}

ISOLATED_TEST(Stacks, AChildLeavesTheStackOfAThreadAlone)
{
    start_memory();
    for (int64_t size : {INT64_C(100) << 10 | 640, SIZE}) {
        static pthread_barrier_t barrier;
        pthread_barrier_init(&barrier, nullptr, 2);
        char *stack = allocate(size), *next = allocate(64);
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        ASSERT_EQ(pthread_attr_setstack(&attributes, stack, size), 0);
        auto body = [](void *unused) {
            pthread_barrier_wait(&barrier);
            pthread_barrier_wait(&barrier);
            join(spawn([] {}));
            return unused;
        };
        ASSERT_EQ(pthread_create(&thread, &attributes, body, nullptr), 0);
        // The descriptor lies at the top, and does not change while its thread waits.
        auto *descriptor = reinterpret_cast<char *>(thread);
        pthread_barrier_wait(&barrier);
        std::string before(descriptor, stack + size);
        join(spawn([] {}));
        EXPECT_TRUE(before == std::string(descriptor, stack + size));
        EXPECT_TRUE(is_shared(next, 64));
        pthread_barrier_wait(&barrier);
        EXPECT_EQ(pthread_join(thread, nullptr), 0);
    }
}

} // namespace
