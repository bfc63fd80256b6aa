/* The MPI routines that liboriel-check.so exports. It is loaded ahead of liboriel.so, so each
 * passes its call on to the routine that the program would have reached. */
#include "base/gate.h"
#include "calls/withdraw.h"
#include "layer/call.h"
#include "layer/entries.h"
#include "watch/watch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct symbol {
    const oriel_call_form_t *form;
    const char *name;
    routine_fn *next;
} symbol_t;

static oriel_observe_fn *observe;

#define ROUTINE(routine, ...) #routine, "P" #routine,
static const char *const names[] = {
#include "calls/routines.def"
    NULL};
#undef ROUTINE

static routine_fn *find_next(symbol_t *symbol)
{
    routine_fn *next = oriel_load_field(symbol->next);
    if (next != NULL)
        return next;
    /* Opening the bindings also brings a host that Python has loaded into view. */
    if (oriel_observe_find != NULL && oriel_load_field(observe) == NULL) {
        oriel_store_field(observe, oriel_observe_find());
        oriel_withdraw_absent(names);
    }
    next = (routine_fn *)dlsym(RTLD_NEXT, symbol->name);
    if (next == NULL) {
        fprintf(stderr, "oriel: error: %s: this MPI has no such routine\n", symbol->name);
        exit(EXIT_FAILURE);
    }
    oriel_store_field(symbol->next, next);
    return next;
}

/* A tool passes a call on under the same name, and the shim may pass it on without its "_c". */
static word_t run_nested(const oriel_call_form_t *form, routine_fn *next, const word_t *arguments)
{
    bool was_in_callback = oriel_thread.is_in_callback;
    oriel_thread.is_in_callback |=
        oriel_thread.routine == NULL ||
        strncmp(form->name, oriel_thread.routine, strlen(form->name)) != 0;
    word_t result = oriel_call_with(next, arguments);
    oriel_thread.is_in_callback = was_in_callback;
    return result;
}

/* Only the outermost call is the program's; the host, Oriel and tools make the others. An error
 * handler may leave a call by longjmp or an exception, which the next one sees by its own frame. */
__attribute__((used)) static word_t run(symbol_t *symbol, word_t *arguments, const void *caller)
{
    const oriel_call_form_t *form = symbol->form;
    routine_fn *next = find_next(symbol);
    if (oriel_thread.depth < 1 ||
        (oriel_thread.frame != NULL && (uintptr_t)arguments >= (uintptr_t)oriel_thread.frame))
        oriel_thread.depth = 1;
    if (oriel_thread.depth > 1 || oriel_thread.is_hosts || observe == NULL)
        return run_nested(form, next, arguments);
    oriel_thread.is_in_callback = false;
    bool starts = form->kind == ORIEL_OBSERVE_INIT || form->kind == ORIEL_OBSERVE_SESSION ||
                  form->kind == ORIEL_OBSERVE_FROM_GROUP;
    if (starts)
        oriel_watch_prepare();
    oriel_thread.frame = arguments;
    oriel_call_begin(form->name, caller, form->may_wait);
    word_t result = starts || oriel_check_is_on
                        ? observe(&oriel_check_observer, form, next, arguments)
                        : oriel_call_with(next, arguments);
    oriel_call_end();
    return result;
}

/* Each symbol jumps to `enter` with its description in a scratch register. That lays the arguments
 * out as an array for run(). It is assembly so that the depth is raised before the stack is
 * touched, and the watch armed after: the stack may hold a buffer, and then each access is a trap.
 */
#define QUOTE(text) #text
#define VALUE_OF(macro) QUOTE(macro)
/* clang-format off */
#if defined(__x86_64__)
#define JUMP_WITH(description) "endbr64\n lea " description "(%rip), %r11\n jmp enter\n"
__asm__(".pushsection .text\n .p2align 4\n .type enter, %function\n"
        "enter:\n .cfi_startproc\n"
        "mov oriel_thread@gottpoff(%rip), %r10\n incl %fs:(%r10)\n"
        "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n push %rax\n"
        ".irp at, 80, 72, 64, 56, 48, 40, 32, 24, 16\n pushq \\at(%rbp)\n .endr\n"
        ".irp name, r9, r8, rcx, rdx, rsi, rdi\n push %\\name\n .endr\n"
        "mov %r11, %rdi\n mov %rsp, %rsi\n mov 8(%rbp), %rdx\n call run\n"
        "leave\n .cfi_def_cfa %rsp, 8\n"
        "mov oriel_thread@gottpoff(%rip), %r10\n decl %fs:(%r10)\n jnz 1f\n"
        "cmpl $0, %fs:4(%r10)\n je 1f\n"
        "mov %rax, %rdx\n mov $" VALUE_OF(ORIEL_WATCH_ARMING_CALL) ", %eax\n syscall\n"
        "mov %rdx, %rax\n"
        "1: ret\n .cfi_endproc\n .size enter, . - enter\n .popsection");
#else
/* Nothing is watched here, so C can count the depth. */
__attribute__((used)) static word_t run_deeper(symbol_t *symbol, word_t *arguments,
                                               const void *caller)
{
    oriel_thread.depth++;
    word_t result = run(symbol, arguments, caller);
    oriel_thread.depth--;
    return result;
}

#define JUMP_WITH(description) \
    "hint 34\n adrp x9, " description "\n add x9, x9, :lo12:" description "\n b enter\n"
__asm__(".pushsection .text\n .p2align 4\n .type enter, %function\n"
        "enter:\n .cfi_startproc\n"
        "stp x29, x30, [sp, -80]!\n .cfi_def_cfa_offset 80\n"
        ".cfi_offset x29, -80\n .cfi_offset x30, -72\n mov x29, sp\n"
        "stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n stp x4, x5, [sp, 48]\n stp x6, x7, [sp, 64]\n"
        "mov x0, x9\n add x1, sp, 16\n mov x2, x30\n bl run_deeper\n"
        "ldp x29, x30, [sp], 80\n .cfi_def_cfa_offset 0\n ret\n"
        ".cfi_endproc\n .size enter, . - enter\n .popsection");
#endif
/* clang-format on */

#define EXPORT(symbol, description)                                                                \
    __attribute__((used)) static symbol_t symbol##_symbol = {&(description), #symbol, NULL};       \
    __asm__(".pushsection .text\n .p2align 4\n .globl " #symbol "\n .type " #symbol                \
            ", %function\n" #symbol ":\n" JUMP_WITH(#symbol "_symbol") ".size " #symbol            \
                                                                       ", . - " #symbol            \
                                                                       "\n .popsection");

#define ROUTINE(routine, ...)                                                                      \
    static const oriel_call_form_t routine##_form = {.name = #routine, __VA_ARGS__};               \
    EXPORT(routine, routine##_form)                                                                \
    EXPORT(P##routine, routine##_form)

#include "calls/routines.def"
