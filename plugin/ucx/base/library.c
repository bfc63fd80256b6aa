#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

typedef struct nth_library {
    int skip;
    char path[PATH_MAX];
} nth_library_t;

static int name_nth(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    nth_library_t *nth = context;
    snprintf(nth->path, sizeof nth->path, "%s", info->dlpi_name);
    return nth->skip-- == 0;
}

/* A host may have opened it with RTLD_LOCAL, so each library is asked; not from inside
 * dl_iterate_phdr, where dlopen could deadlock. The program itself, which comes first, is not. */
void *oriel_library_find(const char *symbol)
{
    nth_library_t nth = {.skip = 1};
    for (int index = 1; dl_iterate_phdr(name_nth, &nth) != 0; nth.skip = ++index) {
        void *candidate = dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD);
        if (candidate == NULL)
            continue;
        Dl_info owner;
        void *address = dlsym(candidate, symbol);
        void *library = address != NULL && dladdr(address, &owner) != 0
                            ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)
                            : NULL;
        dlclose(candidate);
        if (library != NULL)
            return library;
    }
    return NULL;
}

void *oriel_library_load(const char *name, const char *directory, const char **cause)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    if (library == NULL && access(path, F_OK) != 0)
        library = dlopen(name, RTLD_NOW | RTLD_NODELETE);
    if (library == NULL)
        *cause = dlerror();
    return library;
}

void *oriel_library_symbol(void *library, const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address != NULL ? address : dlsym(library, symbol);
}
