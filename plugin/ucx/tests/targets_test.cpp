#include "support.h"

#include <algorithm>
#include <numeric>

namespace
{

// Every rank that `is_mapped` chooses is this process itself, and the rest are far away.
void use_in_random_order(int size, uint64_t seed, const std::function<bool(int)> &is_mapped)
{
    start_device();
    oriel_process_t far{};
    far.rdma = ORIEL_FAILS;
    oriel_control_t control{};
    oriel_group_t group{};
    std::vector<oriel_win_info_t> infos(size, {{0, 1}, {0, oriel_address(&control)}});
    oriel_dev_win_t win{};
    win.size = size, win.group = &group, win.infos = infos.data();
    oriel_targets_init(&win);
    std::vector<int> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::shuffle(ranks.begin(), ranks.end(), std::mt19937_64(seed));
    ranks.resize(size / 2);
    for (int rank : ranks) {
        oriel_table_put(&group.members, rank, is_mapped(rank) ? &oriel_self : &far);
        oriel_target_make(&win, rank);
    }
    for (int rank : ranks) {
        EXPECT_EQ(oriel_target_find(&win, rank)->rank, rank);
        EXPECT_TRUE(!is_mapped(rank) || oriel_target_guess(&win, rank)->rank == rank) << rank;
    }
    oriel_engine_lock();
    oriel_targets_destroy(&win);
    oriel_engine_unlock();
    oriel_table_clear(&group.members, nullptr);
}

TEST(Targets, EachMappedOneIsInTheSlotWhereTheShimLooks)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        use_in_random_order(18, seed, [](int) { return true; });
        use_in_random_order(600, seed, [](int rank) { return rank % 16 == 0; });
        use_in_random_order(600, seed, [](int rank) { return rank / 64 == 3 || rank == 0; });
    }
}

} // namespace
