// What transports can do, from reports in the form of ucp_context_print_info. The transport and
// device names are those that UCX's sources give such hardware.
#include "support.h"

#include <sys/resource.h>
#include <unistd.h>

extern "C" {
#include "base/memlock.h"
}

namespace
{

std::string machine_with(std::vector<std::string> resources)
{
    // A component or a memory domain alone is no transport.
    std::string report = "#\n# UCP context\n#\n#     component 4  :  ib\n"
                         "#            md 2  :  component 4  mlx5_0 \n#\n",
                wanted;
    resources.insert(resources.begin(), {"self/memory0", "tcp/rc_bond0", "sysv/memory"});
    for (const std::string &name : resources) {
        report += "#      resource 12 :  md 2  dev 3  flags -- " + name + "\n";
        wanted += name + " ";
    }
    char *list = oriel_resources_parse(report.c_str());
    EXPECT_EQ(list, wanted);
    free(list);
    return wanted;
}

TEST(Capability, HardwareTransportsHaveRdma)
{
    for (const char *name : {"rc_verbs/mlx4_0:1", "rc_mlx5/mlx5_0:1", "dc_mlx5/mlx5_bond_0:1",
                             "rc_verbs/rocep1s0f0:1", "ugni_rdma/ugni:0", "srd/rdmap0s6:1"}) {
        std::string resources = machine_with({"ud_verbs/mlx5_0:1", name, "cma/memory"});
        EXPECT_TRUE(oriel_resources_have_rdma(resources.c_str())) << name;
    }
}

TEST(Capability, EmulationIsNoRdma)
{
    for (const char *name : {"tcp/ib0", "ud_mlx5/mlx5_0:1", "xpmem/memory", "cuda_ipc/cuda"})
        EXPECT_FALSE(oriel_resources_have_rdma(machine_with({name}).c_str())) << name;
}

TEST(Capability, OnlyKnownTransportsAreTrustedToWakeASleeper)
{
    EXPECT_TRUE(oriel_resources_all_wake(
        machine_with({"rc_mlx5/mlx5_0:1", "ud_verbs/mlx5_0:1", "cma/memory"}).c_str()));
    for (const char *name : {"srd/rdmap0s6:1", "ugni_smsg/ugni:0", "novel/card0"})
        EXPECT_FALSE(oriel_resources_all_wake(machine_with({name, "cma/memory"}).c_str())) << name;
}

std::string selected(const std::string &resources, bool uses_tcp, bool with_shm)
{
    char *list = oriel_resources_select(resources.c_str(), uses_tcp, with_shm);
    std::string copy = list;
    free(list);
    return copy;
}

TEST(Capability, CardsAndTcpAreNeverUsedTogether)
{
    std::string resources = machine_with({"tcp/ib0", "posix/memory", "rc_mlx5/mlx5_0:1",
                                          "rc_mlx5/mlx5_1:1", "ud_mlx5/mlx5_0:1", "cma/memory"});
    EXPECT_EQ(oriel_resources_count_cards(resources.c_str()), 3U);
    EXPECT_EQ(selected(resources, false, false), "self,rc_mlx5,ud_mlx5");
    EXPECT_EQ(selected(resources, true, false), "self,tcp");
    EXPECT_EQ(selected(resources, true, true), "self,tcp,posix");
}

TEST(Capability, AGroupExpectsAsManyEndpointsAsItsLargestJobOrItsStartedRanks)
{
    oriel_network_plan_t plan = {};
    for (auto [ranks, endpoints] : {std::pair{0, 1U}, {60, 1U}, {61, 256U}, {100000, 1024U}}) {
        plan.job_size = ranks;
        EXPECT_EQ(oriel_ucx_expected_endpoints(oriel_ucx_job_class(&plan)), endpoints);
    }
    plan.has_started[0] = true;
    EXPECT_EQ(oriel_ucx_job_class(&plan), 0);
    plan.has_started[2] = true;
    EXPECT_EQ(oriel_ucx_job_class(&plan), -1);
}

TEST(Capability, AtomicsCountOnlyOnTheLineThatNamesThem)
{
    const char *report = "#  lane[0]:  2:rc_mlx5/mlx5_0:1.0 md[2] -> md[2]/ib rma#0 am\n"
                         "#  lane[1]:  0:posix/memory.0 md[0] -> md[0]/posix amo#0\n"
                         "#     atomics: 3:dc_mlx5/mlx5_0:1, 2:rc_mlx5/mlx5_0:1\n";
    EXPECT_TRUE(oriel_report_names_rdma(report, " atomics: "));
    EXPECT_TRUE(oriel_report_names_rdma(report, " rma#0"));
    EXPECT_FALSE(oriel_report_names_rdma(report, " amo#0"));
    EXPECT_FALSE(oriel_report_names_rdma(report, " amo#1"));
}

// Exits with 0 if a limit of 64 KiB has room for a half of that, but not for twice as much.
void pin_under_a_low_limit()
{
    const rlimit low = {64 << 10, 64 << 10};
    bool is_limited = setrlimit(RLIMIT_MEMLOCK, &low) == 0 && (getuid() != 0 || setuid(65534) == 0);
    _exit(!(is_limited && oriel_memlock_allows(32 << 10) && !oriel_memlock_allows(128 << 10)));
}

TEST(Capability, TheLimitOnPinnedMemoryIsKnownBeforehand)
{
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(pin_under_a_low_limit(), testing::ExitedWithCode(0), "");
}

TEST(Capability, OnlyALostConnectionIsBlamedOnThePeer)
{
    start_device();
    oriel_reason_t reason = {};
    ASSERT_TRUE(oriel_ucp_load(&reason)) << reason.text;
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH(oriel_ucp_check(UCS_ERR_CONNECTION_RESET, "a message to", 7), "has ended");
    EXPECT_DEATH(oriel_ucp_check(UCS_ERR_UNSUPPORTED, "a message to", 7),
                 "Unsupported operation; check the UCX_");
}

TEST(Capability, TheRealTransportsAreUnderstood)
{
    start_device();
    oriel_engine_lock();
    oriel_network_plan_t plan = {};
    oriel_reason_t reason = {};
    ASSERT_TRUE(oriel_ucp_plan(0, &plan, &reason) && oriel_ucp_start(1, &plan, &reason))
        << reason.text;
    EXPECT_NE(std::string(oriel_network.resources).find("self/memory"), std::string::npos);
    EXPECT_TRUE(oriel_resources_all_wake(oriel_network.resources));
    EXPECT_EQ(oriel_endpoint_has_rdma(oriel_process_endpoint(&oriel_self, ORIEL_ORIGIN)),
              oriel_ucp.release < 114 ? ORIEL_UNTRIED : ORIEL_FAILS);
    oriel_engine_unlock();
}

} // namespace

TEST(Capability, ACardTakesGpuMemoryOnlyIfUcxRegistersItThere)
{
    const char *resources = "self/memory rc_mlx5/mlx5_1:1 cuda_copy/cuda ";
    EXPECT_TRUE(oriel_resources_register(resources, "#  registered on: cuda_cpy mlx5_1 \n#\n"));
    for (const char *report :
         {"#  registered on: cuda_cpy \n# mlx5_1\n", "#  registered on: mlx5 \n",
          "#  registered on: mlx5_10 \n", "<Failed to allocate>\n", ""})
        EXPECT_FALSE(oriel_resources_register(resources, report)) << report;
}
