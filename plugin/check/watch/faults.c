#include "watch/faults.h"

#include "base/thread.h"
#include "job/polls.h"
#include "race/lock.h"
#include "race/memory.h"
#include "watch/arming.h"
#include "watch/decode.h"
#include "watch/libc.h"
#include "watch/watcher.h"

#include <string.h>
#include <ucontext.h>

enum { TRAP_FLAG = 1 << 8, DIRECTION_FLAG = 1 << 10 };
enum { FAULT_IS_WRITE = 1 << 1, FAULT_IS_FETCH = 1 << 4, SMALLEST_VECTOR = 16 };

/* The count of openings at this thread's last fault on a page that was not closed. */
static ORIEL_PER_THREAD uint64_t openings_seen;
static ORIEL_PER_THREAD int64_t step_began;

void oriel_faults_enter(uintptr_t instruction, int64_t address, int64_t bytes, bool writes,
                        bool is_vector)
{
    enum { CODE_AHEAD = 96 };
    oriel_touch_t touch = {.rows = {address, bytes, 1, bytes},
                           .site = instruction,
                           .role = ORIEL_ROLE_INSTRUCTION,
                           .writes = writes};
    if (bytes <= 0)
        return;
    if (oriel_libc_holds(instruction)) {
        oriel_race_lock();
        bool matters = oriel_memory_matters(address, address + bytes);
        oriel_race_unlock();
        if (!matters || (is_vector && !oriel_libc_is_copying(instruction)))
            return;
        touch.site = oriel_libc_caller(instruction);
    } else if (is_vector) {
        int readable = (int)oriel_min(CODE_AHEAD, ORIEL_PAGE - (int64_t)(instruction % ORIEL_PAGE));
        if (oriel_decode_may_shuffle((const uint8_t *)instruction, readable))
            touch.sifted_bytes = (uint8_t)bytes;
    }
    oriel_polls_enter(&touch);
}

/* A single step would run one turn of it. So it is entered as a whole, and runs here. */
static void run_repeat(greg_t *registers, oriel_operand_t operand)
{
    uintptr_t instruction = (uintptr_t)registers[REG_RIP];
    int64_t bytes = registers[REG_RCX] * operand.bytes;
    char *to = (char *)registers[REG_RDI], *from = (char *)registers[REG_RSI];
    oriel_faults_enter(instruction, registers[REG_RDI], bytes, true, false);
    if (operand.repeat == ORIEL_REPEAT_MOVE) {
        oriel_faults_enter(instruction, registers[REG_RSI], bytes, false, false);
        registers[REG_RSI] += bytes;
        int64_t left = bytes;
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(left) : : "memory");
    } else if (operand.bytes == 1) {
        memset(to, (uint8_t)registers[REG_RAX], (size_t)bytes);
    } else {
        for (int64_t at = 0; at < bytes; at += operand.bytes)
            memcpy(to + at, &registers[REG_RAX], (size_t)operand.bytes);
    }
    registers[REG_RDI] += bytes;
    registers[REG_RCX] = 0;
    registers[REG_RIP] += operand.code_bytes;
    oriel_arming_request();
    oriel_arming_arm();
}

static oriel_operand_t decode(const greg_t *registers, int64_t fault)
{
    static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
    uint64_t values[16];
    for (int i = 0; i < 16; i++)
        values[i] = (uint64_t)registers[order[i]];
    return oriel_decode((const uint8_t *)registers[REG_RIP], values, fault);
}

/* The page is open now. */
static void watch_access(greg_t *registers, int64_t fault, int traps)
{
    oriel_watcher_t *watcher = oriel_watcher;
    int64_t page = fault & -(int64_t)ORIEL_PAGE;
    if ((registers[REG_ERR] & FAULT_IS_FETCH) == 0) {
        oriel_operand_t operand = decode(registers, fault);
        bool writes = registers[REG_ERR] & FAULT_IS_WRITE;
        if (operand.repeat != ORIEL_REPEAT_NONE && (registers[REG_EFL] & DIRECTION_FLAG) == 0) {
            run_repeat(registers, operand);
            return;
        }
        oriel_faults_enter((uintptr_t)registers[REG_RIP], operand.address, operand.bytes, writes,
                           !writes && operand.bytes >= SMALLEST_VECTOR);
    }
    if (watcher->stepped_count == ORIEL_MOST_STEPPED_PAGES) {
        oriel_arming_request();
    } else if (oriel_arming_wants_more(page, traps)) {
        watcher->stepped[watcher->stepped_count++] = page;
        registers[REG_EFL] |= TRAP_FLAG;
    }
}

void oriel_on_fault(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int64_t fault = oriel_address(info->si_addr), began = oriel_now();
    int traps = info->si_code == SEGV_ACCERR && fault >= 0 ? oriel_pages_trap(fault) : 0;
    if (traps == 0) {
        /* Another thread may have opened the page just now. If none has, the fault is real. */
        uint64_t openings = oriel_pages_openings();
        if (info->si_code != SEGV_ACCERR || openings == openings_seen)
            oriel_signals_pass_on(number, info, context);
        openings_seen = openings;
        return;
    }
    if (oriel_watcher != NULL && oriel_thread_is_in_program()) {
        oriel_thread.depth++;
        watch_access(registers, fault, traps);
        oriel_thread.depth--;
    } else {
        oriel_arming_request();
        if (oriel_watcher != NULL)
            oriel_watcher->owes_arming = true;
    }
    if ((registers[REG_EFL] & TRAP_FLAG) == 0)
        oriel_arming_pay(began, false);
    else if (step_began == 0)
        step_began = began;
}

void oriel_on_step(int number, siginfo_t *info, void *context)
{
    oriel_watcher_t *watcher = oriel_watcher;
    if (info->si_code != TRAP_TRACE || watcher == NULL) {
        oriel_signals_pass_on(number, info, context);
        return;
    }
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    while (watcher->stepped_count > 0)
        oriel_arming_close_again(watcher->stepped[--watcher->stepped_count]);
    if (step_began != 0)
        oriel_arming_pay(step_began, true);
    step_began = 0;
}
