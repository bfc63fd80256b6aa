/* A system call that reaches a closed page would fail with EFAULT, whoever makes it, and the C
 * library makes most of its own where no library can step in. So the kernel is told to turn each
 * into SIGSYS
 * ("syscall user dispatch"). The handler opens what the call may reach, and makes it. */
#ifndef ORIEL_CHECK_WATCH_SYSCALLS_H
#define ORIEL_CHECK_WATCH_SYSCALLS_H

#include "watch/signals.h"

#include <stdbool.h>

/* Whether this kernel can. */
bool oriel_syscalls_can_divert(void);

/* For this thread, which must have its watcher. */
void oriel_syscalls_divert(void);

/* For all threads, and for good. */
void oriel_syscalls_let_pass(void);

oriel_handler_fn oriel_on_syscall;

#endif
