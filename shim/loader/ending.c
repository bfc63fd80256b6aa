/* What comes before any fatal exit. */
#include "loader.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS_TO_END = 5 };

/* A timer needs no thread and no handler, and every launcher ends a job that has a killed rank. */
static void set_deadline(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = SECONDS_TO_END}, NULL);
}

void oriel_last_words(const char *text)
{
    /* A launcher that is told to abort may drop output that it has yet to forward. */
    static const struct timespec grace = {.tv_nsec = 50000000};
    static bool is_ending;
    bool is_first = !__atomic_exchange_n(&is_ending, true, __ATOMIC_ACQ_REL);
    set_deadline();
    if (ftrylockfile(stdout) == 0) {
        (void)fflush(stdout);
        funlockfile(stdout);
    }
    oriel_log(ORIEL_LOG_ERROR, "%s", text);
    if (!is_first) {
        for (;;)
            pause();
    }
    (void)fflush(NULL);
    nanosleep(&grace, NULL);
}
