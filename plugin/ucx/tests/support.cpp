#include "support.h"

#include <cstdarg>
#include <thread>

thread_local std::string last_message;

namespace
{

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
void note(oriel_log_level_t level, const char *format, ...)
{
    if (level > ORIEL_LOG_WARN)
        return;
    va_list arguments;
    va_start(arguments, format);
    remember(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", last_message.c_str());
}

__attribute__((noreturn)) void stop(const char *text)
{
    fprintf(stderr, "%s\n", text);
    abort();
}

} // namespace

// UCX's workers last until exit, and it keeps some of their memory where LeakSanitizer cannot look.
extern "C" const char *__lsan_default_suppressions()
{
    return "leak:libucs.so\nleak:libuct.so\n";
}

const oriel_host_t test_host = {
    sizeof(oriel_host_t),
    fail,
    note,
    [] {},
    stop,
    [](const oriel_comm_t *, oriel_scope_t, int64_t *, size_t) { return false; },
    nullptr,
    nullptr};

void start_device()
{
    static const oriel_status_t status = oriel_device_v1.MPID_Init(&test_host, nullptr);
    ASSERT_EQ(status, ORIEL_OK) << last_message;
}

void in_threads(int count, const std::function<void(int)> &body)
{
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; i++)
        threads.emplace_back(body, i);
    for (auto &thread : threads)
        thread.join();
}
