/* The memory behind device addresses. A block is a file in memory, which another process can open
 * through /proc. Its device addresses are a second range, where every access faults. */
#include "mock.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 64 << 10 };
_Static_assert(sizeof(block_head_t) <= HEAD_BYTES, "the head must end before the data");

/* The blocks that small allocations share, oldest first. They are kept when they are empty. */
static block_t *shared_blocks;

static bool is_small(size_t bytes)
{
    return bytes <= BLOCK_BYTES / 2;
}

static size_t granules_in(size_t bytes)
{
    return (bytes + GRANULE - 1) / GRANULE;
}

/* The block takes over `file`. */
static block_t *map_file(int file, size_t bytes)
{
    void *head = mmap(NULL, HEAD_BYTES + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    void *range = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (head == MAP_FAILED || range == MAP_FAILED)
        misuse("no addresses are left for a block of %zu bytes", bytes);
    block_t *block = record_new(sizeof *block);
    block->head = head;
    block->data = (unsigned char *)head + HEAD_BYTES;
    block->address = (uintptr_t)range;
    block->bytes = bytes;
    block->file = file;
    return block;
}

static block_t *block_new(CUdevice device, size_t bytes)
{
    int file = memfd_create("mock device memory", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    if (ftruncate(file, HEAD_BYTES + bytes) != 0) {
        close(file);
        return NULL;
    }
    block_t *block = map_file(file, bytes);
    block->head->id = fresh_id();
    block->device = device;
    return block;
}

void block_unmap(block_t *block)
{
    munmap(block->head, HEAD_BYTES + block->bytes);
    munmap((void *)(uintptr_t)block->address, block->bytes);
    close(block->file);
    free(block);
}

static bool take_granules(block_t *block, size_t count, size_t *offset)
{
    for (size_t end = 1, run = 0; end <= GRANULES; end++) {
        run = block->is_taken[end - 1] ? 0 : run + 1;
        if (run == count) {
            memset(&block->is_taken[end - count], true, count);
            *offset = (end - count) * GRANULE;
            return true;
        }
    }
    return false;
}

block_t *block_take(CUdevice device, size_t bytes, size_t *offset)
{
    *offset = 0;
    if (!is_small(bytes))
        return block_new(device, (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES);
    for (block_t **link = &shared_blocks;; link = &(*link)->next) {
        if (*link == NULL && (*link = block_new(device, BLOCK_BYTES)) == NULL)
            return NULL;
        if ((*link)->device == device && take_granules(*link, granules_in(bytes), offset))
            return *link;
    }
}

void block_give_back(block_t *block, size_t offset, size_t bytes)
{
    block->head->buffer_ids[offset / GRANULE] = 0;
    counters[MOCK_FREED_WHILE_MAPPED] +=
        atomic_exchange(&block->head->importers[offset / GRANULE], 0) > 0;
    if (is_small(bytes))
        memset(&block->is_taken[offset / GRANULE], false, granules_in(bytes));
    else
        block_unmap(block);
}

/* The exporter may have closed the descriptor, and may have used its number for something else. */
block_t *block_import(pid_t process, int file, uint64_t id)
{
    char path[64];
    struct stat status;
    uint64_t found = 0;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)process, file);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= HEAD_BYTES)
        return NULL;
    int mine = open(path, O_RDWR | O_CLOEXEC);
    if (mine < 0)
        return NULL;
    if (pread(mine, &found, sizeof found, 0) != sizeof found || found != id) {
        close(mine);
        return NULL;
    }
    return map_file(mine, status.st_size - HEAD_BYTES);
}
