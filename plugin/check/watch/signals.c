#include "watch/signals.h"

#include "base/gate.h"
#include "watch/watcher.h"

#include <ucontext.h>

enum { LAST_SIGNAL = 64, HAS_RESTORER = 0x04000000 };

/* As the kernel has it. */
typedef struct action {
    oriel_handler_fn *handler;
    unsigned long flags;
    const void *restorer;
    oriel_mask_t mask;
} action_t;

static action_t programs[LAST_SIGNAL + 1];

static bool is_the_watchs(long number)
{
    return number > 0 && number <= LAST_SIGNAL && (ORIEL_WATCH_SIGNALS & ORIEL_SIGNAL_BIT(number));
}

static bool has_handler(const action_t *action)
{
    return (uintptr_t)action->handler > (uintptr_t)SIG_IGN;
}

static long install(long number, action_t action, action_t *old)
{
    if (has_handler(&action)) {
        action.flags |= SA_ONSTACK;
        action.mask &= ~ORIEL_WATCH_SIGNALS;
    }
    return ORIEL_SYSCALL(SYS_rt_sigaction, number, &action, old, sizeof action.mask);
}

void oriel_signals_start(oriel_handler_fn *on_fault, oriel_handler_fn *on_step,
                         oriel_handler_fn *on_syscall)
{
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        action_t action = {number == SIGSEGV   ? on_fault
                           : number == SIGTRAP ? on_step
                                               : on_syscall,
                           SA_SIGINFO | SA_NODEFER | SA_RESTART | HAS_RESTORER,
                           oriel_gate_sigaction_restorer, ~(oriel_mask_t)0};
        if (is_the_watchs(number))
            install(number, action, &programs[number]);
        else if (ORIEL_SYSCALL(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask) == 0 &&
                 has_handler(&action))
            install(number, action, NULL);
    }
}

void oriel_signals_block(oriel_mask_t mask)
{
    mask &= ~ORIEL_WATCH_SIGNALS;
    ORIEL_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void oriel_signals_pass_on(int number, siginfo_t *info, void *context)
{
    static const action_t plain;
    action_t action = programs[number];
    bool was_sent = info->si_code <= 0;
    if (has_handler(&action)) {
        if (action.flags & SA_RESETHAND)
            programs[number] = plain;
        oriel_signals_block(*(oriel_mask_t *)&((ucontext_t *)context)->uc_sigmask | action.mask);
        action.handler(number, info, context);
    } else if (!was_sent || action.handler == NULL) {
        /* A fault comes again by itself, and then the core file shows where. */
        install(number, plain, NULL);
        if (was_sent || number != SIGSEGV)
            ORIEL_SYSCALL(SYS_tgkill, ORIEL_SYSCALL(SYS_getpid), ORIEL_SYSCALL(SYS_gettid), number);
    }
}

long oriel_signals_set_action(const long *arguments)
{
    long number = (int)arguments[0], result = 0;
    const action_t *wanted = (const action_t *)arguments[1];
    action_t old, *given = (action_t *)arguments[2];
    if (is_the_watchs(number)) {
        old = programs[number];
        programs[number] = wanted != NULL ? *wanted : old;
    } else {
        result = wanted != NULL ? install(number, *wanted, &old)
                                : ORIEL_SYSCALL(SYS_rt_sigaction, number, NULL, &old, arguments[3]);
    }
    if (result == 0 && given != NULL)
        *given = old;
    return result;
}

/* The handler's return installs `mask`. */
long oriel_signals_set_mask(const long *arguments, oriel_mask_t *mask)
{
    const oriel_mask_t *change = (const oriel_mask_t *)arguments[1], old = *mask;
    int how = (int)arguments[0];
    if (change != NULL) {
        *mask = how == SIG_BLOCK ? old | *change : how == SIG_UNBLOCK ? old & ~*change : *change;
        *mask &= ~ORIEL_WATCH_SIGNALS;
    }
    if (arguments[2] != 0)
        *(oriel_mask_t *)arguments[2] = old;
    return 0;
}

long oriel_signals_set_stack(const long *arguments)
{
    stack_t old = oriel_watcher->programs_stack;
    if (arguments[0] != 0)
        oriel_watcher->programs_stack = *(const stack_t *)arguments[0];
    if (arguments[1] != 0)
        *(stack_t *)arguments[1] = old;
    return 0;
}
