/* A buffer that no hook covers goes by on-demand paging where the card and UCX have that, and is
 * then registered once. It stays right when its pages go unseen, even if read-only ones take their
 * place. For a host without UCX, and with page_on_demand preloaded. */
#include "page_on_demand.h"
#include "window.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ORIGIN, TARGET };
enum { BYTES = 256 << 10, USES = 2, WRITABLE = PROT_READ | PROT_WRITE };

static const paging_counts_t *counts;

/* Before 1.16 a put or get ignores the registration that it is given. */
static bool expects_paging(void)
{
    void (*get_version)(unsigned *, unsigned *, unsigned *) =
        dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_get_version");
    unsigned major, minor, patch;
    get_version(&major, &minor, &patch);
    return 100 * major + minor >= 116 && getenv("PAGE_ON_DEMAND") == NULL;
}

/* A raw system call stands for the C library and the dynamic linker, which no preload sees. */
static unsigned char *map_unseen(void *address, int protection, int file)
{
    long flags = MAP_PRIVATE | (address != NULL ? MAP_FIXED : 0) | (file < 0 ? MAP_ANONYMOUS : 0);
    long base = syscall(SYS_mmap, address, (long)BYTES, (long)protection, flags, (long)file, 0L);
    REQUIRE(base != -1);
    return (unsigned char *)base; /* NOLINT(performance-no-int-to-ptr) */
}

static void transfer(const window_t *w, bool is_put, void *buffer)
{
    if (is_put)
        MPI_Put(buffer, BYTES, MPI_BYTE, TARGET, 0, BYTES, MPI_BYTE, w->win);
    else
        MPI_Get(buffer, BYTES, MPI_BYTE, TARGET, 0, BYTES, MPI_BYTE, w->win);
    CHECK_OK(MPI_Win_flush(TARGET, w->win));
}

/* Looks through the window's own memory, which is pinned. */
static void put_and_compare(const window_t *w, unsigned char *buffer)
{
    transfer(w, true, buffer);
    transfer(w, false, w->base);
    CHECK_BYTES(w->base, buffer, BYTES);
}

static void use(const window_t *w, unsigned char *buffer)
{
    static int seed;
    for (int i = 0; i < USES; i++) {
        fill_pattern(buffer, BYTES, ++seed);
        put_and_compare(w, buffer);
        overwrite(buffer, BYTES);
        transfer(w, false, buffer);
        CHECK_BYTES(buffer, w->base, BYTES);
    }
}

static void replace_with_writable(const window_t *w, unsigned char *buffer)
{
    check_case("writable pages");
    int64_t paged_bytes = expects_paging() ? 2 * USES * BYTES : 0;
    use(w, buffer);
    use(w, buffer);
    paging_counts_t before = *counts;
    map_unseen(buffer, WRITABLE, -1);
    use(w, buffer);
    CHECK_EQ(counts->bytes - before.bytes, paged_bytes);
    CHECK_EQ(counts->registrations, before.registrations);
    CHECK_EQ(counts->prefetches, before.prefetches);
}

static void replace_with_read_only(const window_t *w, bool is_library)
{
    check_case("read-only pages of %s", is_library ? "a library" : "a file");
    unsigned char *buffer = map_unseen(NULL, WRITABLE, -1);
    use(w, buffer);
    int file = memfd_create("constants", 0);
    fill_pattern(buffer, BYTES, 0);
    REQUIRE(write(file, buffer, BYTES) == BYTES);
    use(w, buffer);
    if (is_library) {
        map_unseen(buffer, PROT_READ, file);
        REQUIRE(dlopen("libBrokenLocale.so.1", RTLD_LAZY) != NULL); /* glibc's, and never needed */
    } else {
        syscall(SYS_munmap, buffer, (long)BYTES);
        REQUIRE(mmap(buffer, BYTES, PROT_READ, MAP_PRIVATE, file, 0) == buffer);
    }
    for (int i = 0; i < 2 * USES; i++)
        put_and_compare(w, buffer);
    munmap(buffer, BYTES);
    close(file);
}

static void replace_in_every_way(window_t *w)
{
    if (w->rank == ORIGIN) {
        unsigned char *buffer = map_unseen(NULL, WRITABLE, -1);
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        replace_with_writable(w, buffer);
        replace_with_read_only(w, false);
        replace_with_read_only(w, true);
        CHECK_OK(MPI_Win_unlock(TARGET, w->win));
        munmap(buffer, BYTES);
    }
    meet(w->comm);
}

static void rule(void)
{
    REQUIRE((counts = dlsym(RTLD_DEFAULT, "paging_counts")) != NULL);
    on_window(WINDOW_ALLOCATE, BYTES, MPI_INFO_NULL, replace_in_every_way);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
