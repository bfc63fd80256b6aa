#include "steps.h"

#include "check.h"

#if defined(__x86_64__)

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <ucontext.h>
#include <unistd.h>

enum { TRAP_FLAG = 0x100, VERBS_MAJOR = 231 };

static const char *const allocator_names[] = {"malloc", "calloc", "realloc", "posix_memalign",
                                              "aligned_alloc"};
static const void *allocators[COUNT_OF(allocator_names)], *copy, *move, *registrar;
static uint64_t watched, watched_bytes;
static volatile steps_t counts;
static volatile bool is_stepping;
static volatile char dispatch;

static bool is_counted_call(const greg_t *registers)
{
    struct stat file;
    bool is_doorbell = registers[REG_RAX] == SYS_write &&
                       fstat((int)registers[REG_RDI], &file) == 0 &&
                       major(file.st_rdev) == VERBS_MAJOR;
    return !is_doorbell && registers[REG_RAX] != SYS_sched_yield;
}

static bool is_watched(greg_t address)
{
    return (uint64_t)address - watched < watched_bytes;
}

/* Runs before each instruction. */
static void on_trap(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *next = (void *)registers[REG_RIP]; /* NOLINT(performance-no-int-to-ptr) */
    registers[REG_EFL] = (registers[REG_EFL] & ~TRAP_FLAG) | (is_stepping ? TRAP_FLAG : 0);
    counts.instructions++;
    if (next[0] == 0x0f && next[1] == 0x05) {
        counts.system_calls += is_counted_call(registers);
        counts.socket_polls += registers[REG_RAX] == SYS_epoll_wait;
    }
    counts.registrations += next == registrar;
    for (int i = 0; i < COUNT_OF(allocators); i++)
        counts.mallocs += next == allocators[i];
    if ((next == copy || next == move) &&
        (is_watched(registers[REG_RDI]) || is_watched(registers[REG_RSI])))
        counts.copied += registers[REG_RDX];
}

static void prepare(void)
{
    void *verbs = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    REQUIRE(verbs != NULL && (registrar = dlsym(verbs, "ibv_cmd_reg_mr")) != NULL);
    copy = dlsym(RTLD_DEFAULT, "memcpy");
    move = dlsym(RTLD_DEFAULT, "memmove");
    for (int i = 0; i < COUNT_OF(allocators); i++)
        allocators[i] = dlsym(RTLD_DEFAULT, allocator_names[i]);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
}

void steps_begin(const void *buffer, size_t bytes)
{
    if (registrar == NULL)
        prepare();
    watched = (uintptr_t)buffer;
    watched_bytes = bytes;
    is_stepping = true;
    __asm__ volatile("int3" ::: "memory");
    counts = (steps_t){0};
}

steps_t steps_end(void)
{
    is_stepping = false;
    return counts;
}

/* Runs in place of each system call. */
static void on_system_call(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int error = errno;
    dispatch = SYSCALL_DISPATCH_FILTER_ALLOW;
    counts.system_calls += is_counted_call(registers);
    long result =
        syscall(registers[REG_RAX], registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                registers[REG_R10], registers[REG_R8], registers[REG_R9]);
    registers[REG_RAX] = result == -1 ? -errno : result;
    errno = error;
    dispatch = SYSCALL_DISPATCH_FILTER_BLOCK;
}

/* The return from a handler is a system call too, so the few bytes that make it are exempt. */
void system_calls_begin(void)
{
    enum { RESTORER_BYTES = 16 };
    struct sigaction action = {.sa_sigaction = on_system_call, .sa_flags = SA_SIGINFO};
    sigaction(SIGSYS, &action, NULL);
    sigaction(SIGSYS, NULL, &action);
    REQUIRE(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, action.sa_restorer,
                  RESTORER_BYTES, &dispatch) == 0);
    counts.system_calls = 0;
    dispatch = SYSCALL_DISPATCH_FILTER_BLOCK;
}

int64_t system_calls_end(void)
{
    dispatch = SYSCALL_DISPATCH_FILTER_ALLOW;
    return counts.system_calls;
}

#else

void steps_begin(const void *buffer, size_t bytes)
{
    (void)buffer, (void)bytes;
    REQUIRE(!"stepping needs x86-64");
}

steps_t steps_end(void)
{
    return (steps_t){0};
}

void system_calls_begin(void)
{
    REQUIRE(!"counting system calls needs x86-64");
}

int64_t system_calls_end(void)
{
    return 0;
}

#endif
