#include "profile.h"

#include "clock.h"
#include "common/layer.h"
#include "merge.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

oriel_tally_t oriel_profile_unattached[ORIEL_LANE_COUNT];

static const oriel_host_t *host;
static const oriel_device_v1_t *inner;
static oriel_clock_t profile_clock;
static uint64_t identity;
static char *json_path;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards the five below */
static oriel_dev_win_t *live;
static oriel_ledger_t ledger;
static oriel_targets_t targets;
static oriel_declined_t declined;
static bool reported;

oriel_status_t oriel_profile_start(const oriel_host_t *shim, const oriel_device_v1_t *device)
{
    if (inner != NULL)
        return shim->fail(ORIEL_ERR_ARG, "the profile layer can be used only once in a stack");
    if (getentropy(&identity, sizeof identity) != 0)
        return shim->fail(ORIEL_ERR_OTHER, "no random identity: %s", strerror(errno));
    host = shim;
    inner = device;
    json_path = oriel_setting_path(ORIEL_SETTING_REPORT_JSON);
    oriel_clock_start(&profile_clock);
    return ORIEL_OK;
}

static void gather(const oriel_comm_t *comm, const void *mine, void *all, size_t bytes)
{
    oriel_gather(inner, comm, mine, all, bytes);
}

oriel_dev_win_t *oriel_profile_prepare(oriel_win_kind_t kind, int ranks)
{
    oriel_dev_win_t *win = calloc(1, sizeof *win);
    if (win == NULL)
        return NULL;
    win->kind = kind;
    win->site = oriel_site_of_caller();
    win->team = oriel_team_create((size_t)ranks);
    if (win->team == NULL) {
        free(win);
        return NULL;
    }
    return win;
}

void oriel_profile_discard(oriel_dev_win_t *win)
{
    if (win != NULL)
        oriel_team_destroy(win->team);
    free(win);
}

void oriel_profile_count_declined(void)
{
    pthread_mutex_lock(&mutex);
    if (!reported && declined.windows++ == 0)
        snprintf(declined.reason, sizeof declined.reason, "%s", host->failure());
    pthread_mutex_unlock(&mutex);
}

void oriel_profile_open(oriel_dev_win_t *win, const oriel_comm_t *comm)
{
    gather(comm, &identity, win->team->members, sizeof identity);
    pthread_mutex_lock(&mutex);
    win->team = oriel_targets_join(&targets, win->team);
    win->next = live;
    if (live != NULL)
        live->previous = win;
    live = win;
    pthread_mutex_unlock(&mutex);
}

void oriel_profile_rename(oriel_dev_win_t *win, const char *name)
{
    pthread_mutex_lock(&mutex);
    snprintf(win->name, sizeof win->name, "%s", name);
    pthread_mutex_unlock(&mutex);
}

static void add_lanes(oriel_tally_t *sum, const oriel_tally_t *lanes)
{
    for (int lane = 0; lane < ORIEL_LANE_COUNT; lane++)
        oriel_tally_add(sum, &lanes[lane]);
}

static void enter(const oriel_dev_win_t *win)
{
    add_lanes(&oriel_ledger_enter(&ledger, win->site, win->name, win->kind)->tally, win->lanes);
}

void oriel_profile_close(oriel_dev_win_t *win)
{
    pthread_mutex_lock(&mutex);
    if (!reported)
        enter(win);
    *(win->previous != NULL ? &win->previous->next : &live) = win->next;
    if (win->next != NULL)
        win->next->previous = win->previous;
    oriel_targets_leave(&targets, win->team);
    pthread_mutex_unlock(&mutex);
    free(win);
}

/* Returns false if the books were closed before. */
static bool close_books(oriel_tally_t *unattached)
{
    pthread_mutex_lock(&mutex);
    bool first = !reported;
    reported = true;
    if (first) {
        oriel_clock_stop(&profile_clock);
        for (const oriel_dev_win_t *win = live; win != NULL; win = win->next)
            enter(win);
        for (size_t i = 0; i < ledger.count; i++)
            oriel_clock_convert(&profile_clock, &ledger.rows[i].tally);
        add_lanes(unattached, oriel_profile_unattached);
        oriel_clock_convert(&profile_clock, unattached);
        oriel_targets_settle(&targets);
    }
    pthread_mutex_unlock(&mutex);
    return first;
}

/* In one piece, so that other ranks' output does not land inside it. */
static void print_text(const oriel_report_t *report)
{
    char *text = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&text, &length);
    fflush(stdout);
    oriel_report_write_text(report, buffer != NULL ? buffer : stderr);
    if (buffer != NULL && fclose(buffer) == 0)
        fwrite(text, 1, length, stderr);
    fflush(stderr);
    free(text);
}

static void save_json(const oriel_report_t *report)
{
    FILE *file = fopen(json_path, "we");
    bool saved = file != NULL;
    if (saved) {
        oriel_report_write_json(report, file);
        saved = !ferror(file);
        saved &= fclose(file) == 0;
    }
    if (!saved)
        host->log(ORIEL_LOG_ERROR, "cannot write the report to %s: %s", json_path, strerror(errno));
}

/* The application's locale could put commas into the numbers. */
static void publish(oriel_report_t *report)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    oriel_report_advise(report);
    print_text(report);
    if (json_path != NULL)
        save_json(report);
    uselocale(own);
    if (plain != (locale_t)0)
        freelocale(plain);
}

void oriel_profile_finish(const oriel_comm_t *job)
{
    static const oriel_comm_t alone = {.size = 1};
    static oriel_report_t report;
    oriel_tally_t unattached = {0};
    if (!close_books(&unattached))
        return;
    job = job != NULL ? job : &alone;
    oriel_figures_t mine = {identity, profile_clock.run_nanoseconds, &unattached, &ledger, &targets,
                            &declined};
    if (!oriel_merge(job, gather, &mine, &report)) {
        host->log(ORIEL_LOG_ERROR, "out of memory while merging the report of %d ranks", job->size);
        exit(EXIT_FAILURE);
    }
    if (job->rank == 0)
        publish(&report);
}
