#include "support.h"

#include <dlfcn.h>
#include <malloc.h>
#include <random>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <thread>

extern "C" {
#include "shmem/heap.h"
extern char *early_block;
}

// The tests misuse these on purpose.
// NOLINTBEGIN(clang-analyzer-unix.Malloc,bugprone-suspicious-realloc-usage)

namespace
{

// A forked child's heap shares nothing, so these tests run in one process.
void start_once()
{
    static char *header = start_memory();
    ASSERT_NE(header, nullptr);
}

bool is_shared(const void *base, int64_t size = 1)
{
    start_once();
    return oriel_segment_place(base, size).segment != 0;
}

int64_t heap_resident()
{
    return resident(*oriel_heap_v1.store);
}

bool is_filled(const char *base, size_t size, char value)
{
    return size == 0 || (base[0] == value && memcmp(base, base + 1, size - 1) == 0);
}

struct Block {
    char *base = nullptr;
    size_t size = 0;
    char value = 0;
};

// Threads take each other's blocks out of `slots`.
void churn(std::vector<std::atomic<Block *>> &slots, int seed, int steps, int bits)
{
    std::mt19937_64 random(seed);
    for (int step = 0; step < steps; step++) {
        Block *block = slots[random() % slots.size()].exchange(nullptr) ?: new Block;
        ASSERT_TRUE(is_filled(block->base, block->size, block->value));
        size_t size = random() % 2 ? 20000 : 1 + random() % (1 << (10 + random() % (bits - 9)));
        size_t unit = size_t{8} << random() % 14, way = random() % 4;
        if (way > 0)
            free(block->base);
        block->base = static_cast<char *>(way == 0   ? realloc(block->base, size)
                                          : way == 1 ? calloc(size, 1)
                                          : way == 2 ? memalign(unit, size)
                                                     : malloc(size));
        ASSERT_TRUE(way != 0 || is_filled(block->base, std::min(size, block->size), block->value));
        ASSERT_TRUE(way != 1 || is_filled(block->base, size, 0));
        ASSERT_EQ(oriel_address(block->base) % (way == 2 ? unit : 16), 0U);
        ASSERT_GE(block->size = malloc_usable_size(block->base), size);
        memset(block->base, block->value = static_cast<char>(step | 1), block->size);
        if ((block = slots[random() % slots.size()].exchange(block)) != nullptr)
            free(block->base);
        delete block;
    }
}

TEST(Heap, LargeBlocksOfEveryKindAreShared)
{
    constexpr size_t size = 16 << 10;
    void *aligned = nullptr;
    ASSERT_EQ(posix_memalign(&aligned, 4 * MiB, size), 0);
    EXPECT_EQ(oriel_address(aligned) % (4 * MiB), 0);
    for (void *base : {malloc(size), calloc(size / 8, 8), realloc(malloc(8), size), aligned,
                       reallocarray(nullptr, size, 1), aligned_alloc(64, size), valloc(size),
                       memalign(256, size)}) {
        EXPECT_TRUE(is_shared(base, size));
        free(base);
    }
    EXPECT_TRUE(is_shared(std::vector<char>(size).data()));
    EXPECT_FALSE(is_shared(std::vector<char>(size - 1).data()));
    EXPECT_TRUE(oriel_segment_has_heap());
}

TEST(Heap, ANeighbourMapsBlocksMadeBeforeAndAfterTheDevice)
{
    static std::vector<char> early(MiB);
    start_once();
    std::vector<char> late(40 * MiB);
    oriel_shm_handle_t shm_handle = oriel_segments_handle();
    const char *cause;
    oriel_mappings_t *self = oriel_mappings_open(&shm_handle, nullptr, nullptr, &cause);
    for (char *base : {early.data(), late.data()}) {
        *static_cast<char *>(oriel_mappings_reach(self, oriel_segment_place(base, MiB))) = 9;
        EXPECT_EQ(*base, 9);
        EXPECT_EQ(oriel_free_mem(base), ORIEL_DECLINED);
    }
}

TEST(Heap, ThreadsShareIt)
{
    std::vector<std::atomic<Block *>> slots(60);
    churn(slots, 1, 1500, 23);
    std::thread other(churn, std::ref(slots), 2, 10000, 18);
    churn(slots, 3, 10000, 18);
    other.join();
}

TEST(Heap, BadRequestsFailAsInGlibc)
{
    void *base = malloc(MiB), *other = nullptr;
    for (size_t size : {SIZE_MAX, SIZE_MAX / 2, size_t{1} << 50}) {
        errno = 0;
        EXPECT_EQ(malloc(size), nullptr);
        EXPECT_EQ(errno, ENOMEM);
        EXPECT_EQ(calloc(size, 4), nullptr);
        EXPECT_EQ(realloc(base, size), nullptr);
    }
    EXPECT_EQ(posix_memalign(&other, 24, MiB), EINVAL);
    errno = EDOM;
    EXPECT_EQ(realloc(base, 0), nullptr);
    EXPECT_EQ(errno, EDOM);
    EXPECT_DEATH(free(base), "was freed or never allocated");
}

TEST(Heap, UntouchedPagesCostNothingAndFreedOnesGoBack)
{
    int64_t before = heap_resident(), slack = 8 * oriel_huge_size(getpagesize());
    auto *base = static_cast<char *>(calloc(300, MiB));
    base[200 * MiB] = 1;
    base = static_cast<char *>(realloc(base, 900 * MiB));
    EXPECT_EQ(base[200 * MiB], 1);
    EXPECT_LT(heap_resident(), before + slack);
    memset(base, 1, 150 * MiB);
    free(base);
    EXPECT_LT(heap_resident(), 64 * MiB + slack + MiB * 32);
}

TEST(Heap, ALargeCallocClearsWhatWasKept)
{
    free(memset(malloc(40 * MiB), 1, 40 * MiB));
    auto *base = static_cast<char *>(calloc(40 * MiB - 100, 1));
    EXPECT_TRUE(is_filled(base, 40 * MiB - 100, 0));
    free(base);
}

TEST(Heap, AGrowingBlockSeldomMoves)
{
    void *base = nullptr;
    int moves = 0;
    for (int64_t size = MiB; size < 500 * MiB; size += MiB / 4) {
        void *old = std::exchange(base, realloc(base, size));
        moves += base != old;
    }
    EXPECT_LE(moves, 12);
    free(base);
}

TEST(Heap, ForkBehavesAsWithoutIt)
{
    early_block = static_cast<char *>(calloc(MiB, 1));
    ASSERT_TRUE(is_shared(early_block));
    join(spawn([] {
        EXPECT_STREQ(early_block, "pc");
        early_block = static_cast<char *>(realloc(early_block, 50 * MiB));
        EXPECT_STREQ(early_block, "pc");
        std::vector<std::atomic<Block *>> slots(20);
        churn(slots, 4, 500, 20);
    }));
    EXPECT_STREQ(early_block, "p");
    free(std::exchange(early_block, nullptr));
}

TEST(Heap, ForkReturnsWhileStreamsAllocateAndFlush)
{
    constexpr ssize_t LINE = 100000;
    std::string text(LINE, 'x');
    FILE *file = fmemopen(text.data(), LINE, "r");
    std::atomic<bool> is_done = false;
    std::thread reader([&] {
        for (size_t room = 0; !is_done; room = 0) {
            char *line = nullptr;
            rewind(file);
            EXPECT_EQ(getline(&line, &room, file), LINE);
            free(line);
        }
    });
    std::thread flusher([&] {
        while (!is_done)
            fflush(nullptr);
    });
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(fflush(nullptr));
        join(child);
    }
    is_done = true;
    reader.join();
    flusher.join();
    fclose(file);
}

TEST(Heap, ALibraryThatBindsToGlibcCanFreeItsBlocks)
{
    void *library = dlopen(DEEP_LIBRARY, RTLD_LAZY | RTLD_DEEPBIND), *base = malloc(MiB);
    ASSERT_NE(library, nullptr);
    ASSERT_TRUE(is_shared(base));
    auto *grow_and_free =
        reinterpret_cast<size_t (*)(void *, size_t)>(dlsym(library, "grow_and_free"));
    EXPECT_GE(grow_and_free(base, 2 * MiB), size_t{2 * MiB});
}

TEST(Heap, ABlockThatWasMappedOverOrProtectedSpoilsNoLaterOne)
{
    auto *base = static_cast<char *>(memset(valloc(MiB), 1, MiB));
    ASSERT_EQ(
        mmap(base, MiB / 2, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
        base);
    base[0] = 2;
    ASSERT_EQ(mprotect(base, MiB, PROT_READ), 0);
    EXPECT_FALSE(is_shared(base));
    oriel_place_t place = oriel_segment_place(base, MiB);
    free(base);
    EXPECT_TRUE(is_shared(oriel_pointer(place.address), MiB));
    base = static_cast<char *>(calloc(MiB, 1));
    EXPECT_TRUE(is_filled(base, MiB, 0));
    free(memset(base, 3, MiB));
}

TEST(Heap, GoesOnWhenSharedMemoryRunsOut)
{
    rlimit usual, small;
    getrlimit(RLIMIT_FSIZE, &usual);
    small = {MiB, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    auto *base = static_cast<char *>(malloc(4096 * MiB));
    setrlimit(RLIMIT_FSIZE, &usual);
    ASSERT_NE(base, nullptr);
    base[4096 * MiB - 1] = 1;
    EXPECT_FALSE(is_shared(base));
    free(base);
}

TEST(Rival, TheHeapStepsAsideAndSaysSo)
{
    void *base = calloc(MiB, 1);
    EXPECT_FALSE(is_shared(base));
    EXPECT_FALSE(oriel_segment_has_heap());
    EXPECT_NE(last_message.find("another allocator"), std::string::npos);
    free(base);
}

} // namespace
// NOLINTEND(clang-analyzer-unix.Malloc,bugprone-suspicious-realloc-usage)
