#include "gpu/gpu.h"

#include "base/config.h"

#include <dlfcn.h>
#include <errno.h>
#include <internal/memory_hooks.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* A runtime is known by the start of its library's name. One with no table is not driven. */
static const struct known_runtime {
    const char *library;
    const oriel_gpu_runtime_t *table;
} known[] = {{"libcuda.so", &oriel_gpu_cuda},
             {"libamdhip64.so", NULL},
             {"libhsa-runtime64.so", NULL},
             {"libze_loader.so", NULL}};

enum { KNOWN = sizeof known / sizeof *known };

uint64_t oriel_gpu_suspicion;

static _Atomic(const oriel_gpu_runtime_t *) runtime;
static _Atomic(const char *) other_runtime;
static pthread_mutex_t look_lock = PTHREAD_MUTEX_INITIALIZER, work_lock = PTHREAD_MUTEX_INITIALIZER;

/* A driver that is loaded later gets its functions found by dlsym, and its memory's addresses from
 * mmap. liboriel.so sees both, and raises these words. The second is the shim's. */
static uint64_t *suspicions[2] = {&oriel_gpu_suspicion, &oriel_gpu_suspicion};

void oriel_gpu_init(void)
{
    if (oriel_config.host->buffer_guard != NULL)
        suspicions[1] = oriel_config.host->buffer_guard;
    for (int i = 0; i < 2; i++) {
        if (oriel_memory_watch_loading != NULL)
            oriel_memory_watch_loading(suspicions[i]);
        __atomic_add_fetch(suspicions[i], 1, __ATOMIC_SEQ_CST);
    }
}

typedef struct search {
    unsigned long long loads; /* ever made by the dynamic linker */
    bool has_begun;
    char paths[KNOWN][PATH_MAX];
} search_t;

static int examine_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    search_t *search = context;
    if (!search->has_begun && library->dlpi_adds == search->loads)
        return 1;
    search->has_begun = true;
    search->loads = library->dlpi_adds;
    const char *slash = strrchr(library->dlpi_name, '/');
    const char *name = slash != NULL ? slash + 1 : library->dlpi_name;
    for (int i = 0; i < KNOWN; i++)
        if (strncmp(name, known[i].library, strlen(known[i].library)) == 0)
            snprintf(search->paths[i], PATH_MAX, "%s", library->dlpi_name);
    return 0;
}

/* A driver that lacks what Oriel needs counts as one that it does not drive. */
static void search_libraries(void)
{
    static search_t search;
    search.has_begun = false;
    for (int i = 0; i < KNOWN; i++)
        search.paths[i][0] = '\0';
    dl_iterate_phdr(examine_library, &search);
    for (int i = 0; i < KNOWN; i++) {
        const oriel_gpu_runtime_t *table = known[i].table;
        if (search.paths[i][0] == '\0' || (table != NULL && runtime != NULL))
            continue;
        void *library = dlopen(search.paths[i], RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        if (library != NULL && table != NULL && table->bind(library))
            runtime = table;
        else if (library != NULL)
            other_runtime = known[i].library;
    }
}

/* A word is cleared only if nothing has raised it since before the search. */
bool oriel_gpu_look(void)
{
    static _Atomic(uint64_t) looked_at;
    uint64_t seen[2];
    for (int i = 0; i < 2; i++)
        seen[i] = __atomic_load_n(suspicions[i], __ATOMIC_SEQ_CST);
    if (seen[0] != 0 && seen[0] == looked_at)
        return true;
    pthread_mutex_lock(&look_lock);
    search_libraries();
    bool is_present = runtime != NULL || other_runtime != NULL;
    for (int i = 0; i < 2; i++) {
        if (!is_present)
            __atomic_compare_exchange_n(suspicions[i], &seen[i], 0, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST);
        else if (seen[i] == 0)
            __atomic_add_fetch(suspicions[i], 1, __ATOMIC_SEQ_CST);
    }
    looked_at = is_present ? seen[0] : 0;
    pthread_mutex_unlock(&look_lock);
    return is_present;
}

const char *oriel_gpu_kinds(void)
{
    const oriel_gpu_runtime_t *found = runtime;
    return found != NULL ? found->kinds : NULL;
}

const char *oriel_gpu_other_runtime(void)
{
    return other_runtime;
}

static bool kernel_can_read(int64_t address)
{
    char byte;
    struct iovec local = {&byte, 1}, remote = {oriel_pointer(address), 1};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == 1 || errno != EFAULT;
}

bool oriel_gpu_locate(int64_t address, oriel_gpu_block_t *block)
{
    const oriel_gpu_runtime_t *found = runtime;
    const char *other = other_runtime;
    *block = (oriel_gpu_block_t){0};
    if (found != NULL && !found->locate(address, block))
        return false;
    return block->end != 0 || other == NULL || kernel_can_read(address) ||
           oriel_gpu_fail("Oriel cannot reach memory of %s", other);
}

static bool locate_side(int64_t address, bool *is_on_gpu)
{
    oriel_gpu_block_t block;
    bool is_known = oriel_gpu_locate(address, &block);
    *is_on_gpu = block.end != 0;
    return is_known;
}

/* A buffer lies in one allocation, unless it is MPI_BOTTOM and its type holds the addresses. */
bool oriel_gpu_examine(const oriel_buffer_t *buffer, int64_t bytes, bool *is_on_gpu)
{
    if (buffer->layout == NULL)
        return locate_side(oriel_address(buffer->address), is_on_gpu);
    oriel_cursor_t cursor;
    oriel_vector_t vector;
    oriel_cursor_open(&cursor, buffer, oriel_address(buffer->address), bytes);
    *is_on_gpu = false;
    for (int64_t taken; bytes > 0 && (taken = oriel_cursor_take(&cursor, 1, bytes, &vector)) > 0;
         bytes -= taken) {
        if (!locate_side(vector.start, is_on_gpu) ||
            (!*is_on_gpu && buffer->address == NULL &&
             !locate_side(vector.start + (vector.rows - 1) * vector.stride, is_on_gpu)))
            return false;
        if (*is_on_gpu || buffer->address != NULL)
            break;
    }
    return true;
}

const oriel_gpu_runtime_t *oriel_gpu_enter(const oriel_gpu_block_t *block, char **stage)
{
    const oriel_gpu_runtime_t *found = runtime;
    pthread_mutex_lock(&work_lock);
    if (found->enter(block, stage))
        return found;
    pthread_mutex_unlock(&work_lock);
    return NULL;
}

void oriel_gpu_leave(void)
{
    const oriel_gpu_runtime_t *found = runtime;
    found->leave();
    pthread_mutex_unlock(&work_lock);
}
