#include "base/gate.h"

uintptr_t oriel_gate_exits[ORIEL_GATE_DOORS];

#if defined(__x86_64__)
#define LABEL(name)                                                                                \
    ".globl " #name "\n .hidden " #name "\n .type " #name ", %function\n" #name ":\n"

/* Unwinders know the restorer by its exact bytes, and look at the byte before it. gdb looks
 * at those only if its name has "sigaction" in it. */
/* clang-format off */
__asm__(".pushsection .text\n .p2align 4\n"
        LABEL(oriel_gate_start)
        LABEL(oriel_syscall)
        ".cfi_startproc\n endbr64\n"
        "mov %rdi, %rax\n mov %rsi, %rdi\n mov %rdx, %rsi\n mov %rcx, %rdx\n"
        "mov %r8, %r10\n mov %r9, %r8\n mov 8(%rsp), %r9\n syscall\n ret\n"
        ".cfi_endproc\n nop\n"
        LABEL(oriel_gate_sigaction_restorer)
        "movq $15, %rax\n syscall\n"
        ".p2align 4\n"
        LABEL(oriel_gate_doors)
        ".irp door, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "syscall\n jmp *oriel_gate_exits + 8 * \\door(%rip)\n .p2align 4\n"
        ".endr\n"
        LABEL(oriel_gate_end)
        ".popsection");
/* clang-format on */
#endif
