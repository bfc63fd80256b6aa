/* app MODE: the MPI program that the tests of the installation, the settings and the report run.
 * It checks its own data, prints what it saw, and ends with "app: ok" on rank 0. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <locale.h>
#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WORDS = 1024, ROUNDS = 200, BLOCKS = 32, BLOCK_BYTES = 1 << 20 };

static int rank, ranks;
static double startup_seconds;
static long private_words[WORDS];

static void require(bool holds, const char *claim)
{
    if (holds)
        return;
    fprintf(stderr, "app: rank %d: it is false that %s\n", rank, claim);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static MPI_Win open_window(MPI_Comm comm, bool is_private, const char *name)
{
    MPI_Win win;
    long *words = private_words;
    if (is_private)
        MPI_Win_create(words, sizeof private_words, sizeof *words, MPI_INFO_NULL, comm, &win);
    else
        MPI_Win_allocate(sizeof private_words, sizeof *words, MPI_INFO_NULL, comm, &words, &win);
    MPI_Win_set_name(win, name);
    return win;
}

static void put_and_get_back(MPI_Win win, int target)
{
    long sent = 1000 + rank, received = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    MPI_Put(&sent, 1, MPI_LONG, target, rank, 1, MPI_LONG, win);
    MPI_Win_flush(target, win);
    MPI_Get(&received, 1, MPI_LONG, target, rank, 1, MPI_LONG, win);
    MPI_Win_unlock(target, win);
    require(received == sent, "a get returns what was put");
}

static void ring(void)
{
    for (int i = 0; i < 4; i++) {
        MPI_Win win = open_window(MPI_COMM_WORLD, i % 2, "ring");
        put_and_get_back(win, (rank + 1) % ranks);
        MPI_Win_free(&win);
    }
}

static void alone(void)
{
    char device[MPI_MAX_INFO_VAL + 1] = "unknown";
    void *memory;
    int found;
    MPI_Info hints;
    MPI_Alloc_mem(WORDS, MPI_INFO_NULL, &memory);
    MPI_Win win = open_window(MPI_COMM_SELF, false, "alone");
    put_and_get_back(win, 0);
    MPI_Win_get_info(win, &hints);
    MPI_Info_get(hints, "device", MPI_MAX_INFO_VAL, device, &found);
    printf("device: %s\n", device);
    MPI_Info_free(&hints);
    MPI_Win_free(&win);
    MPI_Free_mem(memory);
}

/* Rank 0 makes no window. The others count on the last rank, which is first in their windows. */
static void traffic(void)
{
    static long block[WORDS / 2];
    MPI_Comm others;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, -rank, &others);
    require(chdir("/") == 0, "the program can change its directory");
    if (rank == 0)
        return;
    MPI_Win counter = open_window(others, true, "counter");
    MPI_Win grid = open_window(others, false, "\"grid\\\n\033[2J%s\xff\xc3\xa9");
    MPI_Win_lock_all(0, counter);
    for (long i = 0, one = 1, old, last = -1; i < ROUNDS; i++, last = old) {
        MPI_Fetch_and_op(&one, &old, MPI_LONG, 0, 0, MPI_SUM, counter);
        MPI_Win_flush(0, counter);
        require(old > last, "a counter grows");
    }
    MPI_Win_unlock_all(counter);
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, grid);
    MPI_Rput(block, WORDS / 2, MPI_LONG, 0, 0, WORDS / 2, MPI_LONG, grid, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(0, grid);
    MPI_Win_free(&grid);
    for (int i = 0; i < 3; i++) {
        MPI_Win brief = open_window(others, false, "brief");
        MPI_Win_free(&brief);
    }
    MPI_Win_free(&counter);
    MPI_Comm_free(&others);
}

/* Rank 0 holds a lock on one window while it waits for rank 1 on another. */
static void stall(void)
{
    MPI_Win held = open_window(MPI_COMM_WORLD, false, "held");
    MPI_Win win = open_window(MPI_COMM_WORLD, false, "halo\n%s");
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        usleep(1500000);
        MPI_Win_unlock(1, win);
    } else {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, held);
        put_and_get_back(win, 1);
        MPI_Win_unlock(0, held);
    }
    MPI_Win_free(&win);
    MPI_Win_free(&held);
}

static void print_thread(const char *id)
{
    char path[300], name[32] = "";
    cpu_set_t cpus;
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", id);
    FILE *file = fopen(path, "r");
    if (file == NULL)
        return;
    name[fread(name, 1, sizeof name - 1, file)] = '\0';
    fclose(file);
    name[strcspn(name, "\n")] = '\0';
    if (sched_getaffinity((pid_t)strtol(id, NULL, 10), sizeof cpus, &cpus) != 0)
        return;
    int first = 0;
    while (!CPU_ISSET(first, &cpus))
        first++;
    printf("rank %d thread %s: %d cpus from %d\n", rank, name, CPU_COUNT(&cpus), first);
}

static void threads(void)
{
    MPI_Win win = open_window(MPI_COMM_WORLD, true, "threads");
    put_and_get_back(win, (rank + 1) % ranks);
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks != NULL && (task = readdir(tasks)) != NULL;) {
        if (task->d_name[0] != '.')
            print_thread(task->d_name);
    }
    require(tasks != NULL && closedir(tasks) == 0, "the threads can be listed");
    MPI_Win_free(&win);
}

static long shared_resident_mib(void)
{
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status != NULL && fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, "RssShmem:", 9) == 0)
            kib = strtol(line + 9, NULL, 10);
    }
    require(status != NULL && fclose(status) == 0 && kib >= 0, "the kernel reports RssShmem");
    return kib / 1024;
}

static void pool(void)
{
    void *blocks[BLOCKS];
    ring();
    long before = shared_resident_mib();
    for (int i = 0; i < BLOCKS; i++) {
        MPI_Alloc_mem(BLOCK_BYTES, MPI_INFO_NULL, &blocks[i]);
        memset(blocks[i], i, BLOCK_BYTES);
    }
    long used = shared_resident_mib() - before;
    for (int i = 0; i < BLOCKS; i++)
        MPI_Free_mem(blocks[i]);
    printf("pool: used %ld MiB, kept %ld MiB\n", used, shared_resident_mib() - before);
}

/* Spends about half its run, or more, on round trips to a neighbour's private memory. */
static void hammer(void)
{
    long one = 1, old;
    double start = MPI_Wtime();
    MPI_Win win = open_window(MPI_COMM_WORLD, true, "counter");
    double until = 2 * MPI_Wtime() - start + startup_seconds + 0.2;
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < ROUNDS || MPI_Wtime() < until; i++) {
        MPI_Fetch_and_op(&one, &old, MPI_LONG, (rank + 1) % ranks, 0, MPI_SUM, win);
        MPI_Win_flush_all(win);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* The real traffic is one scatter to the next rank. All else is a rank polling its own window. */
static void polling(void)
{
    static const int places[] = {1, 3, 8, 9, 20};
    long sent[] = {1, 2, 3, 4, 5}, flag;
    MPI_Datatype scattered;
    MPI_Type_create_indexed_block(5, 1, places, MPI_LONG, &scattered);
    MPI_Type_commit(&scattered);
    MPI_Win win = open_window(MPI_COMM_WORLD, true, "flags");
    MPI_Win_lock_all(0, win);
    MPI_Put(sent, 5, MPI_LONG, (rank + 1) % ranks, 0, 1, scattered, win);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Fetch_and_op(NULL, &flag, MPI_LONG, rank, 0, MPI_NO_OP, win);
        MPI_Win_flush_local(rank, win);
        require(flag == 0, "nobody sets the flag");
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Type_free(&scattered);
}

static void nothing(void) {}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"ring", ring},       {"alone", alone},     {"traffic", traffic},
                 {"stall", stall},     {"threads", threads}, {"pool", pool},
                 {"nothing", nothing}, {"hammer", hammer},   {"polling", polling}};
    size_t mode = 0, count = sizeof modes / sizeof *modes;
    setlocale(LC_ALL, "");
    struct timespec before, after;
    clock_gettime(CLOCK_MONOTONIC, &before);
    MPI_Init(&argc, &argv);
    clock_gettime(CLOCK_MONOTONIC, &after);
    startup_seconds =
        (double)(after.tv_sec - before.tv_sec) + 1e-9 * (double)(after.tv_nsec - before.tv_nsec);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    while (mode < count && (argc != 2 || strcmp(argv[1], modes[mode].name) != 0))
        mode++;
    require(mode < count, "the one argument names a mode");
    if (mode < count)
        modes[mode].run();
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        puts("app: ok");
    MPI_Finalize();
    return 0;
}
