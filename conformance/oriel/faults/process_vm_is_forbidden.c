/* A container may forbid process_vm_readv and process_vm_writev, before the first window or in the
 * middle of a window's life. Long transfers to private memory still give the right data.
 *
 *   process_vm_is_forbidden early|late */
#include "attempt.h"
#include "window.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool late;

static void forbid(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog filter = {COUNT_OF(steps), steps};
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQ(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter), 0);
    CHECK(syscall(SYS_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0) == -1 && errno == EPERM);
}

static void forbid_midway(window_t *w)
{
    check_bulk_transfers(w);
    forbid();
    check_bulk_transfers(w);
}

static void rule(void)
{
    if (late)
        on_window(WINDOW_CREATE_MALLOC, ATTEMPT_BYTES, MPI_INFO_NULL, forbid_midway);
    else
        forbid();
    on_main_windows(ATTEMPT_BYTES, check_bulk_transfers);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    late = strcmp(argv[1], "late") == 0;
    return check_run(argc, argv, rule);
}
