/* Walks the stack to the program's own call. Asking the dynamic linker about an address is slow, so
 * each answer is kept. */
#include "site.h"

#include "python.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unwind.h>

enum { BUCKETS = 251 };

typedef enum role { PROGRAM, PLUMBING, MPI4PY, COARRAYS } role_t;

typedef struct frame {
    struct frame *next;
    uint64_t id; /* an address, or the key of a Python site */
    role_t role;
    oriel_site_t site;
} frame_t;

/* Lists that only grow. They have no lock, which could deadlock against the dynamic linker's; a
 * frame that two threads add at once is there twice, with one key. */
static frame_t *buckets[BUCKETS];
static const oriel_site_t unknown;

static const frame_t *recall(uint64_t id)
{
    const frame_t *frame = __atomic_load_n(&buckets[id % BUCKETS], __ATOMIC_ACQUIRE);
    while (frame != NULL && frame->id != id)
        frame = frame->next;
    return frame;
}

static const frame_t *remember(const frame_t *seen)
{
    frame_t *frame = malloc(sizeof *frame), **bucket = &buckets[seen->id % BUCKETS];
    if (frame == NULL)
        return NULL;
    *frame = *seen;
    while (!__atomic_compare_exchange_n(bucket, &frame->next, frame, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return frame;
}

/* dlsym also searches what a library depends on. */
static bool defines(void *handle, const struct link_map *library, const char *name)
{
    Dl_info info;
    void *owner = NULL, *symbol = dlsym(handle, name);
    return symbol != NULL && dladdr1(symbol, &info, &owner, RTLD_DL_LINKMAP) != 0 &&
           owner == library;
}

/* By what a library defines, since the names of the files differ from site to site. */
static role_t role_of(const struct link_map *library)
{
    static const char *const plumbing[] = {
        "oriel_device_v1",       /* a layer */
        "oriel_bindings_start",  /* the bindings */
        "MPI_Win_allocate",      /* liboriel.so, the host, or a PMPI tool */
        "mpi_win_allocate_",     /* the host's mpif.h and mpi module */
        "mpi_win_allocate_f08_", /* its mpi_f08 module */
        "gnu_get_libc_version"};
    void *handle = dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL)
        return PROGRAM;
    role_t role = defines(handle, library, "PyInit_MPI")           ? MPI4PY
                  : defines(handle, library, "_gfortran_caf_init") ? COARRAYS
                                                                   : PROGRAM;
    for (size_t i = 0; role == PROGRAM && i < sizeof plumbing / sizeof *plumbing; i++)
        role = defines(handle, library, plumbing[i]) ? PLUMBING : PROGRAM;
    dlclose(handle);
    return role;
}

static void locate(uintptr_t address, const struct link_map *object, const char *name,
                   oriel_site_t *site)
{
    struct stat status;
    /* A program's `name` is only its argv[0], unless the dynamic linker was run as a command. */
    bool is_path = site->in_library || getauxval(AT_BASE) == 0;
    char *path = realpath(is_path ? name : "/proc/self/exe", NULL);
    snprintf(site->object, sizeof site->object, "%s", path != NULL ? path : name);
    free(path);
    site->stamp = stat(site->object, &status) == 0 ? (uint64_t)status.st_mtime : 0;
    site->offset = address - object->l_addr;
    site->key = oriel_key_mix(site->offset, oriel_path_tail(site->object));
}

static const frame_t *examine(uintptr_t address)
{
    Dl_info info;
    frame_t frame = {.id = address};
    void *found = NULL;
    if (dladdr1((void *)address, &info, &found, RTLD_DL_LINKMAP) != 0) {
        const struct link_map *object = found;
        const char *function = info.dli_sname != NULL ? info.dli_sname : "";
        snprintf(frame.site.function, sizeof frame.site.function, "%s", function);
        frame.site.in_library = object->l_name[0] != '\0';
        if (strncmp(function, "MPI_", 4) == 0) /* a PMPI tool may be part of the executable */
            frame.role = PLUMBING;
        else if (frame.site.in_library)
            frame.role = role_of(object);
        locate(address, object, info.dli_fname, &frame.site);
    }
    (void)dlerror(); /* the program's next dlerror() must not report these searches */
    return remember(&frame);
}

static const frame_t *frame_at(uintptr_t address)
{
    const frame_t *frame = recall(address);
    return frame != NULL ? frame : examine(address);
}

typedef struct walk {
    bool passes_coarrays;
    const frame_t *found;
} walk_t;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *state)
{
    walk_t *walk = state;
    /* The return address may belong to the next line already. */
    const frame_t *frame = frame_at(_Unwind_GetIP(context) - 1);
    if (frame != NULL &&
        (frame->role == PLUMBING || (frame->role == COARRAYS && walk->passes_coarrays)))
        return _URC_NO_REASON;
    walk->found = frame;
    return _URC_END_OF_STACK;
}

static const frame_t *python_frame(const frame_t *native)
{
    frame_t seen = {0};
    oriel_python_line_t place = {seen.site.function, seen.site.file, sizeof seen.site.function,
                                 sizeof seen.site.file, 0};
    if (!oriel_python_locate(&place))
        return native;
    seen.site.line = (uint32_t)place.line;
    seen.id = seen.site.key = oriel_key_mix(seen.site.line, seen.site.file);
    const frame_t *frame = recall(seen.id);
    return frame != NULL ? frame : remember(&seen);
}

static const oriel_site_t *walk_up(bool passes_coarrays)
{
    walk_t walk = {passes_coarrays, NULL};
    _Unwind_Backtrace(visit, &walk);
    const frame_t *frame = walk.found;
    if (frame != NULL && frame->role == MPI4PY)
        frame = python_frame(frame);
    return frame != NULL ? &frame->site : &unknown;
}

const oriel_site_t *oriel_site_of_caller(void)
{
    return walk_up(false);
}

const oriel_site_t *oriel_site_of_return(const void *address)
{
    const frame_t *frame = address != NULL ? frame_at((uintptr_t)address - 1) : NULL;
    return frame != NULL && frame->role == PROGRAM ? &frame->site : walk_up(true);
}

const oriel_site_t *oriel_site_of_code(uintptr_t address)
{
    const frame_t *frame = frame_at(address);
    return frame != NULL ? &frame->site : &unknown;
}
