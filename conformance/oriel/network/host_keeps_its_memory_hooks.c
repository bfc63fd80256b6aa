/* Open MPI 4 keeps its registration cache true by hooking munmap. Its hooks still fire once UCX,
 * which hooks the same call, has been loaded for a window. Other hosts skip this. */
#include "window.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { BYTES = 1 << 20 };

typedef void release_fn(void *base, size_t length, void *context, bool from_allocator);

static void *volatile watched;
static volatile bool released;

static void on_release(void *base, size_t length, void *context, bool from_allocator)
{
    (void)length, (void)context, (void)from_allocator;
    if (base == watched)
        released = true;
}

static bool host_sees_munmap(void)
{
    watched = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    released = false;
    munmap(watched, BYTES);
    return released;
}

static void put_and_look(window_t *w)
{
    static char sent[BYTES];
    epoch_open(w, w->next);
    MPI_Put(sent, BYTES, MPI_BYTE, w->next, byte_at(w, w->next, 0), BYTES, MPI_BYTE, w->win);
    epoch_close(w, w->next);
    CHECK(host_sees_munmap());
}

static void rule(void)
{
    void *framework = dlsym(RTLD_DEFAULT, "opal_memory_base_framework");
    int (*open_framework)(void *, int) = dlsym(RTLD_DEFAULT, "mca_base_framework_open");
    int (*watch)(release_fn *, void *) = dlsym(RTLD_DEFAULT, "opal_mem_hooks_register_release");
    int (*unwatch)(release_fn *) = dlsym(RTLD_DEFAULT, "opal_mem_hooks_unregister_release");
    if (framework == NULL || open_framework == NULL || watch == NULL || unwatch == NULL)
        return;
    open_framework(framework, 0);
    watch(on_release, NULL);
    check_case("before any window");
    CHECK(host_sees_munmap());
    on_main_windows(BYTES, put_and_look);
    CHECK(host_sees_munmap());
    unwatch(on_release);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
