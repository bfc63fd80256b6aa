/* A benchmark, which judges nothing: a put and a flush from device memory on rank 0 to device
 * memory on the last rank, beside a cuMemcpy within rank 0's device and the wait for it. */
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONG_BYTES = 64 << 20, BATCHES = 7 };

static void *source, *window_memory;
static MPI_Win win;

static void put(int bytes)
{
    MPI_Put(source, bytes, MPI_BYTE, world_size - 1, 0, bytes, MPI_BYTE, win);
    MPI_Win_flush(world_size - 1, win);
}

/* Between device buffers cuMemcpy does not wait by itself. */
static void copy(int bytes)
{
    CU(cuMemcpy(gpu_address(window_memory), gpu_address(source), bytes));
    CU(cuStreamSynchronize(NULL));
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median_microseconds(void (*transfer)(int), int bytes, int repeats)
{
    double times[BATCHES];
    transfer(bytes);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int i = 0; i < repeats; i++)
            transfer(bytes);
        times[batch] = (MPI_Wtime() - start) / repeats * 1e6;
    }
    qsort(times, BATCHES, sizeof *times, compare_times);
    return times[BATCHES / 2];
}

static void print_row(const char *label, int bytes, int repeats)
{
    double by_put = median_microseconds(put, bytes, repeats);
    double by_copy = median_microseconds(copy, bytes, repeats);
    printf("%8s %14.2f %14.2f\n", label, by_put, by_copy);
}

static void print_table(void)
{
    char name[128];
    CUdevice device;
    CU(cuCtxGetDevice(&device));
    CU(cuDeviceGetName(name, sizeof name, device));
    printf("Microseconds from rank 0 to rank %d, the median of %d batches, on %s\n", world_size - 1,
           BATCHES, name);
    printf("%8s %14s %14s\n", "size", "put and flush", "cuMemcpy");
    MPI_Win_lock_all(0, win);
    print_row("8 B", 8, 1000);
    print_row("64 MiB", LONG_BYTES, 3);
    MPI_Win_unlock_all(win);
}

int main(int argc, char **argv)
{
    gpu_load();
    CU(cuInit(0));
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    gpu_use_device(world_rank);
    CU(cuCtxPushCurrent_v2(gpu_context()));
    source = gpu_allocate(GPU_DEVICE, LONG_BYTES);
    window_memory = gpu_allocate(GPU_DEVICE, LONG_BYTES);
    MPI_Win_create(window_memory, LONG_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (world_rank == 0)
        print_table();
    meet(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    gpu_free(GPU_DEVICE, window_memory);
    gpu_free(GPU_DEVICE, source);
    return MPI_Finalize();
}
