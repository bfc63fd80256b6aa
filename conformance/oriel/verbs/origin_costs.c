/* Prints "ROW<tab>FIGURE" lines: what the origin does for a put or get that it repeats, and its
 * flush. The buffer is from malloc, the window is allocated, and the target waits inside MPI.
 *
 * Work that is due every so many microseconds falls to each operation at this machine's pace, so
 * the instructions are counted once more with the caller's clock stopped. */
#include "steps.h"
#include "window.h"

#include <dirent.h>
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ORIGIN, TARGET };
enum { LONGEST = 1 << 20, WARM_UPS = 5, TRIES = 3, REPEATS = 200 };

static _Thread_local struct timespec stopped_at;

static void transfer(const window_t *w, bool is_put, void *buffer, int bytes)
{
    if (is_put)
        MPI_Put(buffer, bytes, MPI_BYTE, TARGET, 0, bytes, MPI_BYTE, w->win);
    else
        MPI_Get(buffer, bytes, MPI_BYTE, TARGET, 0, bytes, MPI_BYTE, w->win);
    MPI_Win_flush(TARGET, w->win);
}

/* Stands in for the C library's in the whole process. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    static _Atomic(__typeof__(clock_gettime) *) next;
    if (stopped_at.tv_sec != 0 && clock == CLOCK_MONOTONIC) {
        *time = stopped_at;
        return 0;
    }
    if (next == NULL)
        next = dlsym(RTLD_NEXT, "clock_gettime");
    return next(clock, time);
}

static void stop_clock(bool stops)
{
    stopped_at.tv_sec = 0;
    if (stops)
        clock_gettime(CLOCK_MONOTONIC, &stopped_at);
}

static void confine_threads(const cpu_set_t *cpus)
{
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;)
        if (entry->d_name[0] != '.')
            sched_setaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof *cpus, cpus);
    closedir(threads);
}

/* A step takes so long that a progress thread would do all of the caller's polling, uncounted. So
 * the process gets one core, on which the caller comes first. */
static void hold_other_threads(bool holds)
{
    static cpu_set_t all;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (holds)
        sched_getaffinity(0, sizeof all, &all);
    confine_threads(holds ? &one : &all);
    REQUIRE(sched_setscheduler(0, holds ? SCHED_FIFO : SCHED_OTHER, &(struct sched_param){holds}) ==
            0);
}

/* The try with the fewest instructions is the one that polled least for the other side. */
static steps_t step(const window_t *w, bool is_put, void *buffer, int bytes, bool stops_clock)
{
    steps_t best = {.instructions = INT64_MAX};
    for (int i = 0; i < TRIES; i++) {
        hold_other_threads(true);
        stop_clock(stops_clock);
        for (int j = 0; j < WARM_UPS; j++)
            transfer(w, is_put, buffer, bytes);
        steps_begin(buffer, bytes);
        transfer(w, is_put, buffer, bytes);
        steps_t steps = steps_end();
        stop_clock(false);
        hold_other_threads(false);
        best = steps.instructions < best.instructions ? steps : best;
    }
    return best;
}

static void measure_one(const window_t *w, bool is_put, void *buffer, int bytes)
{
    for (int i = 0; i < WARM_UPS; i++)
        transfer(w, is_put, buffer, bytes);
    system_calls_begin();
    for (int i = 0; i < REPEATS; i++)
        transfer(w, is_put, buffer, bytes);
    int64_t system_calls = system_calls_end();
    steps_t best = step(w, is_put, buffer, bytes, false);
    const struct {
        const char *name;
        double figure;
    } rows[] = {{"copies", (double)best.copied / bytes},
                {"registrations", (double)best.registrations},
                {"system calls", (double)system_calls / REPEATS},
                {"mallocs", (double)best.mallocs},
                {"instructions", (double)best.instructions},
                {"clock stopped", (double)step(w, is_put, buffer, bytes, true).instructions}};
    for (int i = 0; i < COUNT_OF(rows); i++)
        printf("%s: %s of %d\t%g\n", rows[i].name, is_put ? "put" : "get", bytes, rows[i].figure);
    fflush(stdout);
}

static void measure(window_t *w)
{
    static const int sizes[] = {8, 4 << 10, 64 << 10, LONGEST};
    void *buffer = allocate(LONGEST);
    if (w->rank == ORIGIN) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        for (int i = 0; i < 2 * COUNT_OF(sizes); i++)
            measure_one(w, i % 2 == 0, buffer, sizes[i / 2]);
        CHECK_OK(MPI_Win_unlock(TARGET, w->win));
    }
    meet(w->comm);
    free(buffer);
}

static void rule(void)
{
    if (world_size == 2)
        on_window(WINDOW_ALLOCATE, LONGEST, MPI_INFO_NULL, measure);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
