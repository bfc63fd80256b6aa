#include "support.h"

#include <sys/mman.h>

namespace
{

TEST(HostMemory, IsWhatTheCpuCanRead)
{
    void *device = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT_FALSE(oriel_is_host_memory(device));
    EXPECT_TRUE(oriel_is_host_memory(&device));
    munmap(device, 4096);
}

} // namespace
