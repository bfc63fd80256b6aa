// Each protocol and the choice among them, on the rig.
#include <cstring>
#include <gtest/gtest.h>
#include <tuple>
#include <vector>

extern "C" {
#include "rig.h"
}

namespace
{

const oriel_device_v1_t &device = oriel_device_v1;
constexpr int64_t window_bytes = 4 << 20;

using Bytes = std::vector<char>;

Bytes pattern(int64_t bytes, int first = 1)
{
    Bytes data(bytes);
    for (int64_t i = 0; i < bytes; i++)
        data[i] = static_cast<char>(first + i % 101);
    return data;
}

Bytes in_window(int64_t offset, int64_t bytes)
{
    return {rig.memory + offset, rig.memory + offset + bytes};
}

class Protocol : public testing::Test
{
  protected:
    void TearDown() override
    {
        EXPECT_EQ(flush(), ORIEL_OK) << rig.failure;
        EXPECT_EQ(rig.dropped, 0);
        rig_close();
    }

    static oriel_access_t access_to(int64_t offset, Bytes &buffer)
    {
        oriel_access_t access = {};
        access.rank = 1, access.disp = offset, access.bytes = static_cast<int64_t>(buffer.size());
        access.origin.address = access.result.address = buffer.data();
        access.type = ORIEL_TYPE_UINT8, access.op = ORIEL_OP_SUM;
        return access;
    }

    // Gives the route that the operation took.
    static oriel_route_t start(decltype(device.MPID_Put) entry, int64_t offset, Bytes &buffer,
                               oriel_dev_request_t **request = nullptr)
    {
        oriel_access_t access = access_to(offset, buffer);
        access.request = request;
        EXPECT_EQ(entry(rig.origin, &access), ORIEL_OK) << rig.failure;
        return access.route;
    }

    static oriel_status_t flush()
    {
        return device.MPID_Win_flush(rig.origin, 1);
    }

    static void attach(int64_t offset, int64_t bytes)
    {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the rig's addresses are offsets
        ASSERT_EQ(device.MPID_Win_attach(rig.target, reinterpret_cast<void *>(offset), bytes),
                  ORIEL_OK);
    }

    static void detach(int64_t offset)
    {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the rig's addresses are offsets
        ASSERT_EQ(device.MPID_Win_detach(rig.target, reinterpret_cast<void *>(offset)), ORIEL_OK);
    }

    // The first access brings the rkey.
    static void fetch_rkey(int64_t offset)
    {
        Bytes word(8);
        start(device.MPID_Get, offset, word);
        ASSERT_EQ(flush(), ORIEL_OK);
        rig.messages = rig.waits = 0;
    }
};

using Mapped = Protocol;
using KernelCopy = Protocol;
using Message = Protocol;
using Rdma = Protocol;

class Atomics : public Protocol
{
  protected:
    void SetUp() override
    {
        rig_open(RIG_ATOMICS, false, window_bytes);
        fetch_rkey(0);
    }

    static int64_t word_at(int64_t offset)
    {
        int64_t word;
        memcpy(&word, rig.memory + offset, sizeof word);
        return word;
    }

    static oriel_access_t words(oriel_op_t op, int64_t count, int64_t *origin, int64_t *result)
    {
        oriel_access_t access = {};
        access.rank = 1, access.bytes = 8 * count, access.type = ORIEL_TYPE_INT64, access.op = op;
        access.origin.address = origin, access.result.address = result;
        return access;
    }
};

TEST_F(Mapped, IsCompleteOnReturnAndSendsNothing)
{
    rig_open(RIG_MAPPED, false, window_bytes);
    Bytes data = pattern(100000), got(data.size());
    EXPECT_EQ(start(device.MPID_Put, 3, data), ORIEL_ROUTE_MAPPED);
    EXPECT_EQ(start(device.MPID_Get, 3, got), ORIEL_ROUTE_MAPPED);
    EXPECT_TRUE(got == data);
    EXPECT_EQ(start(device.MPID_Accumulate, 3, data), ORIEL_ROUTE_MAPPED);
    EXPECT_EQ(rig.memory[3], 2 * data[0]);
    rig_run();
    EXPECT_EQ(rig.messages, 0);
}

TEST_F(Mapped, ChangesNoByteOfAPutThatLeavesTheWindow)
{
    rig_open(RIG_MAPPED, false, window_bytes);
    Bytes data = pattern(16);
    oriel_access_t access = access_to(window_bytes - 15, data);
    EXPECT_EQ(device.MPID_Put(rig.origin, &access), ORIEL_ERR_RMA_RANGE);
    EXPECT_TRUE(in_window(window_bytes - 15, 15) == Bytes(15));
}

TEST_F(KernelCopy, TakesLongPutsAndGetsAndLeavesTheRestToMessages)
{
    rig_open(RIG_PRIVATE, false, window_bytes);
    Bytes at_threshold = pattern(16 << 10), below = pattern((16 << 10) - 1),
          got(at_threshold.size());
    EXPECT_EQ(start(device.MPID_Put, 0, at_threshold), ORIEL_ROUTE_COPY);
    EXPECT_EQ(start(device.MPID_Get, 0, got), ORIEL_ROUTE_COPY);
    EXPECT_TRUE(got == at_threshold);
    EXPECT_EQ(start(device.MPID_Put, 1 << 20, below), ORIEL_ROUTE_PRIVATE_MESSAGE);
    EXPECT_EQ(start(device.MPID_Accumulate, 0, at_threshold), ORIEL_ROUTE_PRIVATE_MESSAGE);
}

TEST_F(KernelCopy, DoesTheTargetsHalfItselfAndALateTargetDoesNothing)
{
    rig_open(RIG_PRIVATE, false, window_bytes);
    Bytes data = pattern(2500003), expected = data;
    EXPECT_EQ(start(device.MPID_Put, 5, data), ORIEL_ROUTE_COPY);
    EXPECT_TRUE(in_window(5, 2500003) == expected);
    std::fill(data.begin(), data.end(), 0);
    rig_run();
    EXPECT_GT(rig.messages, 0);
    EXPECT_TRUE(in_window(5, 2500003) == expected);
}

TEST_F(Message, ManyOperationsShareABatchAndItsReply)
{
    rig_open(RIG_TCP, false, window_bytes);
    Bytes word = pattern(8), got(8);
    for (int64_t i = 0; i < 1000; i++)
        EXPECT_EQ(start(device.MPID_Put, 8 * i, word), ORIEL_ROUTE_MESSAGE);
    start(device.MPID_Get, int64_t{8} * 999, got);
    ASSERT_EQ(flush(), ORIEL_OK);
    EXPECT_EQ(rig.messages, 2);
    EXPECT_TRUE(got == word);
}

TEST_F(Message, EachLocalFlushSendsAndWaitsForNoReply)
{
    rig_open(RIG_TCP, false, window_bytes);
    for (int i = 1; i <= 3; i++) {
        Bytes word = pattern(8, i);
        start(device.MPID_Put, 0, word);
        ASSERT_EQ(device.MPID_Win_flush_local(rig.origin, 1), ORIEL_OK);
        EXPECT_EQ(rig.waits, 0);
        rig_run();
        EXPECT_EQ(rig.messages, i);
        EXPECT_TRUE(in_window(0, 8) == word);
    }
}

TEST_F(Message, CreditBoundsTheMessagesInFlight)
{
    rig_open(RIG_TCP, false, window_bytes);
    Bytes byte(1);
    int sent = 0;
    for (; rig.waits == 0 && sent < 10000; sent++) {
        start(device.MPID_Put, 0, byte);
        device.MPID_Win_flush_local(rig.origin, 1);
    }
    EXPECT_GT(sent, 1000);
    EXPECT_LE(sent, 2048);
}

TEST_F(Message, RequestsCompleteWithTheirReplies)
{
    rig_open(RIG_TCP, false, window_bytes);
    Bytes data = pattern(300000), got(data.size());
    start(device.MPID_Put, 0, data);
    ASSERT_EQ(flush(), ORIEL_OK);
    oriel_dev_request_t *request = nullptr;
    start(device.MPID_Get, 0, got, &request);
    ASSERT_NE(request, nullptr);
    EXPECT_FALSE(device.MPID_Request_test(request));
    device.MPID_Request_wait(request);
    EXPECT_TRUE(got == data);
}

TEST_F(Message, ARefusedOperationOfManyBatchesChangesNoByteAndSparesTheNext)
{
    rig_open(RIG_TCP, true, window_bytes);
    attach(4096, 1 << 20);
    Bytes too_long = pattern((1 << 20) + 1), word = pattern(8);
    start(device.MPID_Put, 4096, too_long);
    start(device.MPID_Put, 4096, word);
    EXPECT_EQ(flush(), ORIEL_ERR_RMA_RANGE);
    EXPECT_TRUE(in_window(4096, 8) == word);
    EXPECT_TRUE(in_window(4096 + 8, 1 << 20) == Bytes(1 << 20));
}

TEST_F(Rdma, FourShortOperationsStartAtTheCallAndMoreJoinABatch)
{
    rig_open(RIG_RDMA, false, window_bytes);
    fetch_rkey(0);
    Bytes word = pattern(8), row = pattern(8 << 10);
    for (int round = 0; round < 2; round++) {
        for (int i = 1; i <= 4; i++) {
            EXPECT_EQ(start(device.MPID_Put, int64_t{8} * i, word), ORIEL_ROUTE_RKEY);
            EXPECT_EQ(rig.transfers_running, i);
        }
        EXPECT_EQ(start(device.MPID_Put, 0, word), ORIEL_ROUTE_MESSAGE);
        EXPECT_EQ(start(device.MPID_Put, 4096, row), ORIEL_ROUTE_RKEY);
        EXPECT_EQ(start(device.MPID_Accumulate, 1 << 20, row), ORIEL_ROUTE_MESSAGE);
        ASSERT_EQ(flush(), ORIEL_OK);
        EXPECT_EQ(rig.transfers_running, 0);
    }
}

TEST_F(Rdma, ALongPutWaitsForItsRkeyAndRegistersItsBufferOnlyMeanwhile)
{
    rig_open(RIG_RDMA, false, window_bytes);
    Bytes data = pattern(2 << 20);
    EXPECT_EQ(start(device.MPID_Put, 0, data), ORIEL_ROUTE_RKEY);
    EXPECT_EQ(rig.registrations, 2);
    ASSERT_EQ(device.MPID_Win_flush_local(rig.origin, 1), ORIEL_OK);
    EXPECT_EQ(rig.registrations, 1);
    EXPECT_TRUE(in_window(0, 2 << 20) == data);
}

TEST_F(Rdma, OnlyLongRowsGoByRkey)
{
    rig_open(RIG_RDMA, false, window_bytes);
    for (int64_t row : {8 << 10, (8 << 10) - 1}) {
        const oriel_layout_t run = {ORIEL_LAYOUT_RUN, row, 2 * row, 0, row, 0, 0, 0, {}, {}};
        Bytes data = pattern(3 * row, static_cast<int>(row % 7));
        oriel_access_t access = access_to(0, data);
        access.target = {nullptr, &run, 3};
        ASSERT_EQ(device.MPID_Put(rig.origin, &access), ORIEL_OK);
        EXPECT_EQ(access.route, row == 8 << 10 ? ORIEL_ROUTE_RKEY : ORIEL_ROUTE_MESSAGE);
        ASSERT_EQ(flush(), ORIEL_OK);
        EXPECT_TRUE(in_window(4 * row, row) == Bytes(data.end() - row, data.end()));
    }
}

TEST_F(Rdma, AnUnlockLeavesOnlyOnceThePutsHaveLanded)
{
    rig_open(RIG_RDMA, false, window_bytes);
    fetch_rkey(0);
    Bytes word = pattern(8);
    device.MPID_Win_lock(rig.origin, ORIEL_LOCK_EXCLUSIVE, 1, 0);
    EXPECT_EQ(start(device.MPID_Put, 0, word), ORIEL_ROUTE_RKEY);
    ASSERT_EQ(device.MPID_Win_unlock(rig.origin, 1), ORIEL_OK);
    EXPECT_TRUE(in_window(0, 8) == word);
    EXPECT_EQ(rig.messages, 2); // the request and the grant
    rig_run();
    EXPECT_EQ(rig.messages, 3);
}

TEST_F(Rdma, ADetachOutlastsATransferAndLaterOnesAreRefused)
{
    rig_open(RIG_RDMA, true, window_bytes);
    attach(4096, 4096);
    fetch_rkey(4096);
    Bytes first = pattern(8), second = pattern(8, 2);
    EXPECT_EQ(start(device.MPID_Put, 4096, first), ORIEL_ROUTE_RKEY);
    detach(4096);
    EXPECT_TRUE(in_window(4096, 8) == first);
    ASSERT_EQ(flush(), ORIEL_OK);
    EXPECT_EQ(start(device.MPID_Put, 4096, second), ORIEL_ROUTE_MESSAGE);
    EXPECT_EQ(flush(), ORIEL_ERR_RMA_RANGE);
    EXPECT_TRUE(in_window(4096, 8) == first);

    attach(4096, 4096);
    fetch_rkey(4096);
    EXPECT_EQ(start(device.MPID_Put, 4096, second), ORIEL_ROUTE_RKEY);
    ASSERT_EQ(flush(), ORIEL_OK);
    EXPECT_TRUE(in_window(4096, 8) == second);
}

TEST_F(Atomics, AnAdditionAndASwapStartAtTheCallAndSendNoMessage)
{
    int64_t five = 5, seven = 7, first = -1, second = -1;
    oriel_access_t add = words(ORIEL_OP_SUM, 1, &five, &first),
                   swap = words(ORIEL_OP_REPLACE, 1, &seven, &second);
    swap.compare = &five;
    ASSERT_EQ(device.MPID_Fetch_and_op(rig.origin, &add), ORIEL_OK);
    ASSERT_EQ(device.MPID_Compare_and_swap(rig.origin, &swap), ORIEL_OK);
    EXPECT_EQ(rig.transfers_running, 2);
    ASSERT_EQ(flush(), ORIEL_OK);
    EXPECT_EQ(std::tuple(first, second, word_at(0), rig.messages), std::tuple(0, 5, 7, 0));

    second = 7;
    swap = words(ORIEL_OP_REPLACE, 1, &five, &second);
    swap.compare = &second;
    ASSERT_EQ(device.MPID_Compare_and_swap(rig.origin, &swap), ORIEL_OK);
    ASSERT_EQ(flush(), ORIEL_OK);
    EXPECT_EQ(std::tuple(second, word_at(0)), std::tuple(7, 5));
}

TEST_F(Atomics, AnotherOperationTriesAgainUntilNoRivalComesBetween)
{
    std::vector<int64_t> origin(150, 1 << 20), old(origin.size(), -1);
    oriel_access_t access = words(ORIEL_OP_BOR, 150, origin.data(), old.data());
    rig.rival_additions = 100;
    ASSERT_EQ(device.MPID_Get_accumulate(rig.origin, &access), ORIEL_OK);
    int64_t rivals = 0;
    for (int64_t i = 0; i < 150; rivals += old[i++])
        EXPECT_EQ(word_at(8 * i), old[i] | 1 << 20);
    EXPECT_EQ(std::tuple(rivals, rig.messages), std::tuple(100, 0));
}

TEST_F(Atomics, RowsThatAreNotAlignedAreLeftToTheCpu)
{
    const oriel_layout_t run = {ORIEL_LAYOUT_RUN, 8, 12, 0, 8, 0, 0, 0, {}, {}};
    std::vector<int64_t> origin = {1, 2, 3, 4}, old(4, -1);
    oriel_access_t access = words(ORIEL_OP_SUM, 4, origin.data(), old.data());
    access.target = {nullptr, &run, 4};
    ASSERT_EQ(device.MPID_Get_accumulate(rig.origin, &access), ORIEL_OK);
    for (int64_t i = 0; i < 4; i++)
        EXPECT_EQ(std::tuple(word_at(12 * i), old[i]), std::tuple(i + 1, 0));
    EXPECT_EQ(rig.messages, 2);
}

TEST_F(Atomics, TheCardAndTheCpuKeepTheOrderOfTheirAccumulates)
{
    int64_t one = 1, first = -1, second = -1;
    Bytes bytes = pattern(1, 10);
    oriel_access_t before = words(ORIEL_OP_SUM, 1, &one, &first),
                   after = words(ORIEL_OP_SUM, 1, &one, &second);
    ASSERT_EQ(device.MPID_Fetch_and_op(rig.origin, &before), ORIEL_OK);
    EXPECT_EQ(start(device.MPID_Accumulate, 0, bytes), ORIEL_ROUTE_MESSAGE);
    ASSERT_EQ(device.MPID_Fetch_and_op(rig.origin, &after), ORIEL_OK);
    ASSERT_EQ(flush(), ORIEL_OK);
    EXPECT_EQ(std::tuple(first, second), std::tuple(0, 11));
}

} // namespace
