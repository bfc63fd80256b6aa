#include "deepbind.h"

#include "next.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef ElfW(Sym) symbol_t;

typedef struct search {
    int64_t address;
    int protection;
} search_t;

static int find_protection(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    search_t *search = context;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &library->dlpi_phdr[i];
        if (part->p_type == PT_LOAD &&
            search->address - library->dlpi_addr - part->p_vaddr < part->p_memsz) {
            search->protection = PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) |
                                 (part->p_flags & PF_X ? PROT_EXEC : 0);
            return 1;
        }
    }
    return 0;
}

static bool set_value(symbol_t *symbol, ElfW(Addr) value)
{
    search_t search = {.address = oriel_address(&symbol->st_value)};
    char *page = oriel_pointer(search.address & -getpagesize());
    if (dl_iterate_phdr(find_protection, &search) == 0 ||
        mprotect(page, 1, search.protection | PROT_WRITE) != 0)
        return false;
    symbol->st_value = value;
    return mprotect(page, 1, search.protection) == 0;
}

/* The dynamic linker has already made the address absolute. */
static void *table_of(const struct link_map *library, int64_t tag)
{
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return oriel_pointer((int64_t)entry->d_un.d_ptr);
    return NULL;
}

/* A library's definition of `name`, from its GNU hash table, or NULL. */
static symbol_t *find_symbol(const struct link_map *library, const char *name)
{
    const struct {
        uint32_t buckets, first_symbol, filter_words, filter_shift;
        ElfW(Addr) filter[]; /* then the buckets, then a hash for each symbol */
    } *table = table_of(library, DT_GNU_HASH);
    symbol_t *symbols = table_of(library, DT_SYMTAB);
    const char *names = table_of(library, DT_STRTAB);
    if (table == NULL || symbols == NULL || names == NULL)
        return NULL;
    const uint32_t *buckets = (const uint32_t *)&table->filter[table->filter_words];
    uint32_t hash = 5381;
    for (const char *letter = name; *letter != '\0'; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t i = buckets[hash % table->buckets]; i != 0; i++) {
        if (strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if ((buckets[table->buckets + i - table->first_symbol] & 1) != 0)
            break; /* the end of the bucket */
    }
    return NULL;
}

static struct link_map *library_of(const void *address)
{
    Dl_info info;
    void *library = NULL;
    return dladdr1(address, &info, &library, RTLD_DL_LINKMAP) != 0 ? library : NULL;
}

bool oriel_deepbind_redirect(void)
{
    static const char *const names[] = {"free", "realloc", "malloc_usable_size"};
    const struct link_map *glibc = library_of(oriel_next.malloc), *heap = library_of(names);
    if (glibc == NULL || heap == NULL)
        return false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        symbol_t *theirs = find_symbol(glibc, names[i]), *ours = find_symbol(heap, names[i]);
        if (theirs == NULL || ours == NULL ||
            !set_value(theirs, heap->l_addr + ours->st_value - glibc->l_addr))
            return false;
    }
    return true;
}
