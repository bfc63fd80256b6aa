#include "support.h"

#include <cstdarg>
#include <fstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

thread_local std::string last_message;

namespace
{

constexpr int SKIPPED = 77;

void remember(const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    last_message = text;
}

// NOLINTNEXTLINE(cert-dcl50-cpp): the contract is C
oriel_status_t fail(oriel_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    remember(format, arguments);
    va_end(arguments);
    return status;
}

// NOLINTNEXTLINE(cert-dcl50-cpp): the contract is C
void note(oriel_log_level_t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    remember(format, arguments);
    va_end(arguments);
}

} // namespace

pid_t spawn(const std::function<void()> &body)
{
    fflush(nullptr);
    pid_t child = fork();
    if (child != 0)
        return child;
    alarm(100);
    body();
    fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : testing::Test::IsSkipped() ? SKIPPED : 0);
}

void join(pid_t child)
{
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
        GTEST_SKIP();
    EXPECT_EQ(status, 0);
}

char *start_memory()
{
    void *header = nullptr;
    EXPECT_EQ(oriel_segments_init(HEADER, &header), ORIEL_OK) << last_message;
    return static_cast<char *>(header);
}

char *allocate(int64_t size, int64_t alignment, oriel_owner_t owner)
{
    const char *cause;
    return static_cast<char *>(oriel_pool_alloc(size, alignment, owner, &cause));
}

bool release(void *base, oriel_owner_t owner)
{
    return oriel_pool_free(base, owner);
}

int64_t resident(const oriel_store_t &store)
{
    int64_t total = 0;
    struct stat status;
    for (const oriel_file_t &file : store.own.files)
        if (oriel_file_exists(&file) && fstat(static_cast<int>(file.fd), &status) == 0)
            total += status.st_blocks * 512;
    return total;
}

int64_t proc_bytes(const char *file, const char *key)
{
    std::ifstream input(std::string("/proc/self/") + file);
    std::string word;
    int64_t kib = -1;
    while (input >> word && word != key)
        continue;
    input >> kib;
    return kib << 10;
}

void limit_address_space(int64_t room)
{
    rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = room < 0 ? limit.rlim_max : proc_bytes("status", "VmSize:") + room;
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

void drop_privileges()
{
    if (geteuid() != 0)
        return;
    ASSERT_EQ(setgid(65534), 0);
    ASSERT_EQ(setuid(65534), 0);
    prctl(PR_SET_DUMPABLE, 1);
}

int main(int argc, char **argv)
{
    static oriel_host_t host;
    host.size = sizeof host;
    host.fail = fail;
    host.log = note;
    oriel_shmem_config.host = &host;
    oriel_shmem_config.page = getpagesize();
    oriel_shmem_config.pool_keep = 64 * MiB;
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
