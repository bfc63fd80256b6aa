#include "library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct link_map *map_of(void *library)
{
    struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 ? map : NULL;
}

/* An entry of the dynamic section, or 0. The dynamic linker has made the addresses absolute. */
static uintptr_t entry_of(const struct link_map *map, int64_t tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static void **search_relocations(const struct link_map *map, int64_t table, int64_t size,
                                 const char *name)
{
    const Elf64_Rela *entries = (const Elf64_Rela *)entry_of(map, table);
    const Elf64_Sym *symbols = (const Elf64_Sym *)entry_of(map, DT_SYMTAB);
    const char *names = (const char *)entry_of(map, DT_STRTAB);
    if (entries == NULL || symbols == NULL || names == NULL)
        return NULL;
    for (size_t i = 0, count = entry_of(map, size) / sizeof *entries; i < count; i++)
        if (strcmp(names + symbols[ELF64_R_SYM(entries[i].r_info)].st_name, name) == 0)
            return (void **)(map->l_addr + entries[i].r_offset);
    return NULL;
}

/* The slot of the global offset table through which the library calls `name`, or NULL. One that was
 * built with -fno-plt lists its calls among its other relocations. */
static void **find_slot(const struct link_map *map, const char *name)
{
    void **slot = search_relocations(map, DT_JMPREL, DT_PLTRELSZ, name);
    return slot != NULL ? slot : search_relocations(map, DT_RELA, DT_RELASZ, name);
}

/* Whether the dynamic linker made this page read-only once it had filled the slots. */
static int is_read_only(struct dl_phdr_info *library, size_t size, void *page)
{
    (void)size;
    uintptr_t mask = -(uintptr_t)getpagesize();
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_GNU_RELRO && (uintptr_t)page >= (start & mask) &&
            (uintptr_t)page < ((start + part->p_memsz) & mask))
            return 1;
    }
    return 0;
}

bool oriel_library_redirect(void *library, const char *name, void *replacement, void **original)
{
    const struct link_map *map = map_of(library), *destination = NULL;
    void **slot = map != NULL ? find_slot(map, name) : NULL;
    Dl_info info;
    /* Until the first call, a slot leads back into its own library. */
    if (slot == NULL || dladdr1(*slot, &info, (void **)&destination, RTLD_DL_LINKMAP) == 0 ||
        destination == map)
        return false;
    void *page = (void *)((uintptr_t)slot & -(uintptr_t)getpagesize());
    bool is_protected = dl_iterate_phdr(is_read_only, page) != 0;
    if (is_protected && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    *original = *slot;
    __atomic_store_n(slot, replacement, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, 1, PROT_READ);
    return true;
}

typedef struct file {
    const struct link_map *map;
    const char *bytes;
    const Elf64_Shdr *sections;
} file_t;

static int holds_code(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &library->dlpi_phdr[i];
        if (part->p_type == PT_LOAD && (part->p_flags & PF_X) != 0 &&
            (uintptr_t)address - library->dlpi_addr - part->p_vaddr < part->p_memsz)
            return 1;
    }
    return 0;
}

/* The function's address, if its code in the file is the code in memory. */
static void *locate(const file_t *file, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *text = &file->sections[symbol->st_shndx];
    const char *stored = file->bytes + text->sh_offset + (symbol->st_value - text->sh_addr);
    char *loaded = (char *)(file->map->l_addr + symbol->st_value);
    return dl_iterate_phdr(holds_code, loaded) != 0 &&
                   dl_iterate_phdr(holds_code, loaded + symbol->st_size - 1) != 0 &&
                   memcmp(loaded, stored, symbol->st_size) == 0
               ? loaded
               : NULL;
}

static void *find_function(const file_t *file, const Elf64_Shdr *table, const char *name)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)(file->bytes + table->sh_offset);
    const char *names = file->bytes + file->sections[table->sh_link].sh_offset;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_size > 0 &&
            strcmp(names + symbols[i].st_name, name) == 0)
            return locate(file, &symbols[i]);
    return NULL;
}

/* The section headers come last, so a file that is still being written has none. */
static const Elf64_Shdr *find_symbol_table(file_t *file, size_t size)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->bytes;
    if (size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > size)
        return NULL;
    file->sections = (const Elf64_Shdr *)(file->bytes + header->e_shoff);
    for (int i = 0; i < header->e_shnum; i++)
        if (file->sections[i].sh_type == SHT_SYMTAB)
            return &file->sections[i];
    return NULL;
}

bool oriel_library_find_functions(void *library, const char *const *names, void **functions,
                                  int count)
{
    file_t file = {.map = map_of(library), .bytes = MAP_FAILED};
    int descriptor = file.map != NULL ? open(file.map->l_name, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    struct stat facts;
    if (fstat(descriptor, &facts) == 0)
        file.bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file.bytes == MAP_FAILED)
        return false;
    const Elf64_Shdr *table = find_symbol_table(&file, (size_t)facts.st_size);
    bool has_all = table != NULL;
    for (int i = 0; has_all && i < count; i++)
        has_all = (functions[i] = find_function(&file, table, names[i])) != NULL;
    munmap((void *)file.bytes, (size_t)facts.st_size);
    return has_all;
}
