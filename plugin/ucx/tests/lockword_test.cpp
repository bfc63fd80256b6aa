#include "support.h"

namespace
{

constexpr oriel_lock_kind_t shared = ORIEL_LOCK_SHARED, exclusive = ORIEL_LOCK_EXCLUSIVE;

TEST(Lock, WritersGoInOrderAndAlternateWithReaders)
{
    oriel_lockword_t lock{};
    oriel_claim_t unused, first, second, reader;
    ASSERT_TRUE(oriel_lockword_take(&lock, shared, &unused));
    ASSERT_FALSE(oriel_lockword_take(&lock, exclusive, &first));
    ASSERT_FALSE(oriel_lockword_take(&lock, exclusive, &second));
    ASSERT_FALSE(oriel_lockword_take(&lock, shared, &reader));
    reader.deadline = INT64_MAX;
    EXPECT_FALSE(oriel_lockword_retry(&lock, &first));
    EXPECT_TRUE(oriel_lockword_release(&lock, shared));

    EXPECT_FALSE(oriel_lockword_retry(&lock, &second));
    EXPECT_FALSE(oriel_lockword_retry(&lock, &reader));
    ASSERT_TRUE(oriel_lockword_retry(&lock, &first));
    EXPECT_TRUE(oriel_lockword_release(&lock, exclusive));

    EXPECT_FALSE(oriel_lockword_retry(&lock, &second));
    ASSERT_TRUE(oriel_lockword_retry(&lock, &reader));
    EXPECT_TRUE(oriel_lockword_release(&lock, shared));
    ASSERT_TRUE(oriel_lockword_retry(&lock, &second));
    EXPECT_FALSE(oriel_lockword_release(&lock, exclusive));
}

TEST(Lock, AReaderOutOfPatiencePassesAWaitingWriterButNeverAHolder)
{
    oriel_lockword_t lock{};
    oriel_claim_t unused, writer, reader;
    ASSERT_TRUE(oriel_lockword_take(&lock, shared, &unused));
    ASSERT_FALSE(oriel_lockword_take(&lock, exclusive, &writer));
    ASSERT_FALSE(oriel_lockword_take(&lock, shared, &reader));
    reader.deadline = 0;
    ASSERT_TRUE(oriel_lockword_retry(&lock, &reader));
    oriel_lockword_release(&lock, shared);
    oriel_lockword_release(&lock, shared);
    ASSERT_TRUE(oriel_lockword_retry(&lock, &writer));
    ASSERT_FALSE(oriel_lockword_take(&lock, shared, &reader));
    reader.deadline = 0;
    EXPECT_FALSE(oriel_lockword_retry(&lock, &reader));
}

TEST(LockConcurrency, AWriterExcludesEveryone)
{
    constexpr int threads = 4, rounds = 5000;
    oriel_lockword_t lock{};
    volatile int first = 0, second = 0;
    in_threads(threads, [&](int thread) {
        for (int round = 0; round < rounds; round++) {
            oriel_lock_kind_t kind = (round + thread) % 2 ? shared : exclusive;
            oriel_claim_t claim;
            if (!oriel_lockword_take(&lock, kind, &claim))
                while (!oriel_lockword_retry(&lock, &claim))
                    sched_yield();
            EXPECT_EQ(+first, +second);
            if (kind == exclusive)
                first = first + 1, second = second + 1;
            oriel_lockword_release(&lock, kind);
        }
    });
    EXPECT_EQ(+first, threads * rounds / 2);
}

} // namespace
