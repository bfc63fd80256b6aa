#include "base/memlock.h"

#include "base/config.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static rlim_t limit(void)
{
    struct rlimit memlock;
    getrlimit(RLIMIT_MEMLOCK, &memlock);
    return memlock.rlim_cur;
}

void oriel_memlock_describe(char text[ORIEL_MEMLOCK_TEXT])
{
    if (limit() == RLIM_INFINITY)
        snprintf(text, ORIEL_MEMLOCK_TEXT, "unlimited");
    else
        snprintf(text, ORIEL_MEMLOCK_TEXT, "%llu KiB", (unsigned long long)limit() >> 10);
}

bool oriel_memlock_is_low(void)
{
    return limit() / (rlim_t)oriel_config.page < (rlim_t)sysconf(_SC_PHYS_PAGES);
}

/* A locked mapping has the same limit, and the same exemption for the privileged, but another
 * count. One that cannot be accessed takes no memory. */
bool oriel_memlock_allows(size_t bytes)
{
    char line[128];
    FILE *status = fopen("/proc/self/status", "re");
    while (status != NULL && fgets(line, sizeof line, status) != NULL)
        if (strncmp(line, "VmPin:", 6) == 0)
            bytes += strtoull(line + 6, NULL, 10) << 10;
    if (status != NULL)
        fclose(status);
    void *pages = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    return pages != MAP_FAILED && munmap(pages, bytes) == 0;
}

bool oriel_memlock_leaves_half(size_t bytes)
{
    return !oriel_memlock_is_low() || oriel_memlock_allows(bytes + limit() / 2);
}

void oriel_memlock_warn(const char *format, ...)
{
    static atomic_bool has_warned;
    char what[256], amount[ORIEL_MEMLOCK_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    oriel_memlock_describe(amount);
    oriel_log(atomic_exchange(&has_warned, true) ? ORIEL_LOG_INFO : ORIEL_LOG_WARN,
              "%s; RLIMIT_MEMLOCK (ulimit -l) is %s", what, amount);
}
