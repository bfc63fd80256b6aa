#include "watch/libc.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stddef.h>
#include <unwind.h>

/* glibc lays out the parts of one memmove in a row, and its neighbours are other memmoves. */
enum { COPY_BEFORE = 256, COPY_AFTER = 1792 };

static uintptr_t text_low, text_high, copy;

static int find_text(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size, (void)context;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &library->dlpi_phdr[i];
        uintptr_t low = library->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && copy - low < part->p_memsz) {
            text_low = low;
            text_high = low + part->p_memsz;
        }
    }
    return text_high != 0;
}

void oriel_libc_find(void)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    copy = libc != NULL ? (uintptr_t)dlsym(libc, "memmove") : 0;
    dl_iterate_phdr(find_text, NULL);
    oriel_libc_caller(0); /* the unwinder sets itself up at its first use */
}

bool oriel_libc_holds(uintptr_t instruction)
{
    return instruction >= text_low && instruction < text_high;
}

bool oriel_libc_is_copying(uintptr_t instruction)
{
    return instruction + COPY_BEFORE >= copy && instruction < copy + COPY_AFTER;
}

typedef struct walk {
    uintptr_t instruction;
    bool has_passed_handler;
} walk_t;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *state)
{
    walk_t *walk = state;
    uintptr_t address = _Unwind_GetIP(context);
    walk->has_passed_handler |= address == walk->instruction;
    if (!walk->has_passed_handler || oriel_libc_holds(address) || address == 0)
        return _URC_NO_REASON;
    walk->instruction = address - 1; /* the return address may belong to the next line */
    return _URC_END_OF_STACK;
}

uintptr_t oriel_libc_caller(uintptr_t instruction)
{
    walk_t walk = {instruction, false};
    _Unwind_Backtrace(visit, &walk);
    return walk.instruction;
}
