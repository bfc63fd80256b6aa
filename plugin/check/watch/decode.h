/* How many bytes an x86-64 instruction loads or stores. The answer is never too large: for one that
 * is not known here, or that is masked, it is the one byte that faulted. */
#ifndef ORIEL_CHECK_WATCH_DECODE_H
#define ORIEL_CHECK_WATCH_DECODE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum oriel_repeat {
    ORIEL_REPEAT_NONE,
    ORIEL_REPEAT_MOVE,
    ORIEL_REPEAT_STORE
} oriel_repeat_t;

typedef struct oriel_operand {
    int64_t address;
    int bytes;             /* 0 for an instruction that only stands for a memory fence */
    oriel_repeat_t repeat; /* for `rep movs` and `rep stos`, `bytes` is that of one turn */
    int code_bytes;        /* and this is the instruction's length */
} oriel_operand_t;

/* `registers` are in the order of the encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8... */
oriel_operand_t oriel_decode(const uint8_t *code, const uint64_t registers[16], int64_t fault);

/* To get every second element of an array, a compiler loads them all and shuffles. This says
 * whether there may be a shuffle in so many bytes of code. It errs towards yes. */
bool oriel_decode_may_shuffle(const uint8_t *code, int bytes);

#endif
