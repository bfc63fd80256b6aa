extern "C" {
#include "race/findings.h"
#include "race/history.h"
#include "race/snapshots.h"
}

#include <algorithm>
#include <gtest/gtest.h>
#include <random>
#include <set>

namespace
{

enum { RANKS = 3, STEPS = 24, CELLS = 4 };

using Pairs = std::set<std::pair<uint64_t, uint64_t>>;

/* An operation with its clock, and by another reckoning, the set of those that were done before it.
 */
struct Operation {
    oriel_touch_t touch;
    std::vector<uint64_t> clock;
    std::set<uint64_t> earlier;
};

struct Rank {
    std::vector<uint64_t> clock = std::vector<uint64_t>(oriel_clocks.slots);
    std::set<uint64_t> done;
    std::vector<size_t> pending;
};

/* Ranks begin operations, flush them, and send each other messages. */
class Job
{
  public:
    std::vector<Operation> operations;

    Job(std::mt19937 &dice, int64_t base)
    {
        for (int step = 0; step < STEPS; step++) {
            int rank = static_cast<int>(dice() % RANKS);
            unsigned choice = dice() % 4;
            if (choice < 2)
                begin(rank, base + static_cast<int64_t>(dice() % CELLS), dice() % 2 == 0);
            else if (choice == 2)
                flush(rank);
            else
                tell(rank, static_cast<int>(dice() % RANKS));
        }
        for (int rank = 0; rank < RANKS; rank++)
            flush(rank);
    }

  private:
    Rank ranks[RANKS];

    void begin(int rank, int64_t address, bool writes)
    {
        static uint64_t sites;
        oriel_touch_t touch = {};
        touch.rows = {address, 1, 1, 1};
        touch.begun = {ranks[rank].clock[rank], rank};
        touch.site = ++sites;
        touch.rank = rank;
        touch.role = ORIEL_ROLE_TARGET;
        touch.type = ORIEL_TYPE_COUNT;
        touch.writes = writes;
        ranks[rank].pending.push_back(operations.size());
        operations.push_back({touch, ranks[rank].clock, ranks[rank].done});
    }

    void flush(int rank)
    {
        uint64_t now = ++ranks[rank].clock[rank];
        for (size_t index : ranks[rank].pending) {
            operations[index].touch.done = {now, rank};
            ranks[rank].done.insert(operations[index].touch.site);
        }
        ranks[rank].pending.clear();
    }

    void tell(int from, int to)
    {
        for (int slot = 0; slot < RANKS; slot++)
            ranks[to].clock[slot] = std::max(ranks[to].clock[slot], ranks[from].clock[slot]);
        ranks[to].done.insert(ranks[from].done.begin(), ranks[from].done.end());
    }
};

Pairs races_of(const std::vector<Operation> &operations)
{
    Pairs races;
    for (const Operation &a : operations) {
        for (const Operation &b : operations) {
            if (a.touch.site < b.touch.site && a.touch.rows.start == b.touch.rows.start &&
                (a.touch.writes || b.touch.writes) && b.earlier.count(a.touch.site) == 0)
                races.insert({a.touch.site, b.touch.site});
        }
    }
    return races;
}

TEST(History, FindsEveryRaceAndNoOtherInAnyOrderOfArrival)
{
    std::mt19937 dice(3);
    size_t total = 0;
    oriel_clocks_start(0, RANKS);
    for (int round = 0; round < 400; round++) {
        Job job(dice, round * CELLS);
        std::shuffle(job.operations.begin(), job.operations.end(), dice);
        for (const Operation &operation : job.operations) {
            uint64_t *clock = nullptr, snapshot = oriel_snapshot_add(&clock);
            std::copy(operation.clock.begin(), operation.clock.end(), clock);
            oriel_history_add(&operation.touch, snapshot);
        }
        Pairs found;
        for (oriel_finding_t finding; oriel_findings_take(&finding);)
            found.insert(std::minmax(finding.touches[0].site, finding.touches[1].site));
        ASSERT_EQ(found, races_of(job.operations)) << "round " << round;
        total += found.size();
    }
    EXPECT_GT(total, 400U);
}

} // namespace
