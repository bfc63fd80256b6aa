#include "base/descriptors.h"

#include "base/config.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

int64_t oriel_descriptors_list(void (*visit)(int fd, void *context), void *context)
{
    DIR *directory = opendir("/proc/self/fd");
    if (directory == NULL)
        return -1;
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        count += entry->d_name[0] != '.';
        if (entry->d_name[0] != '.' && visit != NULL)
            visit((int)strtol(entry->d_name, NULL, 10), context);
    }
    closedir(directory);
    return count - 1; /* one was the directory's */
}

int64_t oriel_descriptors_reserve(int64_t count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int64_t soft = (int64_t)limit.rlim_cur, open = oriel_descriptors_list(NULL, NULL);
    if (open < 0)
        open = errno == EMFILE ? soft : 0;
    int64_t wanted = oriel_min(open + 2 * count, (int64_t)limit.rlim_max);
    if (wanted <= soft ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)wanted, limit.rlim_max}) != 0)
        return soft - open;
    oriel_log(ORIEL_LOG_INFO, "raised the soft limit on open files from %" PRId64 " to %" PRId64,
              soft, wanted);
    return wanted - open;
}
