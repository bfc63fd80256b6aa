// The choice of the rkey route, from reports in the form of ucp_context_print_info. The transport
// and device names are those that UCX's sources give such hardware.
#include "support.h"

namespace
{

class Route : public testing::Test
{
  protected:
    void SetUp() override
    {
        start_device();
        config = oriel_config;
        had_rdma = oriel_transport.has_rdma;
    }
    void TearDown() override
    {
        oriel_config = config;
        oriel_transport.has_rdma = had_rdma;
    }
    static void machine_has(std::vector<std::string> resources)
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
        char *list = oriel_transport_parse_resources(report.c_str());
        EXPECT_EQ(list, wanted);
        oriel_transport.has_rdma = oriel_transport_lists_rdma(list);
        free(list);
    }
    oriel_config_t config = {};
    bool had_rdma = false;
};

TEST_F(Route, BulkDataGoesByRkeyBetweenNodesWithRdma)
{
    for (const char *name : {"rc_verbs/mlx4_0:1", "rc_mlx5/mlx5_0:1", "dc_mlx5/mlx5_bond_0:1",
                             "rc_verbs/rocep1s0f0:1", "ugni_rdma/ugni:0", "srd/rdmap0s6:1"}) {
        machine_has({"ud_verbs/mlx5_0:1", name, "cma/memory"});
        EXPECT_EQ(oriel_transport_rkey_min(false), 8192) << name;
        EXPECT_EQ(oriel_transport_rkey_min(true), INT64_MAX) << name;
    }
}

TEST_F(Route, MessagesServeWhereRmaWouldBeEmulated)
{
    for (const char *name : {"tcp/ib0", "ud_mlx5/mlx5_0:1", "xpmem/memory", "cuda_ipc/cuda"}) {
        machine_has({name});
        EXPECT_EQ(oriel_transport_rkey_min(false), INT64_MAX) << name;
    }
}

TEST_F(Route, SettingsOverrideTheChoice)
{
    machine_has({"rc_mlx5/mlx5_0:1"});
    oriel_config.rkey_min = 100;
    EXPECT_EQ(oriel_transport_rkey_min(false), 100);
    oriel_config.force = ORIEL_FORCE_MESSAGE;
    EXPECT_EQ(oriel_transport_rkey_min(false), INT64_MAX);
    machine_has({});
    oriel_config.force = ORIEL_FORCE_RKEY;
    EXPECT_EQ(oriel_transport_rkey_min(true), 0);
}

TEST_F(Route, TheRealReportIsUnderstood)
{
    EXPECT_NE(std::string(oriel_transport.resources).find("self/memory"), std::string::npos);
}

} // namespace
