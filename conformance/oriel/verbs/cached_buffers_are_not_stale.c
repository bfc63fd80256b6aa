/* MPI-5.0 12.3: an operation names the bytes that are at an address now. A buffer is used until its
 * registration is cached, and then gets other pages in each way that a program can bring that
 * about. The host sends from it too, so its own cache has to stay true as well. */
#include "window.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORIGIN, TARGET };
enum { BYTES = 256 << 10, USES = 2 };
enum { ACCESS = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

static const window_t *window;

static void use(const char *name, unsigned char *buffer)
{
    static unsigned char wanted[BYTES];
    static int seed;
    const window_t *w = window;
    check_case("%s", name);
    for (int i = 0; i < 2 * USES; i++) {
        bool is_put = i % 2 == 0;
        fill_pattern(wanted, BYTES, ++seed);
        memcpy(is_put ? buffer : w->base, wanted, BYTES);
        MPI_Win_fence(0, w->win);
        if (w->rank == ORIGIN && is_put)
            MPI_Put(buffer, BYTES, MPI_BYTE, TARGET, 0, BYTES, MPI_BYTE, w->win);
        else if (w->rank == ORIGIN)
            MPI_Get(buffer, BYTES, MPI_BYTE, TARGET, 0, BYTES, MPI_BYTE, w->win);
        MPI_Win_fence(0, w->win);
        if (w->rank == (is_put ? TARGET : ORIGIN))
            CHECK_BYTES(is_put ? w->base : buffer, wanted, BYTES);
    }
    MPI_Request request;
    fill_pattern(wanted, BYTES, ++seed);
    fill_pattern(buffer, BYTES, w->rank == ORIGIN ? seed : 0);
    MPI_Ibcast(buffer, BYTES, MPI_BYTE, ORIGIN, w->comm, &request);
    await(&request);
    CHECK_BYTES(buffer, wanted, BYTES);
}

static void replace_pages(unsigned char *pages)
{
    use("at first", pages);
    CHECK_EQ(madvise(pages + BYTES / 2, BYTES / 4, MADV_DONTNEED), 0);
    use("after madvise", pages);

    int status = -1;
    unsigned char last = pages[BYTES - 1];
    pid_t child = fork();
    if (child == 0)
        _exit(pages[BYTES - 1] != last);
    use("after fork", pages);
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);

    CHECK_EQ(munmap(pages, BYTES), 0);
    CHECK(mmap(pages, BYTES, ACCESS, PRIVATE | MAP_FIXED, -1, 0) == pages);
    use("after munmap", pages);
}

/* glibc gives these pages back from inside, where no library that is preloaded sees it. */
static void replace_blocks(void)
{
    mallopt(M_MMAP_THRESHOLD, BYTES / 2);
    unsigned char *block = allocate(2 * BYTES);
    use("from malloc", block + BYTES);
    block = realloc(block, BYTES / 2);
    block = realloc(block, 2 * BYTES);
    use("after realloc", block + BYTES);
    free(block);
    block = allocate(2 * BYTES);
    use("after free", block + BYTES);
    free(block);
}

static void replace_exposed_blocks(void)
{
    MPI_Win dynamic, created;
    MPI_Win_create_dynamic(MPI_INFO_NULL, window->comm, &dynamic);
    for (int round = 0; round < 4; round++) {
        bool attaches = round < 2;
        unsigned char *block = allocate(BYTES);
        if (attaches)
            MPI_Win_attach(dynamic, block, BYTES);
        else
            MPI_Win_create(block, BYTES, 1, MPI_INFO_NULL, window->comm, &created);
        use(attaches ? "attached" : "in a window", block);
        CHECK_OK(attaches ? MPI_Win_detach(dynamic, block) : MPI_Win_free(&created));
        free(block);
    }
    MPI_Win_free(&dynamic);
}

static void replace_in_every_way(window_t *w)
{
    window = w;
    unsigned char *pages = mmap(NULL, BYTES, ACCESS, PRIVATE, -1, 0);
    check_epoch("mmap");
    replace_pages(pages);
    munmap(pages, BYTES);
    check_epoch("malloc");
    replace_blocks();
    replace_exposed_blocks();

    check_epoch("MPI_Alloc_mem");
    MPI_Info aligned = info_with("mpi_minimum_memory_alignment", "4096");
    MPI_Alloc_mem(BYTES, aligned, &pages);
    use("at first", pages);
    MPI_Free_mem(pages); /* which gives the pages back under ORIEL_POOL_KEEP=0 */
    MPI_Alloc_mem(BYTES, aligned, &pages);
    replace_pages(pages);
    MPI_Free_mem(pages);
    MPI_Info_free(&aligned);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, BYTES, MPI_INFO_NULL, replace_in_every_way);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
