#include "support.h"

#include <filesystem>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <thread>

namespace
{

static_assert(std::has_unique_object_representations_v<oriel_shm_handle_t>);

void pause_briefly(void * = nullptr)
{
    usleep(200);
}

int64_t descriptors()
{
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

// Another process, which frees its block and makes a new one when asked.
class Owner
{
    struct Board {
        std::atomic<int64_t> request; // a size, or -1 to end; 0 once it is done
        oriel_shm_handle_t shm_handle;
        oriel_place_t place;
        char last_byte; // of the block that was freed
    };

  public:
    Board *board = static_cast<Board *>(
        mmap(nullptr, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

    explicit Owner(const std::function<void()> &prepare = [] {})
    {
        pid = spawn([&] {
            prepare();
            serve();
        });
        renew(64);
    }
    ~Owner()
    {
        board->request = -1;
        join(pid);
    }
    oriel_place_t renew(int64_t size) const
    {
        for (board->request = size; board->request != 0;)
            pause_briefly();
        return board->place;
    }
    oriel_mappings_t *open()
    {
        return oriel_mappings_open(&board->shm_handle, pause_briefly, nullptr, &cause);
    }
    // Stores into new blocks of several sizes, which take turns at the same addresses.
    void expect_stores_to_land(oriel_mappings_t *mappings) const
    {
        ASSERT_NE(mappings, nullptr) << cause;
        EXPECT_EQ(static_cast<char *>(oriel_mappings_header(mappings))[HEADER - 1], 42);
        char value = 0;
        for (int64_t size : {MiB, 200 * MiB, 200 * MiB, 3 * MiB, 200 * MiB, INT64_C(8)}) {
            oriel_place_t place = renew(size);
            EXPECT_EQ(board->last_byte, value);
            auto *local = static_cast<char *>(oriel_mappings_reach(mappings, place));
            ASSERT_NE(local, nullptr);
            local[size - 1] = ++value;
        }
    }
    const char *cause = "";

  private:
    pid_t pid;

    void serve() const
    {
        start_memory()[HEADER - 1] = 42;
        board->shm_handle = oriel_segments_handle();
        char *base = nullptr;
        for (int64_t size = 0, request; (request = board->request) >= 0; pause_briefly()) {
            oriel_fd_passing_serve();
            if (request == 0)
                continue;
            board->last_byte = base == nullptr ? '\0' : base[size - 1];
            release(base);
            base = allocate(size = request);
            board->place = oriel_segment_place(base, size);
            board->request = 0;
        }
    }
};

ISOLATED_TEST(Mappings, StoresLandAndNoDescriptorIsKept)
{
    drop_privileges();
    Owner owner;
    int64_t before = descriptors();
    owner.expect_stores_to_land(owner.open());
    EXPECT_EQ(descriptors(), before);
}

ISOLATED_TEST(Mappings, ASocketServesWhereProcIsForbidden)
{
    drop_privileges();
    Owner owner([] { prctl(PR_SET_DUMPABLE, 0); });
    int64_t before = descriptors();
    oriel_mappings_t *mappings = owner.open();
    owner.expect_stores_to_land(mappings);
    EXPECT_GT(descriptors(), before);
    oriel_mappings_close(mappings);
    EXPECT_EQ(descriptors(), before);
}

ISOLATED_TEST(Mappings, AnotherProcessAtThatPidIsNotTakenForTheOwner)
{
    Owner owner;
    oriel_shm_handle_t &shm_handle = owner.board->shm_handle;
    shm_handle.pid = getpid();
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    for (int fd : {ends[0], memfd_create("oriel-0123456789abcdef", 0)}) {
        shm_handle.file.fd = fd;
        oriel_mappings_t *mappings = owner.open();
        ASSERT_NE(mappings, nullptr) << owner.cause;
        EXPECT_EQ(static_cast<char *>(oriel_mappings_header(mappings))[HEADER - 1], 42);
    }
    shm_handle.secret++;
    EXPECT_EQ(owner.open(), nullptr);
    shm_handle.file.name++;
    EXPECT_EQ(owner.open(), nullptr);
    EXPECT_NE(strstr(owner.cause, "namespace"), nullptr);
}

ISOLATED_TEST(Mappings, AnotherUserGetsNothing)
{
    if (geteuid() != 0)
        GTEST_SKIP() << "only root can become another user";
    Owner owner;
    drop_privileges();
    EXPECT_EQ(owner.open(), nullptr);
    EXPECT_NE(strstr(owner.cause, "another user"), nullptr);
}

ISOLATED_TEST(Mappings, ASweepUnmapsWhatWasDestroyed)
{
    Owner owner;
    oriel_mappings_t *mappings = owner.open();
    oriel_place_t place = owner.renew(200 * MiB);
    void *local = oriel_mappings_reach(mappings, place);
    oriel_mappings_sweep(mappings);
    EXPECT_EQ(msync(local, 1, MS_ASYNC), 0);
    owner.renew(8);
    oriel_mappings_sweep(mappings);
    EXPECT_EQ(msync(local, 1, MS_ASYNC), -1);
    EXPECT_EQ(oriel_mappings_reach(mappings, place), nullptr);
    EXPECT_EQ(oriel_mappings_reach(mappings, {0, place.address}), nullptr);
    EXPECT_EQ(oriel_mappings_trouble(mappings), nullptr);
}

ISOLATED_TEST(Mappings, WithoutAddressSpaceASegmentIsOutOfReach)
{
    Owner owner;
    oriel_mappings_t *mappings = owner.open();
    oriel_place_t place = owner.renew(200 * MiB);
    limit_address_space(50 * MiB);
    EXPECT_EQ(oriel_mappings_reach(mappings, place), nullptr);
    EXPECT_NE(strstr(oriel_mappings_trouble(mappings), "address space"), nullptr);
    EXPECT_NE(oriel_mappings_reach(mappings, owner.renew(8)), nullptr);
}

ISOLATED_TEST(MappingsConcurrency, ThreadsAgreeOnOneMapping)
{
    Owner owner;
    oriel_mappings_t *mappings = owner.open();
    for (int round = 0; round < 20; round++) {
        oriel_place_t place = owner.renew(200 * MiB);
        void *theirs = nullptr;
        std::thread other([&] { theirs = oriel_mappings_reach(mappings, place); });
        oriel_mappings_sweep(mappings);
        void *mine = oriel_mappings_reach(mappings, place);
        other.join();
        ASSERT_NE(mine, nullptr);
        ASSERT_EQ(mine, theirs);
    }
}

} // namespace
