#include "watch/syscalls.h"

#include "base/gaps.h"
#include "base/gate.h"
#include "base/thread.h"
#include "watch/arming.h"
#include "watch/faults.h"
#include "watch/neighbours.h"
#include "watch/reach.h"
#include "watch/watcher.h"

#include <errno.h>
#include <sched.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <valgrind/valgrind.h>

/* The kernel's numbers, which older headers lack. */
enum { SET_DISPATCH = 59, DISPATCH_OFF = 0, DISPATCH_ON = 1, SENT_BY_DISPATCH = 2 };
enum { CALL_IO_URING_SETUP = 425, CALL_CLONE3 = 435, CALL_EPOLL_PWAIT2 = 441 };

/* The kernel reads this at each system call. */
static volatile char is_diverting = true;

/* Valgrind's own calls would be diverted too. */
bool oriel_syscalls_can_divert(void)
{
    return !RUNNING_ON_VALGRIND && ORIEL_SYSCALL(SYS_prctl, SET_DISPATCH, DISPATCH_OFF) == 0;
}

void oriel_syscalls_divert(void)
{
    ORIEL_SYSCALL(SYS_prctl, SET_DISPATCH, DISPATCH_ON, oriel_gate_start,
                  oriel_gate_end - oriel_gate_start, &is_diverting);
}

void oriel_syscalls_let_pass(void)
{
    is_diverting = false;
}

static void give_up(void)
{
    oriel_gap_note(ORIEL_GAP_HIDDEN_CALLS);
    oriel_arming_stop();
    if (oriel_thread.depth == 1) /* or else this thread may hold the race lock */
        oriel_arming_arm();
    oriel_pages_open(ORIEL_ALL_MEMORY);
}

static void hold(const oriel_range_t *ranges, int count)
{
    if (oriel_pages_hold(&oriel_watcher->holder, ranges, count)) {
        oriel_arming_request();
        oriel_watcher->owes_arming = true;
    }
}

/* The child cannot return through this handler, so the call is made after it. What it holds stays
 * open until this thread's next one. A process needs every page open, since it has no watch. */
static void send_clone_through_door(long number, const long *arguments, greg_t *registers)
{
    uint64_t flags = number == CALL_CLONE3 && arguments[0] != 0 ? *(const uint64_t *)arguments[0]
                     : number == SYS_clone                      ? (uint64_t)arguments[0]
                                                                : 0;
    oriel_reach_t reach = {.ranges = {ORIEL_ALL_MEMORY}, .count = 1};
    if ((flags & CLONE_THREAD) != 0 && oriel_thread.is_creating)
        oriel_reach_find(number, arguments, &reach);
    else if ((flags & CLONE_THREAD) != 0)
        give_up();
    hold(reach.ranges, reach.count);
    uintptr_t exit = (uintptr_t)registers[REG_RIP];
    for (int door = 0; door < ORIEL_GATE_DOORS; door++) {
        uintptr_t seen = 0;
        if (__atomic_compare_exchange_n(&oriel_gate_exits[door], &seen, exit, false,
                                        __ATOMIC_RELEASE, __ATOMIC_ACQUIRE) ||
            seen == exit) {
            registers[REG_RIP] = (greg_t)(oriel_gate_doors + door * ORIEL_GATE_DOOR_BYTES);
            return;
        }
    }
    enum { SYSCALL_BYTES = 2 };
    give_up();
    oriel_syscalls_let_pass();
    registers[REG_RIP] -= SYSCALL_BYTES;
}

/* These calls block signals while they wait, and a handler that runs meanwhile needs the watch's.
 */
static void replace_mask(long number, long *arguments, oriel_mask_t *mask, long *pair)
{
    long *place = number == SYS_rt_sigsuspend                                ? &arguments[0]
                  : number == SYS_ppoll                                      ? &arguments[3]
                  : number == SYS_epoll_pwait || number == CALL_EPOLL_PWAIT2 ? &arguments[4]
                                                                             : NULL;
    if (number == SYS_pselect6 && arguments[5] != 0) {
        pair[0] = ((const long *)arguments[5])[0];
        pair[1] = ((const long *)arguments[5])[1];
        arguments[5] = (long)pair;
        place = &pair[0];
    }
    if (place != NULL && *place != 0) {
        *mask = *(const oriel_mask_t *)*place & ~ORIEL_WATCH_SIGNALS;
        *place = (long)mask;
    }
}

/* Signals may interrupt it as they would have, and their handlers are the program's code. */
static long call_kernel(long number, const long *a, oriel_mask_t blocked)
{
    oriel_thread.depth--;
    oriel_signals_block(blocked);
    long result = oriel_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    oriel_signals_block(~(oriel_mask_t)0);
    oriel_thread.depth++;
    return result;
}

static long total_of(long vectors, long count)
{
    long total = 0;
    for (long i = 0; i < count; i++)
        total += (long)((const struct iovec *)vectors)[i].iov_len;
    return total;
}

/* A long copy may need more than the first pause. One that still fails has a bad address. */
static long repeat_copy(long number, const long *a, long result)
{
    for (int64_t pause = 4 * ORIEL_MILLISECOND; pause < 2 * ORIEL_SECOND; pause *= 4) {
        bool is_cut_short =
            result == -EFAULT ||
            (result >= 0 && result < oriel_min(total_of(a[1], a[2]), total_of(a[3], a[4])));
        if (!is_cut_short || !oriel_neighbour_ask((int)a[0], pause))
            break;
        result = oriel_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
    return result;
}

static long make_call(long number, const long *given, oriel_mask_t blocked)
{
    long arguments[] = {given[0], given[1], given[2], given[3], given[4], given[5]};
    oriel_reach_t reach;
    oriel_mask_t mask;
    long pair[2];
    oriel_reach_find(number, arguments, &reach);
    replace_mask(number, arguments, &mask, pair);
    hold(reach.ranges, reach.count);
    if (reach.is_idle) {
        hold(NULL, 0);
        if (oriel_watcher->owes_arming)
            oriel_arming_request_soon();
    }
    int64_t began = oriel_now();
    long result = call_kernel(number, arguments, blocked);
    if (result == -EFAULT && reach.is_idle && reach.count > 0) {
        if (number == SYS_poll && (int)arguments[2] > 0) /* its timeout */
            arguments[2] =
                oriel_max(0, (int)arguments[2] - (oriel_now() - began) / ORIEL_MILLISECOND);
        hold(reach.ranges, reach.count);
        result = call_kernel(number, arguments, blocked);
    }
    if (number == SYS_process_vm_readv || number == SYS_process_vm_writev) {
        result = repeat_copy(number, arguments, result);
    } else if (result == -EFAULT) {
        hold(&ORIEL_ALL_MEMORY, 1);
        result = call_kernel(number, arguments, blocked);
    }
    for (int i = 0; reach.remaps && i < reach.count; i++)
        oriel_pages_forget(reach.ranges[i]);
    return result;
}

static long serve(long number, const long *arguments, oriel_mask_t *blocked)
{
    if (number == SYS_rt_sigaction)
        return oriel_signals_set_action(arguments);
    /* Unwinders try an address by a call with a `how` that is not valid. */
    if (number == SYS_rt_sigprocmask && (unsigned)arguments[0] <= SIG_SETMASK)
        return oriel_signals_set_mask(arguments, blocked);
    if (number == SYS_sigaltstack)
        return oriel_signals_set_stack(arguments);
    if (number == SYS_exit)
        oriel_watcher->holder.own = (oriel_range_t){0, 0};
    if (number == SYS_io_setup || number == CALL_IO_URING_SETUP)
        give_up();
    return make_call(number, arguments, *blocked);
}

/* The bytes that a program reads from a file, or writes to one, count as its stores or loads. */
static void enter_transfer(long number, const long *arguments, const greg_t *registers)
{
    bool stores = number == SYS_read || number == SYS_pread64;
    if ((stores || number == SYS_write || number == SYS_pwrite64) && oriel_check_is_on &&
        oriel_thread.depth == 1 && !oriel_thread.is_hosts)
        oriel_faults_enter((uintptr_t)registers[REG_RIP], arguments[1], registers[REG_RAX], stores,
                           false);
}

static void arm_and_pay(void)
{
    int64_t began = oriel_now();
    oriel_watcher->owes_arming = false;
    oriel_arming_arm();
    oriel_arming_pay(began, false);
}

/* Within a call of MPI, that waits until the call returns. */
static void arm_if_owed(void)
{
    if (oriel_thread.depth == 1 && oriel_watcher->owes_arming && oriel_arming_is_due())
        arm_and_pay();
}

void oriel_on_syscall(int signal, siginfo_t *info, void *context)
{
    ucontext_t *interrupted = context;
    greg_t *registers = interrupted->uc_mcontext.gregs;
    long number = registers[REG_RAX];
    long arguments[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                        registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
    if (info->si_code != SENT_BY_DISPATCH) {
        oriel_signals_pass_on(signal, info, context);
        return;
    }
    if (number == SYS_rt_sigreturn) {
        registers[REG_RIP] = (greg_t)oriel_gate_sigaction_restorer;
        return;
    }
    oriel_thread.depth++;
    if (number == SYS_clone || number == CALL_CLONE3 || number == SYS_fork || number == SYS_vfork) {
        send_clone_through_door(number, arguments, registers);
    } else if (number == ORIEL_WATCH_ARMING_CALL) {
        hold(NULL, 0);
        arm_and_pay();
    } else {
        arm_if_owed(); /* the call may sleep */
        int64_t began = oriel_now();
        registers[REG_RAX] = serve(number, arguments, (oriel_mask_t *)&interrupted->uc_sigmask);
        enter_transfer(number, arguments, registers);
        oriel_arming_discount(began);
        hold(NULL, 0);
        arm_if_owed();
    }
    oriel_thread.depth--;
}
