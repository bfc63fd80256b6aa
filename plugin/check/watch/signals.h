/* The watch needs SIGSEGV, SIGTRAP and SIGSYS in every thread and at every moment. So they are
 * never blocked, and the program's handlers for them are kept here and called for what is not the
 * watch's. Its other handlers run on the watch's stack, since their own may be closed. */
#ifndef ORIEL_CHECK_WATCH_SIGNALS_H
#define ORIEL_CHECK_WATCH_SIGNALS_H

#include <signal.h>
#include <stdint.h>

/* A set of signals, as the kernel has it. */
typedef uint64_t oriel_mask_t;

#define ORIEL_SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ORIEL_WATCH_SIGNALS                                                                        \
    (ORIEL_SIGNAL_BIT(SIGSEGV) | ORIEL_SIGNAL_BIT(SIGTRAP) | ORIEL_SIGNAL_BIT(SIGSYS))

typedef void oriel_handler_fn(int number, siginfo_t *info, void *context);

/* Each handler runs with all other signals blocked. */
void oriel_signals_start(oriel_handler_fn *on_fault, oriel_handler_fn *on_step,
                         oriel_handler_fn *on_syscall);

/* Blocks just these in this thread, less the watch's. */
void oriel_signals_block(oriel_mask_t mask);

/* Does what the program has asked for this signal. */
void oriel_signals_pass_on(int number, siginfo_t *info, void *context);

/* In place of the program's system calls. Each returns what the kernel would. */
long oriel_signals_set_action(const long *arguments);
long oriel_signals_set_mask(const long *arguments, oriel_mask_t *mask);
long oriel_signals_set_stack(const long *arguments);

#endif
