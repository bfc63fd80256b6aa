extern "C" {
#include "base/spans.h"
}

#include <gtest/gtest.h>
#include <random>
#include <set>

namespace
{

using Found = std::set<oriel_span_t *>;

bool collect(oriel_span_t *span, void *found)
{
    return static_cast<Found *>(found)->insert(span).second;
}

TEST(Spans, FindWhatASearchOfAllWould)
{
    std::mt19937 dice(1);
    std::vector<oriel_span_t> spans(300);
    Found members;
    oriel_spans_t set = {};
    for (int turn = 0; turn < 20000; turn++) {
        oriel_span_t *span = &spans[dice() % spans.size()];
        if (members.erase(span) > 0) {
            oriel_spans_remove(&set, span);
        } else {
            span->low = static_cast<int64_t>(dice() % 400) - 100;
            span->high = span->low + 1 + dice() % (dice() % 8 == 0 ? 300 : 6);
            span->tag = dice() % 2;
            oriel_spans_insert(&set, span);
            members.insert(span);
        }
        int64_t low = static_cast<int64_t>(dice() % 400) - 100, high = low + 1 + dice() % 20;
        Found overlapping, equal, wanted_overlapping, wanted_equal;
        for (oriel_span_t *member : members) {
            if (member->low < high && member->high > low)
                wanted_overlapping.insert(member);
            if (member->low == low && member->tag == 1)
                wanted_equal.insert(member);
        }
        ASSERT_TRUE(oriel_spans_visit(&set, low, high, collect, &overlapping));
        ASSERT_TRUE(oriel_spans_visit_equal(&set, low, 1, collect, &equal));
        ASSERT_EQ(overlapping, wanted_overlapping) << "turn " << turn;
        ASSERT_EQ(equal, wanted_equal) << "turn " << turn;
    }
}

} // namespace
