/* What windows cost one rank of a simulated job: ucx_simulation RANKS...
 * Prints a tab-separated row for each size, and fails if a count outgrows its bound. The heap
 * is exact only with GLIBC_TUNABLES=glibc.malloc.tcache_count=0. */
#include "simulated_job.h"

#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS_MIN = 16, TARGETS = 8 };
enum { HOST_BYTES_MAX = 3072, WINDOW_BYTES_MAX = 320, ENTRY_BYTES_MAX = 640, PEER_HEAP_MAX = 2048 };
/* The device keeps the two long message buffers through which the addresses came. */
enum { FIXED_HEAP_MAX = 16384 + 2 * (132 << 10) };

typedef struct cost {
    int64_t host_bytes, network_bytes, messages, heap;
} cost_t;

static const oriel_device_v1_t *const device = &oriel_device_v1;

static cost_t cost_since(cost_t start)
{
    struct mallinfo2 heap = mallinfo2();
    return (cost_t){job.host_bytes - start.host_bytes, job.network_bytes - start.network_bytes,
                    job.messages_sent - start.messages,
                    (int64_t)(heap.uordblks + heap.hblkhd) - start.heap};
}

static cost_t so_far(void)
{
    return cost_since((cost_t){0});
}

static cost_t make_window(bool sizes_differ, oriel_dev_win_t **win)
{
    job.sizes_differ = sizes_differ;
    oriel_win_params_t params = {
        .comm = job_comm(), .size = job_window_size(job.rank), .disp_unit = 1};
    cost_t start = so_far();
    job_require(device->MPID_Win_allocate(&params, win) == ORIEL_OK, "a window is made");
    return cost_since(start);
}

static oriel_status_t put(oriel_dev_win_t *win, int rank, int64_t disp)
{
    static char byte;
    oriel_access_t access = {.rank = rank, .disp = disp, .bytes = 1, .origin.address = &byte};
    return device->MPID_Put(win, &access);
}

static cost_t touch_targets(oriel_dev_win_t *win, int steps)
{
    cost_t start = so_far();
    device->MPID_Win_lock_all(win, 0);
    job_require(cost_since(start).messages <= 6, "a lock-all talks to three other nodes at most");
    start = so_far();
    for (int i = 0; i < TARGETS; i++) {
        int rank = (int)((job.rank + (INT64_C(1) << (steps - 1)) - 1 - i + job.size) % job.size);
        int64_t size = job_window_size(rank);
        job_require(put(win, rank, size) == ORIEL_ERR_RMA_RANGE, "a first access is checked");
        job_require(put(win, rank, size - 1) == ORIEL_OK, "a target's last byte is in range");
    }
    job_require(device->MPID_Win_unlock_all(win) == ORIEL_OK, "an epoch ends");
    return cost_since(start);
}

static void simulate(int size)
{
    int steps = 0;
    while (INT64_C(1) << steps < size)
        steps++;
    job = (job_t){.rank = size / 3, .size = size};
    job_require(device->MPID_Init(&job_host, NULL) == ORIEL_OK, "the device starts");
    oriel_dev_win_t *first_win, *win;
    cost_t first = make_window(false, &first_win), next = make_window(true, &win);
    int64_t endpoints = job.endpoints;
    job_require(first.host_bytes <= HOST_BYTES_MAX && first.heap <= FIXED_HEAP_MAX &&
                    endpoints == 1,
                "the first window has a fixed cost in host bytes, heap and endpoints");
    job_require(first.network_bytes <= (int64_t)size * ENTRY_BYTES_MAX &&
                    first.messages <= size / JOB_NODE_RANKS + 2 && job.entries_sent < size,
                "a node receives each address once, and sends it at most once");
    job_require(next.host_bytes <= WINDOW_BYTES_MAX && next.messages == 0 &&
                    next.heap <= PEER_HEAP_MAX,
                "a later window has a fixed cost");

    cost_t start = so_far();
    device->MPID_Win_fence(win, 0);
    cost_t fence = cost_since(start);
    cost_t touch = touch_targets(win, steps);
    job_require(touch.messages <= 3 * TARGETS, "a target costs a question, a put and an unlock");
    start = so_far();
    device->MPID_Win_free(win);
    job_require(fence.messages == steps && cost_since(start).messages == steps,
                "a fence and a free cost log p");
    device->MPID_Win_free(first_win);

    const int64_t row[] = {first.host_bytes,    first.network_bytes, first.messages,
                           first.heap,          endpoints,           next.host_bytes,
                           next.heap,           fence.messages,      touch.network_bytes / TARGETS,
                           touch.heap / TARGETS};
    printf("%d", size);
    for (size_t i = 0; i < sizeof row / sizeof *row; i++)
        printf("\t%" PRId64, row[i]);
    printf("\n");
}

int main(int argc, char **argv)
{
    printf("ranks\tfirst_host_bytes\tfirst_network_bytes\tfirst_messages\tfirst_heap\tendpoints\t"
           "next_host_bytes\tnext_heap\tfence_messages\ttarget_bytes\ttarget_heap\n");
    for (int i = 1; i < argc; i++) {
        char *end;
        long size = strtol(argv[i], &end, 10);
        if (*end != '\0' || size <= RANKS_MIN || size > INT_MAX) {
            fprintf(stderr, "'%s' is no number of ranks above %d\n", argv[i], RANKS_MIN);
            return 2;
        }
        /* A device starts once in a process. */
        fflush(stdout);
        pid_t child = fork();
        if (child == 0) {
            simulate((int)size);
            return 0;
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
            return 1;
    }
    return 0;
}
