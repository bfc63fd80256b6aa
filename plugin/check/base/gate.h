/* The only code whose system calls the kernel carries out while the watch is on. It turns all
 * others into SIGSYS; see watch/syscalls.h. x86-64 only. */
#ifndef ORIEL_CHECK_BASE_GATE_H
#define ORIEL_CHECK_BASE_GATE_H

#include <stdint.h>

/* A system call that does not exist. Made outside the gate, it has its handler arm the watch. */
#define ORIEL_WATCH_ARMING_CALL 0x4f524c

enum { ORIEL_GATE_DOORS = 16, ORIEL_GATE_DOOR_BYTES = 16 };

extern const char oriel_gate_start[], oriel_gate_end[];

/* Returns from a signal handler. */
extern const char oriel_gate_sigaction_restorer[];

/* Door i makes the system call that the registers describe, and jumps to exit i. That suits clone,
 * whose child comes out on another stack. */
extern const char oriel_gate_doors[];
extern uintptr_t oriel_gate_exits[ORIEL_GATE_DOORS];

#endif
