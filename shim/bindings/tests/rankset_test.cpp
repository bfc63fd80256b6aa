#include "object/rankset.h"

#include <climits>
#include <gtest/gtest.h>
#include <random>
#include <set>
#include <vector>

namespace
{

class RankSet : public testing::TestWithParam<int>
{
};

TEST_P(RankSet, AgreesWithAnOrdinarySet)
{
    const auto size = static_cast<unsigned>(GetParam());
    std::mt19937 random(size);
    std::vector<unsigned> ranks = {0, size / 2, size - 1};
    for (int i = 0; i < 40; i++)
        ranks.push_back(random() % size);

    oriel_rankset_t set = oriel_rankset_make(GetParam());
    std::set<unsigned> model;
    for (int step = 1; step <= 1000; step++) {
        unsigned rank = ranks[random() % ranks.size()];
        if (step % 300 == 0) {
            oriel_rankset_clear(&set);
            model.clear();
        } else if (random() % 2 == 0) {
            ASSERT_TRUE(oriel_rankset_add(&set, rank));
            model.insert(rank);
        } else {
            oriel_rankset_remove(&set, rank);
            model.erase(rank);
        }
        for (unsigned each : ranks)
            ASSERT_EQ(oriel_rankset_has(&set, each), model.count(each) == 1) << each;
    }
    oriel_rankset_destroy(&set);
}

TEST_P(RankSet, HoldsNothingUntilARankIsAdded)
{
    oriel_rankset_t set = oriel_rankset_make(GetParam());
    EXPECT_FALSE(oriel_rankset_has(&set, GetParam() - 1));
    oriel_rankset_remove(&set, GetParam() - 1);
    EXPECT_EQ(set.root, 0U);
}

INSTANTIATE_TEST_SUITE_P(Sizes, RankSet,
                         testing::Values(1, 2, 64, 65, 4096, 4097, 500000, INT_MAX));

} // namespace
