#include "support.h"

#include <map>

namespace
{

using Report = std::map<std::string, std::string>;

Report report_after(const std::vector<oriel_hint_t> &given)
{
    start_device();
    last_message.clear();
    oriel_win_hints_t hints = {};
    Report report;
    oriel_hints_read(&hints, {given.data(), given.size()});
    oriel_hints_emit(
        &hints,
        [](void *to, const char *key, const char *value) {
            (*static_cast<Report *>(to))[key] = value;
        },
        &report);
    return report;
}

TEST(Hints, AreReadAsPeopleTypeThem)
{
    Report report = report_after({{" No_Locks", " TRUE "},
                                  {"accumulate_ordering", "WAW , rar"},
                                  {"accumulate_ops", "Same_Op"},
                                  {"same_size", ""},
                                  {"mpi_minimum_memory_alignment", "2 MiB"},
                                  {"not_a_hint", "x"}});
    EXPECT_EQ(report["no_locks"], "true");
    EXPECT_EQ(report["accumulate_ordering"], "rar,waw");
    EXPECT_EQ(report["accumulate_ops"], "same_op");
    EXPECT_EQ(report["same_size"], "false");
    EXPECT_EQ(report["mpi_minimum_memory_alignment"], "2097152");
    EXPECT_EQ(report.count("not_a_hint"), 0U);
    EXPECT_EQ(last_message, "");
}

TEST(Hints, ABadValueIsNamedAndChangesNothing)
{
    const Report defaults = report_after({});
    for (oriel_hint_t hint : {oriel_hint_t{"no_locks", "%s%n"},
                              {"accumulate_ordering", "rar,wow"},
                              {"mpi_accumulate_granularity", "-8"},
                              {"mpi_minimum_memory_alignment", "48"}}) {
        EXPECT_EQ(report_after({hint}), defaults);
        EXPECT_NE(last_message.find(hint.value), std::string::npos) << last_message;
    }
}

} // namespace
