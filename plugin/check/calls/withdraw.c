#include "calls/withdraw.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

enum { MOST_NAMES = 1024 };

typedef struct absent {
    int memory; /* /proc/self/mem, which writes to read-only pages too */
    int count;
    uintptr_t addresses[MOST_NAMES];
} absent_t;

/* If this fails, a call of the routine ends the program with a message. */
static void clear(const absent_t *absent, const void *word)
{
    static const uintptr_t zero;
    (void)!pwrite(absent->memory, &zero, sizeof zero, (off_t)(uintptr_t)word);
}

static bool is_absent(const absent_t *absent, uintptr_t address)
{
    for (int i = 0; i < absent->count; i++) {
        if (absent->addresses[i] == address)
            return true;
    }
    return false;
}

/* Clears a library's weak references that have been bound to them already. */
static void clear_references(const absent_t *absent, const struct link_map *library)
{
    uintptr_t entries[DT_NUM] = {0};
    for (const ElfW(Dyn) *entry = library->l_ld; entry != NULL && entry->d_tag != DT_NULL;
         entry++) {
        if (entry->d_tag < DT_NUM)
            entries[entry->d_tag] = entry->d_un.d_val;
    }
    const ElfW(Rela) *relocations = (const ElfW(Rela) *)entries[DT_RELA];
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)entries[DT_SYMTAB];
    for (size_t i = 0; i < entries[DT_RELASZ] / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const uintptr_t *slot = (const uintptr_t *)(library->l_addr + relocations[i].r_offset);
        if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
            is_absent(absent, *slot))
            clear(absent, slot);
    }
}

void oriel_withdraw_absent(const char *const *names)
{
    static absent_t absent;
    struct link_map *library = NULL;
    Dl_info own, info;
    if (dladdr1(&absent, &own, (void **)&library, RTLD_DL_LINKMAP) == 0)
        return;
    void *self = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    absent.memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
    for (; self != NULL && *names != NULL && absent.count < MOST_NAMES; names++) {
        const ElfW(Sym) *symbol = NULL;
        void *address = dlsym(RTLD_NEXT, *names) == NULL ? dlsym(self, *names) : NULL;
        if (address == NULL || dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) == 0)
            continue;
        absent.addresses[absent.count++] = (uintptr_t)address;
        clear(&absent, &symbol->st_value); /* the dynamic linker passes over such a symbol */
    }
    (void)dlerror(); /* the program's next dlerror() must not report these searches */
    while (library->l_prev != NULL)
        library = library->l_prev;
    for (; library != NULL; library = library->l_next)
        clear_references(&absent, library);
    close(absent.memory);
}
