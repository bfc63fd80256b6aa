#include "support.h"

#include <memory>

namespace
{

// The same for writer and reader, from the writer's number and the message's.
std::string message_of(int writer, int number)
{
    uint64_t mixed = oriel_mix(writer * 1000003 + number);
    size_t longest = mixed % 16 == 0 ? ORIEL_INBOX_MESSAGE_MAX : 2 * ORIEL_INBOX_INLINE;
    std::string text(1 + mixed / 16 % longest, static_cast<char>(mixed >> 40));
    text[0] = static_cast<char>(writer);
    return text;
}

TEST(RingConcurrency, KeepsEachWritersOrderAcrossTheWrapOfItsCounters)
{
    constexpr int writers = 3, each = 8000;
    auto ring = std::make_unique<oriel_inbox_t>();
    ring->claimed = ring->seen = ring->consumed = UINT64_C(0xfffffc00fff00000);
    in_threads(writers + 1, [&](int thread) {
        for (int number = 0; thread < writers && number < each; number++) {
            std::string text = message_of(thread, number);
            while (!oriel_inbox_push(ring.get(), text.data(), text.size()))
                sched_yield();
        }
        int next[writers] = {};
        for (int count = 0; thread == writers && count < writers * each; count++) {
            uint32_t length;
            const char *text;
            while ((text = oriel_inbox_front(ring.get(), &length)) == nullptr)
                sched_yield();
            int writer = static_cast<unsigned char>(text[0]) % writers;
            EXPECT_TRUE(std::string(text, length) == message_of(writer, next[writer]++));
            oriel_inbox_pop(ring.get());
        }
    });
    EXPECT_TRUE(oriel_inbox_is_drained(ring.get()));
}

TEST(Ring, RefusesWhenFullAndRecovers)
{
    for (uint32_t length : {8, static_cast<int>(ORIEL_INBOX_MESSAGE_MAX)}) {
        auto ring = std::make_unique<oriel_inbox_t>();
        std::string text(length, 'x');
        uint32_t count = 0;
        while (oriel_inbox_push(ring.get(), text.data(), length))
            count++;
        EXPECT_EQ(count, length == 8 ? uint32_t{ORIEL_INBOX_SLOTS} : ORIEL_INBOX_BYTES / length);
        oriel_inbox_pop(ring.get());
        EXPECT_TRUE(oriel_inbox_push(ring.get(), text.data(), length));
    }
}

} // namespace
