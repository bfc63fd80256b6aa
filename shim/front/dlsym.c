/* Intercepts dlsym, for tools that look up the routine to which they pass a call.
 *
 * A tool that comes after liboriel.so, as every linked one does, would find the host's routine and
 * hand it one of Oriel's windows. It gets Oriel's routine instead. Every other lookup is the C
 * library's, and reaches it by a jump: RTLD_NEXT depends on who calls.
 *
 * Sanitizers and allocators call dlsym before they have started, so nothing here may call a
 * function that they intercept until it has seen the name of an MPI routine. */
#include "resolve.h"
#include "subscribers.h"

#include <dlfcn.h>
#include <stddef.h>

typedef void *lookup_fn(void *handle, const char *name);

/* Another library may intercept dlsym too, and only the C library's has a version. */
static lookup_fn *next_lookup(void)
{
    static lookup_fn *next;
    lookup_fn *found = __atomic_load_n(&next, __ATOMIC_ACQUIRE);
    if (found == NULL) {
        lookup_fn *genuine = (lookup_fn *)dlvsym(RTLD_NEXT, "dlsym", GLIBC_VERSION);
        found = (lookup_fn *)genuine(RTLD_NEXT, "dlsym");
        __atomic_store_n(&next, found, __ATOMIC_RELEASE);
    }
    return found;
}

static bool may_be_a_routine(const char *name)
{
    const char lower = 'a' - 'A';
    if (name == NULL)
        return false;
    name += (*name | lower) == 'p';
    return (name[0] | lower) == 'm' && (name[1] | lower) == 'p' && (name[2] | lower) == 'i';
}

static void *give_binding(void *handle, const char *name)
{
    (void)handle;
    return oriel_symbol_binding(name);
}

/* Returns the function that should serve this call of dlsym. */
__attribute__((used)) static lookup_fn *choose(void *handle, const char *name, const void *caller)
{
    oriel_subscribers_note_loading();
    if (handle != RTLD_DEFAULT && may_be_a_routine(name) &&
        oriel_symbol_is_forwarded(handle, name, caller))
        return give_binding;
    return next_lookup();
}

#if defined(__x86_64__)
#define CHOOSE_AND_JUMP                                                                            \
    "endbr64\n mov (%rsp), %rdx\n sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n"                     \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n call choose\n mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n"  \
    "add $24, %rsp\n .cfi_adjust_cfa_offset -24\n jmp *%rax\n"
#else
#define CHOOSE_AND_JUMP                                                                            \
    "hint 34\n mov x2, x30\n stp x0, x1, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n"                 \
    "str x30, [sp, 16]\n .cfi_rel_offset x30, 16\n bl choose\n mov x16, x0\n ldr x30, [sp, 16]\n"  \
    ".cfi_restore x30\n ldp x0, x1, [sp], 32\n .cfi_adjust_cfa_offset -32\n br x16\n"
#endif

__asm__(".pushsection .text\n .p2align 4\n .globl dlsym\n .type dlsym, %function\n"
        "dlsym:\n .cfi_startproc\n" CHOOSE_AND_JUMP ".cfi_endproc\n .size dlsym, . - dlsym\n"
        ".popsection");
