/* costs STUDY [ARGUMENT]: what one-sided communication costs besides the time of an operation, on
 * two ranks, in plain MPI. Prints "NAME VALUE" lines, or exits 1 on any wrong result.
 *
 *   pingpong        the host's own round trip, before a window exists and with one open
 *   threads COUNT   put or fetch-and-op, and a flush: from COUNT threads under
 *                   MPI_THREAD_MULTIPLE, or for 0 under MPI_THREAD_SINGLE
 *   bursts COUNT    bursts of puts and a flush on private memory, from COUNT threads, each on a
 *                   window of its own
 *   idle            the CPU time of all threads but the first, while that one sleeps
 *   busy            a fetch-and-op every 200 us on the private memory of a rank that computes
 *   cycle           allocating, filling and freeing a window of 4 MiB
 *   calls           loops of each call inside count_calls, for callgrind */
#include "timing.h"

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ORIGIN, TARGET, RANKS };
enum { SLOT_WORDS = 8192, STEPS = 100000, TRIPS = 20000, CALLS = 10000, CYCLE_BYTES = 4 << 20 };

static int rank;
static bool wrong;
static MPI_Win win;

static void say(const char *name, double value)
{
    printf("%s\t%.6g\n", name, value);
}

/* Each thread has a slot, far enough from the next to share no cache line or lock with it. */
static void open_window(bool private_memory)
{
    static long own[RANKS * SLOT_WORDS];
    long *memory = own;
    if (private_memory)
        MPI_Win_create(own, sizeof own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(sizeof own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Win_lock_all(0, win);
    memset(memory, 0, sizeof own);
    MPI_Win_sync(win);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void close_window(void)
{
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static long fetch_and_add(MPI_Aint word)
{
    long one = 1, old = -1;
    MPI_Fetch_and_op(&one, &old, MPI_LONG, TARGET, word, MPI_SUM, win);
    MPI_Win_flush(TARGET, win);
    return old;
}

static double round_trip(void)
{
    double seconds[BATCHES], ball = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int half = 0; half < 2 * TRIPS; half++) {
            if (half % 2 == rank)
                MPI_Send(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
            else
                MPI_Recv(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        seconds[batch] = (now() - start) / TRIPS;
    }
    return median(seconds);
}

static void study_pingpong(void)
{
    double before = round_trip();
    open_window(true);
    if (rank == ORIGIN)
        wrong |= fetch_and_add(0) != 0;
    double after = round_trip();
    close_window();
    if (rank == ORIGIN) {
        say("no-window-ns", before * 1e9);
        say("window-ns", after * 1e9);
        say("ratio", after / before);
    }
}

typedef struct {
    int cpu;
    MPI_Aint slot;
    MPI_Win win;
    pthread_barrier_t *together;
    double put_seconds, fetch_seconds;
    bool wrong;
} worker_t;

static void move_to(int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void *work(void *argument)
{
    worker_t *worker = argument;
    double puts[BATCHES], fetches[BATCHES];
    long value = 1, expected = 0;
    bool miscounted = false;
    move_to(worker->cpu);
    for (int batch = 0; batch < BATCHES; batch++) {
        pthread_barrier_wait(worker->together);
        double start = now();
        for (int i = 0; i < STEPS; i++) {
            MPI_Put(&value, 1, MPI_LONG, TARGET, worker->slot + 1, 1, MPI_LONG, win);
            MPI_Win_flush(TARGET, win);
        }
        puts[batch] = (now() - start) / STEPS;
        pthread_barrier_wait(worker->together);
        start = now();
        for (int i = 0; i < STEPS; i++)
            miscounted |= fetch_and_add(worker->slot) != expected++;
        fetches[batch] = (now() - start) / STEPS;
    }
    worker->put_seconds = median(puts);
    worker->fetch_seconds = median(fetches);
    worker->wrong = miscounted;
    return NULL;
}

static void *burst(void *argument)
{
    worker_t *worker = argument;
    double puts[BATCHES];
    long value = 1;
    move_to(worker->cpu);
    for (int batch = 0; batch < BATCHES; batch++) {
        pthread_barrier_wait(worker->together);
        double start = now();
        for (int i = 0; i < STEPS; i++)
            MPI_Put(&value, 1, MPI_LONG, TARGET, i % SLOT_WORDS, 1, MPI_LONG, worker->win);
        MPI_Win_flush(TARGET, worker->win);
        puts[batch] = (now() - start) / STEPS;
    }
    worker->put_seconds = median(puts);
    return NULL;
}

static void run_workers(void *(*job)(void *), int count, const int *cpus, const MPI_Win *windows)
{
    pthread_barrier_t together;
    pthread_t second;
    worker_t workers[RANKS];
    double put_rate = 0, fetch_rate = 0;
    pthread_barrier_init(&together, NULL, count);
    for (int i = 0; i < RANKS; i++)
        workers[i] = (worker_t){
            .cpu = cpus[i], .slot = i * SLOT_WORDS, .win = windows[i], .together = &together};
    if (count == RANKS && pthread_create(&second, NULL, job, &workers[1]) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    job(&workers[0]);
    if (count == RANKS)
        pthread_join(second, NULL);
    pthread_barrier_destroy(&together);
    for (int i = 0; i < count; i++) {
        put_rate += 1 / workers[i].put_seconds;
        fetch_rate += 1 / workers[i].fetch_seconds;
        wrong |= workers[i].wrong;
    }
    say("put-per-us", put_rate * 1e-6);
    if (job == work)
        say("fadd-per-us", fetch_rate * 1e-6);
}

/* The target dozes, which leaves its core to the origin's second thread. */
static void study_threads(bool bursts, bool two)
{
    static long second[SLOT_WORDS];
    int cpu = sched_getcpu(), cpus[RANKS];
    MPI_Request over;
    MPI_Allgather(&cpu, 1, MPI_INT, cpus, 1, MPI_INT, MPI_COMM_WORLD);
    open_window(bursts);
    MPI_Win windows[RANKS] = {win, win};
    if (bursts) {
        MPI_Win_create(second, sizeof second, sizeof *second, MPI_INFO_NULL, MPI_COMM_WORLD,
                       &windows[1]);
        MPI_Win_lock_all(0, windows[1]);
    }
    if (rank == ORIGIN) {
        wrong |= fetch_and_add(2) != 0;
        run_workers(bursts ? burst : work, two ? RANKS : 1, cpus, windows);
    }
    MPI_Ibarrier(MPI_COMM_WORLD, &over);
    for (int finished = 0; !finished; usleep(2000))
        MPI_Test(&over, &finished, MPI_STATUS_IGNORE);
    if (bursts) {
        MPI_Win_unlock_all(windows[1]);
        MPI_Win_free(&windows[1]);
    }
    close_window();
}

static double other_threads_seconds(void)
{
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID) - seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

static void study_idle(void)
{
    open_window(true);
    if (rank == ORIGIN)
        wrong |= fetch_and_add(0) != 0;
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(200000);
    double start = now(), used = other_threads_seconds();
    sleep(2);
    used = other_threads_seconds() - used;
    if (rank == TARGET)
        say("cpu-us-per-s", (used > 0 ? used : 0) * 1e6 / (now() - start));
    close_window();
}

/* Computes until `end`, and returns how much it got done. */
static double compute_until(double end)
{
    double rounds = 0;
    while (now() < end)
        rounds++;
    return rounds;
}

static void study_busy(void)
{
    const double phase = 0.5, gap = 200e-6;
    open_window(true);
    if (rank == ORIGIN)
        wrong |= fetch_and_add(1) != 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now(), undisturbed = compute_until(start + phase), waited = 0;
    if (rank == TARGET) {
        say("target-loss-percent", 100 * (1 - compute_until(start + 2 * phase) / undisturbed));
    } else {
        long count = 0;
        for (; count == 0 || now() < start + 2 * phase; count++) {
            compute_until(now() + gap);
            double issued = now();
            wrong |= fetch_and_add(0) != count;
            waited += now() - issued;
        }
        say("fadd-us", waited * 1e6 / (double)count);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    close_window();
}

static void study_cycle(void)
{
    double seconds[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        char *memory;
        double start = now();
        MPI_Win_allocate(CYCLE_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
        memset(memory, batch, CYCLE_BYTES);
        MPI_Win_free(&win);
        seconds[batch] = now() - start;
    }
    if (rank == ORIGIN)
        say("cycle-us", median(seconds) * 1e6);
}

static long operand = 1, fetched;

static void nothing(void)
{
    __asm__ volatile("");
}

static void put(void)
{
    MPI_Put(&operand, 1, MPI_LONG, TARGET, 0, 1, MPI_LONG, win);
}

static void get(void)
{
    MPI_Get(&fetched, 1, MPI_LONG, TARGET, 1, 1, MPI_LONG, win);
}

static void fetch_and_op(void)
{
    MPI_Fetch_and_op(&operand, &fetched, MPI_LONG, TARGET, 2, MPI_SUM, win);
}

static void flush(void)
{
    MPI_Win_flush(TARGET, win);
}

static void flush_local_all(void)
{
    MPI_Win_flush_local_all(win);
}

static void count_calls(void (*call)(void))
{
    for (int i = 0; i < CALLS; i++)
        call();
}

static void study_calls(void)
{
    static const struct {
        const char *name;
        void (*call)(void);
    } loops[] = {{"loop", nothing},        {"MPI_Put", put},
                 {"MPI_Get", get},         {"MPI_Fetch_and_op", fetch_and_op},
                 {"MPI_Win_flush", flush}, {"MPI_Win_flush_local_all", flush_local_all}};
    void (*volatile count)(void (*)(void)) = count_calls; /* callgrind needs it out of line */
    open_window(false);
    for (size_t i = 0; rank == ORIGIN && i < sizeof loops / sizeof *loops; i++) {
        loops[i].call();
        count(loops[i].call);
        say(loops[i].name, CALLS);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    close_window();
}

int main(int argc, char **argv)
{
    const char *study = argc > 1 ? argv[1] : "", *threads = argc > 2 ? argv[2] : "0";
    int size, level, wanted = strcmp(threads, "0") == 0 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, wanted, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS || level < wanted)
        study = "";
    if (strcmp(study, "pingpong") == 0) {
        study_pingpong();
    } else if (strcmp(study, "threads") == 0 || strcmp(study, "bursts") == 0) {
        study_threads(strcmp(study, "bursts") == 0, strcmp(threads, "2") == 0);
    } else if (strcmp(study, "idle") == 0) {
        study_idle();
    } else if (strcmp(study, "busy") == 0) {
        study_busy();
    } else if (strcmp(study, "cycle") == 0) {
        study_cycle();
    } else if (strcmp(study, "calls") == 0) {
        study_calls();
    } else {
        fputs("usage: mpiexec -n 2 costs pingpong|threads N|bursts N|idle|busy|cycle|calls\n",
              stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Finalize();
    return wrong;
}
