/* Starting UCX for a window changes neither the environment nor a signal's handler, takes all of
 * UCX from one folder, and leaves a later user of UCX able to hear of munmap, as its cache must. */
#include "window.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UCM_EVENT_VM_UNMAPPED = 1 << 17, BYTES = 1 << 20 };

static atomic_int changes, unmappings;

/* The program exports this, so the device would call it. */
int setenv(const char *name, const char *value, int replaces)
{
    changes += strncmp(name, "UCX_", 4) == 0;
    int (*real)(const char *, const char *, int) = dlsym(RTLD_NEXT, "setenv");
    return real(name, value, replaces);
}

static int check_folder(struct dl_phdr_info *info, size_t size, void *first)
{
    (void)size;
    const char *name = strrchr(info->dlpi_name, '/');
    char folder[4096];
    struct stat status;
    if (name == NULL || strncmp(name, "/libuc", 6) != 0 || strncmp(name + 7, ".so", 3) != 0)
        return 0;
    snprintf(folder, sizeof folder, "%.*s", (int)(name - info->dlpi_name), info->dlpi_name);
    REQUIRE(stat(folder, &status) == 0);
    *(ino_t *)first = *(ino_t *)first == 0 ? status.st_ino : *(ino_t *)first;
    check_case("%s", info->dlpi_name);
    CHECK_EQ(status.st_ino, *(ino_t *)first);
    return 0;
}

static void on_unmap(int kind, void *event, void *context)
{
    (void)kind, (void)event, (void)context;
    unmappings++;
}

static void be_a_later_user(window_t *w)
{
    (void)w;
    void *ucm = dlopen("libucm.so.0", RTLD_NOW | RTLD_NOLOAD);
    REQUIRE(ucm != NULL);
    signed char (*watch)(int, int, void *, void *) = dlsym(ucm, "ucm_set_event_handler");
    CHECK_EQ(watch(UCM_EVENT_VM_UNMAPPED, 0, on_unmap, NULL), 0);
    int earlier = unmappings;
    munmap(mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), BYTES);
    CHECK(unmappings > earlier);
}

static void rule(void)
{
    static const int signals[] = {SIGHUP, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    struct sigaction before[COUNT_OF(signals)], after;
    for (int i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], NULL, &before[i]);
    changes = 0;
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, be_a_later_user);
    CHECK_EQ(changes, 0);
    CHECK(getenv("UCX_DEBUG_SIGNO") == NULL);
    for (int i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i], NULL, &after);
        CHECK(after.sa_handler == before[i].sa_handler);
    }
    ino_t folder = 0;
    dl_iterate_phdr(check_folder, &folder);
    CHECK(folder != 0);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
