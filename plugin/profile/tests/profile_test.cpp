#include <gtest/gtest.h>

#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" {
#include "merge.h"
#include "paths.h"
}

namespace
{

const oriel_site_t nowhere = {};

template <typename Write> std::string written(Write write)
{
    char *bytes = nullptr;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    write(out);
    fclose(out);
    std::string text(bytes, length);
    free(bytes);
    return text;
}

std::string quoted(const char *text)
{
    return written([&](FILE *out) { oriel_write_quoted(text, out); });
}

TEST(Quote, KeepsTextAndEscapesAllElse)
{
    EXPECT_EQ(quoted("caf\xc3\xa9 %s \xf0\x9f\x98\x80"), "\"caf\xc3\xa9 %s \xf0\x9f\x98\x80\"");
    EXPECT_EQ(quoted("a\"b\\c\n\x1b\x7f\xc2\x9b"), R"("a\"b\\c\u000a\u001b\u007f\u009b")");
    for (const char *broken : {"\x80", "\xc3", "\xff"})
        EXPECT_EQ(quoted(broken), R"("\ufffd")");
    EXPECT_EQ(quoted("\xc0\xa2"), R"("\ufffd\ufffd")");                     // an overlong quote
    EXPECT_EQ(quoted("\xed\xa0\x80"), R"("\ufffd\ufffd\ufffd")");           // a surrogate
    EXPECT_EQ(quoted("\xf4\x90\x80\x80"), R"("\ufffd\ufffd\ufffd\ufffd")"); // past U+10FFFF
}

TEST(Tally, SizeClassesEndAtTheirBounds)
{
    EXPECT_EQ(oriel_size_class(1), 0);
    for (int size_class = 0; size_class < ORIEL_SIZE_CLASSES - 1; size_class++) {
        EXPECT_EQ(oriel_size_class(oriel_size_class_bound(size_class)), size_class);
        EXPECT_EQ(oriel_size_class(oriel_size_class_bound(size_class) + 1), size_class + 1);
    }
    EXPECT_EQ(oriel_size_class(INT64_MAX), ORIEL_SIZE_CLASSES - 1);
}

TEST(Tally, WordsCoverEveryCounter)
{
    EXPECT_EQ(offsetof(oriel_tally_t, polls), (ORIEL_TALLY_WORDS - 1) * sizeof(uint64_t));
}

TEST(Paths, AFlushGoesToTheSlowestPendingRoute)
{
    const auto mapped = oriel_path_t(ORIEL_ROUTE_MAPPED),
               message = oriel_path_t(ORIEL_ROUTE_MESSAGE);
    const unsigned all_locally = ORIEL_COMPLETES_ALL | ORIEL_COMPLETES_LOCALLY;
    oriel_pending_t pending = {};
    EXPECT_EQ(oriel_pending_complete(&pending, 0), ORIEL_PATH_NONE);
    for (oriel_path_t path : {message, mapped, ORIEL_PATH_POLL})
        oriel_pending_add(&pending, path);
    EXPECT_EQ(oriel_pending_complete(&pending, ORIEL_COMPLETES_OWN), ORIEL_PATH_POLL);
    EXPECT_EQ(oriel_pending_complete(&pending, all_locally), message);
    EXPECT_EQ(oriel_pending_complete(&pending, all_locally), ORIEL_PATH_NONE);
    for (oriel_path_t path : {message, message, ORIEL_PATH_NONE})
        EXPECT_EQ(oriel_pending_complete(&pending, 0), path) << "one flush for each target";
    oriel_pending_add(&pending, mapped);
    EXPECT_EQ(oriel_pending_complete(&pending, ORIEL_COMPLETES_ALL), mapped);
}

TEST(Paths, APollReadsOneWordAndChangesNothing)
{
    oriel_access_t access = {};
    access.bytes = 8;
    EXPECT_TRUE(oriel_access_is_poll(ORIEL_CALL_GET, &access));
    EXPECT_FALSE(oriel_access_is_poll(ORIEL_CALL_FETCH_AND_OP, &access));
    access.op = ORIEL_OP_NO_OP;
    EXPECT_TRUE(oriel_access_is_poll(ORIEL_CALL_FETCH_AND_OP, &access));
    EXPECT_FALSE(oriel_access_is_poll(ORIEL_CALL_PUT, &access));
    access.bytes = 16;
    EXPECT_FALSE(oriel_access_is_poll(ORIEL_CALL_GET_ACCUMULATE, &access));
}

TEST(Paths, OnlyAListOnASideInUseIsIrregular)
{
    oriel_layout_t child = {}, vector = {};
    vector.kind = ORIEL_LAYOUT_STRIDE;
    vector.child = &child;
    oriel_access_t access = {};
    access.bytes = 64;
    access.origin.layout = &vector;
    EXPECT_FALSE(oriel_access_is_irregular(ORIEL_CALL_PUT, &access));
    child.kind = ORIEL_LAYOUT_LIST;
    EXPECT_TRUE(oriel_access_is_irregular(ORIEL_CALL_PUT, &access));
    EXPECT_FALSE(oriel_access_is_irregular(ORIEL_CALL_GET, &access));
}

TEST(Paths, AFetchByMessageWithoutARequestHasBlocked)
{
    oriel_dev_request_t *request = nullptr;
    oriel_access_t access = {};
    access.request = &request;
    access.route = ORIEL_ROUTE_MAPPED;
    EXPECT_FALSE(oriel_access_has_blocked(ORIEL_CALL_RGET, &access));
    access.route = ORIEL_ROUTE_MESSAGE;
    EXPECT_TRUE(oriel_access_has_blocked(ORIEL_CALL_RGET, &access));
    EXPECT_FALSE(oriel_access_has_blocked(ORIEL_CALL_RPUT, &access));
    request = reinterpret_cast<oriel_dev_request_t *>(&access);
    EXPECT_FALSE(oriel_access_has_blocked(ORIEL_CALL_RGET, &access));
}

TEST(Paths, SlowOnesComeInOrderOfTime)
{
    oriel_tally_t tally = {};
    tally.paths[ORIEL_ROUTE_MAPPED] = tally.paths[ORIEL_PATH_POLL] = {1, 8, 900};
    tally.paths[ORIEL_ROUTE_COPY] = tally.paths[ORIEL_ROUTE_PRIVATE_MESSAGE] = {1, 8, 20};
    tally.paths[ORIEL_ROUTE_MESSAGE] = {1, 8, 30};
    oriel_slow_path_t paths[ORIEL_SLOW_PATHS];
    ASSERT_EQ(oriel_slow_paths(&tally, paths), 2U);
    EXPECT_STREQ(paths[0].id, "private-memory");
    EXPECT_EQ(paths[0].usage.time, 40U);
    EXPECT_STREQ(paths[1].id, "messages");
}

TEST(Ledger, MergesByNameAndKindAndStaysBounded)
{
    auto ledger = std::make_unique<oriel_ledger_t>();
    for (int i = 0; i < 10000; i++) {
        oriel_ledger_enter(ledger.get(), &nowhere, "grid",
                           i % 2 ? ORIEL_KIND_CREATED : ORIEL_KIND_DYNAMIC);
        oriel_ledger_enter(ledger.get(), &nowhere, std::to_string(i).c_str(), ORIEL_KIND_CREATED);
    }
    EXPECT_EQ(ledger->count, ORIEL_LEDGER_ROWS + 1U);
    EXPECT_STREQ(ledger->rows[0].name, "grid");
    EXPECT_EQ(ledger->rows[0].windows, 5000U);
    EXPECT_EQ(oriel_ledger_row(ledger.get(), ORIEL_KEY_OTHERS)->windows,
              10000U - (ORIEL_LEDGER_ROWS - 2));
}

TEST(Targets, WindowsShareATeamAndCountsFollowTheProcess)
{
    oriel_targets_t targets = {};
    auto join = [&](uint64_t first, uint64_t second) {
        oriel_team_t *team = oriel_team_create(2);
        team->members[0] = first;
        team->members[1] = second;
        return oriel_targets_join(&targets, team);
    };
    oriel_team_t *forward = join(7, 9), *again = join(7, 9), *backward = join(9, 7);
    EXPECT_EQ(forward, again);
    oriel_flow_add(ORIEL_LANE_OWN, &forward->flows[1][ORIEL_LANE_OWN], 8);
    oriel_flow_add(ORIEL_LANE_SHARED, &backward->flows[0][ORIEL_LANE_SHARED], 16);
    oriel_targets_settle(&targets);
    for (oriel_team_t *team : {forward, backward, again})
        oriel_targets_leave(&targets, team);
    ASSERT_EQ(targets.count, 1U);
    EXPECT_EQ(targets.items[0].identity, 9U);
    EXPECT_EQ(targets.items[0].flow.operations, 2U);
    EXPECT_EQ(targets.items[0].flow.bytes, 24U);
    EXPECT_EQ(targets.teams, nullptr);
    free(targets.items);
}

// A job whose ranks are threads.
struct Job {
    std::mutex mutex;
    std::condition_variable turned;
    std::vector<const void *> parts;
    size_t arrivals = 0, largest = 0;

    void meet()
    {
        std::unique_lock<std::mutex> lock(mutex);
        size_t goal = (arrivals++ / parts.size() + 1) * parts.size();
        if (arrivals == goal)
            turned.notify_all();
        turned.wait(lock, [&] { return arrivals >= goal; });
    }
};

void gather_threads(const oriel_comm_t *comm, const void *mine, void *all, size_t bytes)
{
    Job &job = *static_cast<Job *>(comm->context);
    job.parts[comm->rank] = mine;
    job.meet();
    for (int rank = 0; rank < comm->size; rank++)
        memcpy(static_cast<char *>(all) + rank * bytes, job.parts[rank], bytes);
    if (comm->rank == 0)
        job.largest = std::max(job.largest, bytes * comm->size);
    job.meet();
}

enum { RANKS = 12, OWN_NAMES = 200 };

// Every rank has one name in common with the others, and so many of its own that rank 0 runs out
// of rows and one round cannot carry them. All send to rank 5.
void merge_as(int rank, Job *job, oriel_report_t *report)
{
    auto ledger = std::make_unique<oriel_ledger_t>();
    for (int i = 0; i <= OWN_NAMES; i++) {
        std::string name =
            i == 0 ? std::string(ORIEL_NAME_BYTES, 'x') : std::to_string(1000 * rank + i);
        oriel_row_t *row =
            oriel_ledger_enter(ledger.get(), &nowhere, name.c_str(), ORIEL_KIND_SHARED);
        std::fill_n(row->tally.words, ORIEL_TALLY_WORDS, rank + 1);
    }
    oriel_tally_t unattached = {};
    oriel_target_t target = {100 - 5, {3, 24}};
    oriel_targets_t targets = {nullptr, &target, 1, false};
    oriel_comm_t comm = {rank, RANKS, job, nullptr, nullptr};
    const oriel_declined_t declined = {};
    oriel_figures_t mine = {100U - rank, 1000000, &unattached, ledger.get(), &targets, &declined};
    EXPECT_TRUE(oriel_merge(&comm, gather_threads, &mine, rank == 0 ? report : nullptr));
}

TEST(Merge, LosesNoCountInBoundedRounds)
{
    Job job;
    job.parts.resize(RANKS);
    auto report = std::make_unique<oriel_report_t>();
    std::vector<std::thread> ranks;
    ranks.reserve(RANKS);
    for (int rank = 0; rank < RANKS; rank++)
        ranks.emplace_back(merge_as, rank, &job, report.get());
    for (std::thread &rank : ranks)
        rank.join();

    const uint64_t per_name = RANKS * (RANKS + 1) / 2;
    EXPECT_LE(job.largest, size_t{ORIEL_MERGE_ROUND_BYTES});
    EXPECT_GT(job.arrivals, 4U * RANKS) << "the records should have needed several rounds";
    for (uint64_t word : report->total.words)
        EXPECT_EQ(word, per_name * (OWN_NAMES + 1));
    ASSERT_EQ(report->ledger.count, ORIEL_LEDGER_ROWS + 1U);
    EXPECT_EQ(report->ledger.rows[0].kind, ORIEL_KIND_MIXED);
    EXPECT_EQ(report->ledger.rows[0].windows, uint64_t{OWN_NAMES});
    EXPECT_EQ(report->ledger.rows[1].name, std::string(ORIEL_NAME_BYTES, 'x'));
    EXPECT_EQ(report->ledger.rows[1].tally.routines[ORIEL_CALL_PUT].calls, per_name);
    ASSERT_EQ(report->targets.count, 1U);
    EXPECT_EQ(report->targets.items[0].identity, 5U);
    EXPECT_EQ(report->targets.items[0].flow.bytes, 24U * RANKS);
    EXPECT_EQ(report->most_share_rank, RANKS - 1);
}

// Each rank reaches line 7 by a call of its own, and rank 1 also by rank 0's.
void merge_calls_as(int rank, Job *job, oriel_report_t *report)
{
    auto ledger = std::make_unique<oriel_ledger_t>();
    auto make = [&](uint64_t call, uint32_t line) {
        oriel_site_t site = {};
        site.key = call;
        site.line = line;
        snprintf(site.file, sizeof site.file, "a.c");
        oriel_ledger_enter(ledger.get(), &site, "", ORIEL_KIND_CREATED)
            ->tally.routines[ORIEL_CALL_CREATE]
            .time += line;
    };
    make(1, 7);
    make(1 + rank, 7);
    make(3, 1);
    oriel_tally_t unattached = {};
    oriel_targets_t targets = {};
    oriel_comm_t comm = {rank, 2, job, nullptr, nullptr};
    const oriel_declined_t declined = {};
    oriel_figures_t mine = {1U + rank, 1000, &unattached, ledger.get(), &targets, &declined};
    EXPECT_TRUE(oriel_merge(&comm, gather_threads, &mine, report));
}

TEST(Merge, CallsOnOneLineShareARow)
{
    Job job;
    job.parts.resize(2);
    auto report = std::make_unique<oriel_report_t>();
    std::thread other(merge_calls_as, 1, &job, nullptr);
    merge_calls_as(0, &job, report.get());
    other.join();
    ASSERT_EQ(report->ledger.count, 2U);
    EXPECT_EQ(report->ledger.rows[0].site.line, 7U);
    EXPECT_EQ(report->ledger.rows[0].windows, 2U);
    EXPECT_EQ(report->ledger.rows[0].tally.routines[ORIEL_CALL_CREATE].time, 4 * 7U);
    EXPECT_EQ(report->ledger.rows[1].windows, 1U);
}

// A job of four ranks and 1,000 ns in all, with one created window.
struct Advice : testing::Test {
    std::unique_ptr<oriel_report_t> report = std::make_unique<oriel_report_t>();
    oriel_row_t &row = *oriel_ledger_enter(&report->ledger, &nowhere, "grid", ORIEL_KIND_CREATED);

    void put(oriel_route_t route, uint64_t count)
    {
        row.tally.routines[ORIEL_CALL_PUT].calls = count;
        row.tally.others.routes[route] = row.tally.others.sizes[0] = {count, 8 * count};
    }

    std::string given()
    {
        std::string ids;
        report->ranks = 4;
        report->run_time = 1000;
        report->total = row.tally;
        report->advice_count = 0;
        oriel_report_advise(report.get());
        for (size_t i = 0; i < report->advice_count; i++)
            ids += report->advice[i].id;
        return ids;
    }
};

TEST_F(Advice, PrivateMemoryNeedsTrafficToNeighboursThatCostsTime)
{
    put(ORIEL_ROUTE_PRIVATE_MESSAGE, 5000);
    row.tally.routines[ORIEL_CALL_PUT].time = 6;
    EXPECT_EQ(given(), "");
    row.tally.routines[ORIEL_CALL_PUT].time = 150;
    put(ORIEL_ROUTE_PRIVATE_MESSAGE, 99);
    EXPECT_EQ(given(), "");
    put(ORIEL_ROUTE_PRIVATE_MESSAGE, 100);
    EXPECT_EQ(given(), "private-memory");
    row.kind = ORIEL_KIND_ALLOCATED;
    EXPECT_EQ(given(), "unmapped-memory");
    put(ORIEL_ROUTE_MESSAGE, 100000);
    EXPECT_EQ(given(), "");
}

TEST_F(Advice, BatchingNeedsRoundTripsThatCostTime)
{
    put(ORIEL_ROUTE_MESSAGE, 5000);
    row.tally.routines[ORIEL_CALL_FLUSH] = {5000, 0, 50};
    EXPECT_EQ(given(), "");
    row.tally.routines[ORIEL_CALL_FLUSH].time = 500;
    EXPECT_EQ(given(), "batch-updates");
    row.tally.others.routes[ORIEL_ROUTE_MESSAGE] = {};
    put(ORIEL_ROUTE_MAPPED, 5000);
    EXPECT_EQ(given(), "");
}

TEST_F(Advice, PollingNeitherHidesTrafficNorCountsAsItsCost)
{
    put(ORIEL_ROUTE_PRIVATE_MESSAGE, 5000);
    row.tally.own.routes[ORIEL_ROUTE_MAPPED] = row.tally.own.sizes[0] = {1000000, 8000000};
    row.tally.routines[ORIEL_CALL_FETCH_AND_OP] =
        row.tally.paths[ORIEL_PATH_POLL] = {1000000, 0, 600};
    EXPECT_EQ(given(), "");
    row.kind = ORIEL_KIND_SHARED;
    row.tally.routines[ORIEL_CALL_FLUSH] = {5000, 0, 300};
    EXPECT_EQ(given(), "batch-updates");
}

TEST_F(Advice, WaitsNeedAShareOfTheRun)
{
    const std::pair<oriel_routine_t, const char *> rules[] = {
        {ORIEL_CALL_FREE, "window-churn"},
        {ORIEL_CALL_FLUSH_LOCAL_ALL, "idle-flushes"},
        {ORIEL_CALL_LOCK, "lock-waits"},
        {ORIEL_CALL_FENCE, "epoch-waits"}};
    for (auto [routine, id] : rules) {
        row.tally.routines[routine] = {4000, 0, 300};
        EXPECT_EQ(given(), id);
        row.tally.routines[routine].time = 30;
        EXPECT_EQ(given(), "");
    }
}

TEST_F(Advice, AHotTargetTakesMostOperations)
{
    put(ORIEL_ROUTE_MAPPED, 4000);
    row.tally.routines[ORIEL_CALL_PUT].time = 500;
    report->traffic_targets.items[0].flow.operations = 1100;
    EXPECT_EQ(given(), "");
    report->traffic_targets.items[0].flow.operations = 3000;
    EXPECT_EQ(given(), "hot-target");
    row.tally.routines[ORIEL_CALL_PUT].time = 50;
    EXPECT_EQ(given(), "");
}

TEST_F(Advice, StartingTheDeviceIsNoChurn)
{
    row.tally.routines[ORIEL_CALL_CREATE] = row.tally.routines[ORIEL_CALL_FREE] = {400, 0, 150};
    EXPECT_EQ(given(), "window-churn");
    row.tally.paths[ORIEL_PATH_FIRST_WINDOW].time = 140;
    row.tally.routines[ORIEL_CALL_FREE].time = 10;
    EXPECT_EQ(given(), "");
}

TEST_F(Advice, WaitingForASlowRankIsNoChurn)
{
    row.tally.routines[ORIEL_CALL_FREE] = {400, 0, 50000000000};
    report->ranks = 4;
    report->run_time = 100000000000;
    oriel_report_advise(report.get());
    EXPECT_EQ(report->advice_count, 0U);
}

TEST_F(Advice, OtherPeoplesLibraryIsNotToBeRewritten)
{
    row.site.in_library = 1;
    row.tally.routines[ORIEL_CALL_FREE] = {4000, 0, 300};
    EXPECT_EQ(given(), "");
    put(ORIEL_ROUTE_PRIVATE_MESSAGE, 5000);
    row.tally.routines[ORIEL_CALL_PUT].time = 200;
    EXPECT_EQ(given(), "private-memory");
    EXPECT_NE(strstr(report->advice[0].text, "option"), nullptr);
    std::string source = testing::TempDir() + "oriel-source-XXXXXX";
    close(mkstemp(source.data()));
    snprintf(row.site.file, sizeof row.site.file, "%s", source.c_str());
    EXPECT_EQ(given(), "window-churnprivate-memory") << "the greater saving comes first";
    unlink(source.c_str());
}

TEST_F(Advice, SmallRowsCountTogether)
{
    row.tally.routines[ORIEL_CALL_FREE] = {400, 0, 60};
    EXPECT_EQ(given(), "");
    oriel_ledger_enter(&report->ledger, &nowhere, "halo", ORIEL_KIND_SHARED)->tally = row.tally;
    EXPECT_EQ(given(), "window-churn");
    EXPECT_EQ(report->advice[0].row, nullptr);
    EXPECT_DOUBLE_EQ(report->advice[0].saving, 0.12);
}

// A device that refuses negative displacements and does nothing else.
oriel_device_v1_t idle_device()
{
    oriel_device_v1_t device = {};
    device.MPID_Win_create = [](oriel_win_params_t *, oriel_dev_win_t **) { return ORIEL_OK; };
    device.MPID_Win_free = [](oriel_dev_win_t *) { return ORIEL_OK; };
    device.MPID_Win_set_name = [](oriel_dev_win_t *, const char *) {};
    device.MPID_Finalize = [](const oriel_comm_t *) {};
    device.MPID_Put = [](oriel_dev_win_t *, oriel_access_t *access) {
        access->route = ORIEL_ROUTE_MAPPED;
        return access->disp < 0 ? ORIEL_ERR_RMA_RANGE : ORIEL_OK;
    };
    return device;
}

oriel_dev_win_t *make_window(const char *name)
{
    oriel_win_params_t params = {};
    oriel_dev_win_t *win = nullptr;
    params.comm.size = 1;
    EXPECT_EQ(oriel_device_v1.MPID_Win_create(&params, &win), ORIEL_OK);
    oriel_device_v1.MPID_Win_set_name(win, name);
    return win;
}

void put_and_churn(oriel_dev_win_t *win)
{
    oriel_access_t access = {};
    access.bytes = 8;
    for (int i = 0; i < 100000; i++) {
        oriel_device_v1.MPID_Put(win, &access);
        if (i % 100 == 0)
            oriel_device_v1.MPID_Win_free(make_window("brief"));
    }
    access.disp = -1;
    EXPECT_EQ(oriel_device_v1.MPID_Put(win, &access), ORIEL_ERR_RMA_RANGE);
}

TEST(Layer, CountsEveryCallOfEveryThread)
{
    static const oriel_host_t host = {};
    static const oriel_device_v1_t device = idle_device();
    ASSERT_EQ(oriel_device_v1.MPID_Init(&host, &device), ORIEL_OK);
    oriel_dev_win_t *win = make_window("never freed");
    std::thread second(put_and_churn, win), third(put_and_churn, win);
    put_and_churn(win);
    second.join();
    third.join();

    testing::internal::CaptureStderr();
    oriel_device_v1.MPID_Finalize(nullptr);
    std::string text = testing::internal::GetCapturedStderr();
    for (const char *line :
         {"MPI_Put +300003 +2.3 MiB", "other +300000 +2.3 MiB", "first-window +1 ",
          "3000 created +6000 [^\n]*\"brief\"", "1 created +300004 "})
        EXPECT_TRUE(testing::internal::RE::PartialMatch(text, line)) << line << " in\n" << text;
}

} // namespace
