#include "clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CALIBRATION_ROUNDS = 8, CALIBRATION_READINGS = 128, STAT_START_TIME_FIELD = 22 };

uint64_t oriel_clock_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Some clocks advance in coarse steps, so take a mean; an interrupt spoils one, so the least. */
static double measure_reading(void)
{
    uint64_t least = UINT64_MAX;
    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        uint64_t sum = 0;
        for (int i = 0; i < CALIBRATION_READINGS; i++)
            sum += oriel_clock_since(oriel_clock_ticks());
        least = sum < least ? sum : least;
    }
    return (double)least / CALIBRATION_READINGS;
}

/* The layer is loaded with the first window, perhaps late in the run, so ask the kernel when the
 * process began. Returns UINT64_MAX if it does not say. */
static uint64_t process_start(void)
{
    char line[1024];
    FILE *stat = fopen("/proc/self/stat", "re");
    if (stat == NULL)
        return UINT64_MAX;
    line[fread(line, 1, sizeof line - 1, stat)] = '\0';
    fclose(stat);
    const char *field = strrchr(line, ')'); /* ends field 2, a name that may hold anything */
    for (int number = 2; field != NULL && number < STAT_START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    uint64_t jiffies = field != NULL ? strtoull(field, NULL, 10) : 0;
    return jiffies > 0 ? jiffies * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK)) : UINT64_MAX;
}

void oriel_clock_start(oriel_clock_t *clock)
{
    clock->first_nanoseconds = oriel_clock_nanoseconds();
    clock->first_ticks = oriel_clock_ticks();
    clock->reading_ticks = measure_reading();
}

void oriel_clock_stop(oriel_clock_t *clock)
{
    uint64_t now = oriel_clock_nanoseconds(), ticks = oriel_clock_since(clock->first_ticks);
    uint64_t start = process_start();
    clock->tick_nanoseconds =
        ticks > 0 ? (double)(now - clock->first_nanoseconds) / (double)ticks : 0;
    clock->run_nanoseconds =
        now - (start < clock->first_nanoseconds ? start : clock->first_nanoseconds);
}

static void convert(const oriel_clock_t *clock, oriel_usage_t *usages, int count)
{
    for (oriel_usage_t *usage = usages; usage < usages + count; usage++) {
        double ticks = (double)usage->time - clock->reading_ticks * (double)usage->calls;
        usage->time = ticks > 0 ? (uint64_t)(ticks * clock->tick_nanoseconds) : 0;
    }
}

void oriel_clock_convert(const oriel_clock_t *clock, oriel_tally_t *tally)
{
    convert(clock, tally->routines, ORIEL_CALL_COUNT);
    convert(clock, tally->paths, ORIEL_PATH_COUNT);
}
