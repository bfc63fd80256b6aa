// The cache of registrations, on the rig's card and with a page watch that the tests drive.
#include "support.h"

extern "C" {
#include "progress/engine.h"
#include "rig.h"
#include "transport/page_watch.h"
#include "transport/registration.h"

static oriel_page_watcher_t watcher;
static oriel_watched_t watched;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void __wrap_oriel_page_watch_start(oriel_page_watcher_t given)
{
    watcher = given;
}

oriel_watched_t __wrap_oriel_page_watch_extent()
{
    return watched;
}
// NOLINTEND(bugprone-reserved-identifier)
}

namespace
{

constexpr int64_t base = int64_t{1} << 40, size = 64 << 10;
const void *owner;

class Cache : public testing::Test
{
  protected:
    void SetUp() override
    {
        rig_open(RIG_RDMA, false, 1);
        watched = ORIEL_WATCHED_ALL;
        owner = nullptr;
        oriel_engine_lock();
        oriel_registrations_start();
    }

    void TearDown() override
    {
        oriel_engine_unlock();
        rig_close();
        EXPECT_EQ(rig.registrations, 0);
        watched = ORIEL_WATCHED_NOTHING;
    }

    static oriel_registration_t *take(int64_t address, int64_t bytes = size)
    {
        return oriel_register_buffer(address, bytes, [](int64_t, int64_t) { return owner; });
    }

    // Gives the handle that a transfer would have used.
    static ucp_mem_h use(int64_t address, int64_t bytes = size)
    {
        oriel_registration_t *registration = take(address, bytes);
        ucp_mem_h handle = oriel_registration_handle(registration);
        oriel_registration_release(registration);
        return handle;
    }
};

TEST_F(Cache, RegistersAShortBufferAtItsSecondUseAndServesItsParts)
{
    EXPECT_EQ(use(base), nullptr);
    ucp_mem_h handle = use(base);
    EXPECT_NE(handle, nullptr);
    EXPECT_EQ(use(base + 100, size / 2), handle);
    EXPECT_EQ(use(base + 100), nullptr);
    EXPECT_EQ(rig.registrations, 1);
}

TEST_F(Cache, ServesNoLostPageButLetsItsTransferEnd)
{
    use(base);
    oriel_registration_t *running = take(base);
    watcher.lose({base + size, base + 2 * size});
    EXPECT_EQ(use(base), oriel_registration_handle(running));
    watcher.lose({base + size - 1, base + size});
    EXPECT_EQ(use(base), nullptr);
    EXPECT_EQ(rig.registrations, 1);
    oriel_registration_release(running);
    EXPECT_EQ(rig.registrations, 0);
}

TEST_F(Cache, WithoutTheLibrarysHookKeepsOnlyWhatAWindowExposes)
{
    watched = ORIEL_WATCHED_CALLS;
    use(base);
    EXPECT_EQ(use(base), nullptr);
    EXPECT_NE(use(base, ORIEL_REGISTER_AT_ONCE), nullptr);
    EXPECT_EQ(rig.registrations, 0);
    owner = rig.origin;
    use(base);
    EXPECT_NE(use(base), nullptr);
    oriel_registrations_drop(rig.target);
    EXPECT_EQ(rig.registrations, 1);
    oriel_registrations_drop(owner);
    EXPECT_EQ(rig.registrations, 0);
}

TEST_F(Cache, DropsWhatWasUsedLongestAgoAndEverythingAtAFork)
{
    use(base);
    ucp_mem_h favourite = use(base);
    for (int64_t i = 2; i < int64_t{4} * ORIEL_CACHE_ENTRIES; i++) {
        use(base + i / 2 * size);
        EXPECT_EQ(use(base), favourite);
    }
    EXPECT_EQ(rig.registrations, ORIEL_CACHE_ENTRIES);
    for (int64_t i = 1; i <= 3; i++)
        use(2 * base + i * ORIEL_CACHE_BYTES, ORIEL_CACHE_BYTES / 2);
    EXPECT_LE(rig.registrations, 2);
    oriel_engine_unlock();
    watcher.before_fork();
    oriel_engine_lock();
    EXPECT_EQ(rig.registrations, 0);
}

} // namespace
