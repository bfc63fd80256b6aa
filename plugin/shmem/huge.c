#include "shmem/huge.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

/* Linux 5.2's calls for mounting, which older headers lack. Every architecture has these numbers.
 */
#if __has_include(<linux/mount.h>) && defined(SYS_fsopen)
#include <linux/mount.h>
#else
#define SYS_fsopen 430
#define SYS_fsconfig 431
#define SYS_fsmount 432
enum { FSOPEN_CLOEXEC = 1, FSMOUNT_CLOEXEC = 1, FSCONFIG_SET_STRING = 1, FSCONFIG_CMD_CREATE = 6 };
#endif

/* glibc's other name for clone. ThreadSanitizer takes every call of the usual one for a fork. */
extern int __clone(int (*body)(void *), void *stack, int flags, void *argument, ...);

/* The child shares its parent's thread-local data, so a sanitizer must not instrument its code. */
#define IN_CHILD __attribute__((no_sanitize("address", "thread")))

typedef struct request {
    const char *policy;
    char uid_map[32], gid_map[32];
    long uid_length, gid_length;
    int mount;
} request_t;

const char *oriel_huge_policy(void)
{
    char text[64] = "";
    int fd = open("/sys/kernel/mm/transparent_hugepage/enabled", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    bool is_read = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    if (!is_read || strstr(text, "[never]") != NULL)
        return NULL;
    /* With this tunable, malloc gives the advice itself. */
    const char *tunables = getenv("GLIBC_TUNABLES");
    bool is_advised = tunables != NULL && strstr(tunables, "glibc.malloc.hugetlb=1") != NULL;
    return is_advised || strstr(text, "[always]") != NULL ? "always" : "advise";
}

IN_CHILD static int mount_tmpfs(const char *policy)
{
    long context = syscall(SYS_fsopen, "tmpfs", FSOPEN_CLOEXEC), mount = -1;
    if (context < 0)
        return -1;
    /* A size of 0 is no limit, as for a memfd. */
    if (syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "huge", policy, 0) == 0 &&
        syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "size", "0", 0) == 0 &&
        syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    syscall(SYS_close, context);
    return (int)mount;
}

IN_CHILD static bool write_file(const char *path, const char *text, long length)
{
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_written = syscall(SYS_write, fd, text, length) == length;
    syscall(SYS_close, fd);
    return is_written;
}

/* The user and group must be mapped in the new namespace, or no file can be made in its tmpfs. */
IN_CHILD static int mount_in_child(void *argument)
{
    request_t *request = argument;
    if (write_file("/proc/self/setgroups", "deny", 4) &&
        write_file("/proc/self/gid_map", request->gid_map, request->gid_length) &&
        write_file("/proc/self/uid_map", request->uid_map, request->uid_length))
        request->mount = mount_tmpfs(request->policy);
    return 0;
}

/* Any user may mount a tmpfs inside a user namespace. The child that enters one shares this
 * process's memory and descriptors, so nothing is copied, and its end raises no SIGCHLD. */
static int mount_as_user(const char *policy)
{
    enum { STACK = 128 << 10 };
    request_t request = {.policy = policy, .mount = -1};
    unsigned uid = geteuid(), gid = getegid();
    request.uid_length = snprintf(request.uid_map, sizeof request.uid_map, "%u %u 1", uid, uid);
    request.gid_length = snprintf(request.gid_map, sizeof request.gid_map, "%u %u 1", gid, gid);
    char *stack = oriel_file_map(-1, 0, STACK, 1);
    if (stack == NULL)
        return -1;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int child =
        __clone(mount_in_child, stack + STACK,
                CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_NEWUSER | CLONE_NEWNS, &request);
    if (child > 0)
        waitpid(child, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    munmap(stack, STACK);
    return request.mount;
}

bool oriel_huge_file_create(const char *policy, oriel_file_t *file)
{
    /* A seccomp filter may kill the process for these calls, and valgrind does not support them. */
    if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 || RUNNING_ON_VALGRIND)
        return false;
    int mount = mount_tmpfs(policy);
    if (mount < 0 && (mount = mount_as_user(policy)) < 0)
        return false;
    bool is_made = oriel_file_create_in(mount, file);
    close(mount);
    return is_made;
}
