#include "watch/reach.h"

#include "base/system.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { SMALL_STRUCT = 128, MOST_VECTORS = 1024 };

static void reach_all(oriel_reach_t *reach)
{
    reach->ranges[0] = ORIEL_ALL_MEMORY;
    reach->count = 1;
}

static bool is_address(long word)
{
    return word >= ORIEL_PAGE && word < INT64_C(1) << 57;
}

static void add(oriel_reach_t *reach, long address, unsigned long bytes)
{
    if (!is_address(address) || bytes == 0)
        return;
    if (reach->count == ORIEL_MOST_HOLDS || bytes >= UINT64_C(1) << 57)
        reach_all(reach);
    else
        reach->ranges[reach->count++] = (oriel_range_t){address, address + (long)bytes};
}

static void add_vectors(oriel_reach_t *reach, long address, unsigned long count)
{
    const struct iovec *vectors = (const struct iovec *)address;
    if (!is_address(address) || count > MOST_VECTORS)
        return;
    add(reach, address, count * sizeof *vectors);
    for (unsigned long i = 0; i < count; i++)
        add(reach, (long)vectors[i].iov_base, vectors[i].iov_len);
}

static void add_message(oriel_reach_t *reach, long address)
{
    const struct msghdr *message = (const struct msghdr *)address;
    if (!is_address(address))
        return;
    add(reach, address, sizeof *message);
    add(reach, (long)message->msg_name, message->msg_namelen);
    add(reach, (long)message->msg_control, message->msg_controllen);
    add_vectors(reach, (long)message->msg_iov, message->msg_iovlen);
}

/* Returns false unless it is a call about mappings. */
static bool find_mapping(long number, const long *a, oriel_reach_t *reach)
{
    switch (number) {
    case SYS_mmap:
        if ((a[3] & MAP_FIXED) != 0)
            add(reach, a[0], a[1]);
        break;
    case SYS_mremap:
        add(reach, a[0], a[1]);
        if ((a[3] & MREMAP_FIXED) != 0)
            add(reach, a[4], a[2]);
        break;
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        add(reach, a[0], a[1]);
        break;
    case SYS_brk:
        add(reach, a[0], oriel_max(0, ORIEL_SYSCALL(SYS_brk) - a[0]));
        break;
    case SYS_shmat:
    case SYS_shmdt:
        reach_all(reach);
        break;
    default:
        return false;
    }
    reach->remaps = reach->count > 0;
    return true;
}

/* Calls that may block for long are exact, because an unused argument may point anywhere. */
static bool find_waiting(long number, const long *a, oriel_reach_t *reach)
{
    switch (number) {
    case SYS_sched_yield:
    case SYS_pause:
    case SYS_close:
    case SYS_exit:
        return true;
    case SYS_epoll_wait: /* these touch their events only as they end */
    case SYS_epoll_pwait:
        reach->is_idle = true;
        return true;
    case SYS_futex:
        reach->is_idle = true;
        add(reach, a[0], sizeof(int));
        add(reach, a[3], sizeof(struct timespec));
        return true;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        for (int i = 0; i < 2; i++)
            add(reach, a[number == SYS_nanosleep ? i : i + 2], sizeof(struct timespec));
        return true;
    case SYS_ppoll:
    case SYS_poll:
        reach->is_idle = number == SYS_poll;
        add(reach, a[0], (unsigned)a[1] * sizeof(struct pollfd));
        add(reach, number == SYS_ppoll ? a[2] : 0, sizeof(struct timespec));
        return true;
    default:
        return false;
    }
}

static bool find_transfer(long number, const long *a, oriel_reach_t *reach)
{
    switch (number) {
    case SYS_sendto:
    case SYS_recvfrom:
        add(reach, a[4], SMALL_STRUCT);
        add(reach, a[5], sizeof(int));
        /* fall through */
    case SYS_read:
    case SYS_write:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_getdents64:
        add(reach, a[1], a[2]);
        return true;
    case SYS_getrandom:
    case SYS_madvise:
    case SYS_mlock:
    case SYS_mlock2:
        add(reach, a[0], a[1]);
        return true;
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
        add(reach, a[3], a[4] * sizeof(struct iovec));
        /* fall through */
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_preadv2:
    case SYS_pwritev2:
    case SYS_vmsplice:
        add_vectors(reach, a[1], a[2]);
        return true;
    case SYS_sendmsg:
    case SYS_recvmsg:
        add_message(reach, a[1]);
        return true;
    case SYS_ioctl:
    case SYS_sendmmsg:
    case SYS_recvmmsg:
    case SYS_msgsnd:
    case SYS_msgrcv:
    case SYS_mq_timedreceive:
    case SYS_execve:
    case SYS_execveat:
        reach_all(reach);
        return true;
    default:
        return false;
    }
}

void oriel_reach_find(long number, const long *arguments, oriel_reach_t *reach)
{
    reach->count = 0;
    reach->remaps = reach->is_idle = false;
    if (find_waiting(number, arguments, reach) || find_transfer(number, arguments, reach) ||
        find_mapping(number, arguments, reach))
        return;
    for (int i = 0; i < 6; i++)
        add(reach, arguments[i], ORIEL_PAGE);
}
