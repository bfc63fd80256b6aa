// What transports can do, from reports in the form of ucp_context_print_info. The transport and
// device names are those that UCX's sources give such hardware.
#include "support.h"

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
        wanted += (wanted.empty() ? "" : " ") + name;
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

TEST(Capability, TheRealTransportsAreUnderstood)
{
    start_device();
    oriel_engine_lock();
    ASSERT_EQ(oriel_ucp_start(1, [](const char *, int64_t) {}), ORIEL_OK) << last_message;
    EXPECT_NE(std::string(oriel_network.resources).find("self/memory"), std::string::npos);
    EXPECT_TRUE(oriel_resources_all_wake(oriel_network.resources));
    EXPECT_EQ(oriel_endpoint_has_rdma(oriel_process_endpoint(&oriel_self, ORIEL_ORIGIN)),
              oriel_ucp.release < 114 ? ORIEL_UNTRIED : ORIEL_FAILS);
    oriel_engine_unlock();
}

} // namespace
