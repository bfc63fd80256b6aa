// The whole device between two processes, with threads and the progress thread but no MPI, so that
// ThreadSanitizer can follow it. Settings pick the route.
#include "support.h"

#include <map>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

const oriel_device_v1_t &device = oriel_device_v1;
int rank;
bool as_rdma_nodes;

struct Exchange {
    std::atomic<int> rounds[2];
    char data[2][2][65536]; // by the round's parity, then by rank
} * exchange;

struct Gather {
    void *all;
    size_t bytes;
} gather;

void start_gather(void *, const void *mine, void *all, size_t bytes)
{
    gather = {all, bytes};
    memcpy(exchange->data[exchange->rounds[rank] % 2][rank], mine, bytes);
    exchange->rounds[rank]++;
}

bool gather_finished(void *)
{
    int round = exchange->rounds[rank];
    if (exchange->rounds[1 - rank] < round)
        return false;
    for (int i = 0; i < 2; i++)
        memcpy(static_cast<char *>(gather.all) + i * gather.bytes,
               exchange->data[(round - 1) % 2][i], gather.bytes);
    return true;
}

// A neighbour's lock orders this process's threads against its progress thread by way of the
// neighbour, where ThreadSanitizer cannot follow. This shows it the same order.
void meet_progress_thread()
{
    oriel_engine_lock();
    oriel_engine_unlock();
}

constexpr int threads = 3, rounds = 150;
constexpr int64_t bulk = 20000, cells = bulk * (threads + 1);

class Pair : public testing::TestWithParam<oriel_flavor_t>
{
  protected:
    void SetUp() override
    {
        oriel_hint_t counters = {"oriel_counters", "true"};
        oriel_win_params_t params = {{rank, 2, nullptr, start_gather, gather_finished},
                                     {&counters, 1},
                                     memory,
                                     8 * cells,
                                     1,
                                     ORIEL_OK,
                                     0,
                                     false,
                                     false,
                                     0,
                                     false};
        auto make = GetParam() == ORIEL_CREATED     ? device.MPID_Win_create
                    : GetParam() == ORIEL_ALLOCATED ? device.MPID_Win_allocate
                                                    : device.MPID_Win_create_dynamic;
        params.size = GetParam() == ORIEL_DYNAMIC ? 0 : params.size;
        ASSERT_EQ(make(&params, &win), ORIEL_OK) << last_message;
        if (as_rdma_nodes) {
            oriel_engine_lock();
            oriel_group_member(win->group, 1 - rank)->rdma = ORIEL_WORKS;
            oriel_engine_unlock();
        }
        own = static_cast<int64_t *>(params.base);
        std::fill_n(own, cells, 0);
        if (GetParam() == ORIEL_DYNAMIC) {
            base = oriel_address(memory); // the same in both, which were one process
            ASSERT_EQ(device.MPID_Win_attach(win, memory, 8 * cells), ORIEL_OK);
        }
        device.MPID_Win_fence(win, 0);
    }

    void TearDown() override
    {
        EXPECT_EQ(device.MPID_Win_free(win), ORIEL_OK);
    }

    void operate(decltype(device.MPID_Put) entry, int target, int64_t cell, int64_t count,
                 int64_t *origin, int64_t *result, oriel_dev_request_t **request = nullptr)
    {
        oriel_access_t access = {};
        access.rank = target, access.disp = base + 8 * cell, access.bytes = 8 * count;
        access.origin.address = origin, access.result.address = result, access.request = request;
        access.type = ORIEL_TYPE_INT64, access.op = ORIEL_OP_SUM;
        EXPECT_EQ(entry(win, &access), ORIEL_OK) << last_message;
    }

    int64_t counter(const std::string &name)
    {
        std::map<std::string, std::string> info;
        device.MPID_Win_get_info(
            win,
            [](void *to, const char *key, const char *value) {
                (*static_cast<decltype(info) *>(to))[key] = value;
            },
            &info);
        return std::stoll(info[name]);
    }

    static inline int64_t memory[cells];
    oriel_dev_win_t *win = nullptr;
    int64_t *own = nullptr, base = 0;
};

TEST_P(Pair, ThreadsAccumulateAndFetchAtOnce)
{
    device.MPID_Win_lock_all(win, 0);
    in_threads(threads, [&](int thread) {
        std::vector<int64_t> ones(bulk, 1);
        int64_t last = -1, old = 0;
        for (int round = 0; round < rounds; round++) {
            oriel_dev_request_t *request = nullptr;
            if (round % 10 == 0)
                operate(device.MPID_Accumulate, round / 10 % 2, 1, bulk - 1, ones.data(), nullptr);
            operate(device.MPID_Get_accumulate, 1 - rank, 0, 1, ones.data(), &old,
                    thread == 0 ? &request : nullptr);
            if (request != nullptr)
                device.MPID_Request_wait(request);
            else if (thread == 1)
                device.MPID_Win_flush(win, 1 - rank);
            else if (thread == 2)
                device.MPID_Win_flush_local_all(win);
            EXPECT_GT(old, std::exchange(last, old));
        }
    });
    device.MPID_Win_unlock_all(win);
    device.MPID_Win_fence(win, 0);
    device.MPID_Win_lock(win, ORIEL_LOCK_EXCLUSIVE, rank, 0);
    std::vector<int64_t> got(bulk), zeros(bulk);
    operate(device.MPID_Get_accumulate, rank, 0, bulk, zeros.data(), got.data());
    device.MPID_Win_unlock(win, rank);
    EXPECT_EQ(got[0], threads * rounds);
    EXPECT_EQ(std::count(got.begin(), got.end(), 2 * threads * (rank == 0 ? 8 : 7)), bulk - 1);
}

TEST_P(Pair, ThreadsReadBackTheirOwnLongPuts)
{
    device.MPID_Win_lock_all(win, 0);
    in_threads(threads, [&](int thread) {
        for (int round = 1; round < 10; round++) {
            std::vector<int64_t> sent(bulk, 100 * thread + round), back(bulk);
            operate(device.MPID_Put, 1 - rank, bulk * (thread + 1), bulk, sent.data(), nullptr);
            device.MPID_Win_flush_all(win);
            operate(device.MPID_Get, 1 - rank, bulk * (thread + 1), bulk, nullptr, back.data());
            device.MPID_Win_flush_local(win, 1 - rank);
            EXPECT_TRUE(back == sent);
        }
    });
    device.MPID_Win_unlock_all(win);
    bool is_by_rkey = oriel_config.force == ORIEL_FORCE_RKEY || as_rdma_nodes;
    EXPECT_EQ(counter("oriel_rkey_bytes"), is_by_rkey ? threads * 9 * 2 * 8 * bulk : 0);
}

TEST_P(Pair, ExclusiveLocksProtectAReadAndAWrite)
{
    in_threads(2, [&](int target) {
        for (int round = 0; round < rounds; round++) {
            int64_t value = -1;
            device.MPID_Win_lock(win, ORIEL_LOCK_EXCLUSIVE, target, 0);
            meet_progress_thread();
            operate(device.MPID_Get, target, 0, 1, nullptr, &value);
            device.MPID_Win_flush(win, target);
            value++;
            operate(device.MPID_Put, target, 0, 1, &value, nullptr);
            meet_progress_thread();
            device.MPID_Win_unlock(win, target);
        }
    });
    device.MPID_Win_fence(win, 0);
    device.MPID_Win_lock(win, ORIEL_LOCK_SHARED, rank, 0);
    meet_progress_thread();
    EXPECT_EQ(own[0], 2 * rounds);
    device.MPID_Win_unlock(win, rank);
}

INSTANTIATE_TEST_SUITE_P(Windows, Pair,
                         testing::Values(ORIEL_CREATED, ORIEL_ALLOCATED, ORIEL_DYNAMIC));

} // namespace

// With --as-rdma-nodes the two act as if on different nodes with RDMA between them.
int main(int argc, char **argv)
{
    testing::InitGoogleTest(&argc, argv);
    exchange = static_cast<Exchange *>(
        mmap(nullptr, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    pid_t child = fork();
    rank = child == 0;
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    start_device();
    as_rdma_nodes = argc > 1 && std::string(argv[1]) == "--as-rdma-nodes";
    oriel_self.info.node += as_rdma_nodes ? rank : 0;
    if (as_rdma_nodes) { // UCX has to emulate what the cards would do
        oriel_network_plan_t plan = {};
        oriel_reason_t reason = {};
        oriel_engine_lock();
        bool has_plan = oriel_ucp_plan(rank, &plan, &reason);
        plan.forces_rkey = true;
        EXPECT_TRUE(has_plan && oriel_ucp_start(2, &plan, &reason)) << reason.text;
        oriel_engine_unlock();
    }
    int failed = RUN_ALL_TESTS(), status = 0;
    if (child != 0 && waitpid(child, &status, 0) != child)
        return 1;
    return failed != 0 || status != 0;
}
