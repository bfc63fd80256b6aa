/* A launcher's daemon starts this node's ranks, and gives each its number in the environment. So
 * the daemon is our nearest ancestor without a number, and the ranks are its descendants with one.
 * A rank may be several processes, such as a script and the program that it runs. */
#include "siblings.h"

#include "compiler.h"
#include "loader.h"

#include <dirent.h>
#include <internal/settings.h>
#include <stdio.h>
#include <unistd.h>

enum { RANKS_MAX = 1024, ANCESTORS_MAX = 32 };

/* In rising order of weight: one process under Oriel speaks for its whole rank. */
typedef enum standing { NO_MPI, WITHOUT_ORIEL, STEPS_ASIDE, UNDER_ORIEL } standing_t;

typedef struct sibling {
    int rank;
    standing_t standing;
} sibling_t;

static FILE *open_proc(long pid, const char *file)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", pid, file);
    return fopen(path, "re");
}

/* What follows `prefix` in the first record that starts with it, for the caller to free. */
static char *read_field(long pid, const char *file, int delimiter, const char *prefix)
{
    FILE *stream = open_proc(pid, file);
    if (stream == NULL)
        return NULL;
    char *record = NULL, *value = NULL;
    size_t capacity = 0, length = strlen(prefix);
    while (value == NULL && getdelim(&record, &capacity, delimiter, stream) > 0) {
        if (strncmp(record, prefix, length) == 0)
            value = strdup(record + length);
    }
    free(record);
    (void)fclose(stream);
    return value;
}

static char *read_variable(long pid, const char *name)
{
    char prefix[64];
    (void)snprintf(prefix, sizeof prefix, "%s=", name);
    return read_field(pid, "environ", '\0', prefix);
}

static long take_number(char *text)
{
    long number = text != NULL ? strtol(text, NULL, 10) : -1;
    free(text);
    return number;
}

static long parent_of(long pid)
{
    return take_number(read_field(pid, "status", '\n', "PPid:"));
}

static long rank_of(long pid)
{
    return take_number(read_variable(pid, oriel_rank_variable()));
}

static long find_daemon(void)
{
    long pid = getppid();
    for (int i = 0; i < ANCESTORS_MAX && pid > 0 && rank_of(pid) >= 0; i++)
        pid = parent_of(pid);
    return pid;
}

static bool descends_from(long pid, long ancestor)
{
    for (int i = 0; i < ANCESTORS_MAX && pid > 0 && pid != ancestor; i++)
        pid = parent_of(pid);
    return pid == ancestor;
}

/* A daemon also starts the jobs that this one spawns, whose ranks count from 0 again. */
static bool is_same_job(long pid)
{
    static const char *const names[] = {"PMIX_NAMESPACE", "PMI_KVSNAME", "PMI_SPAWNED", "PMI_SIZE",
                                        "SLURM_STEP_ID"};
    bool is_same = true;
    for (size_t i = 0; is_same && i < ORIEL_LENGTH(names); i++) {
        char *theirs = read_variable(pid, names[i]), *ours = read_variable(getpid(), names[i]);
        is_same = strcmp(theirs != NULL ? theirs : "", ours != NULL ? ours : "") == 0;
        free(theirs);
        free(ours);
    }
    return is_same;
}

static standing_t standing_of(long pid)
{
    FILE *maps = open_proc(pid, "maps");
    if (maps == NULL)
        return UNDER_ORIEL; /* for all that we know */
    bool has_mpi = false, has_oriel = false;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        has_oriel |= strstr(line, "/liboriel") != NULL;
        has_mpi |= strstr(line, "/libmpi") != NULL;
    }
    free(line);
    (void)fclose(maps);
    if (!has_mpi)
        return NO_MPI;
    if (!has_oriel)
        return WITHOUT_ORIEL;
    char *device = read_variable(pid, oriel_setting(ORIEL_SETTING_DEVICE)->name);
    bool steps_aside = device != NULL && oriel_text_choice(device, "host") == 0;
    free(device);
    return steps_aside ? STEPS_ASIDE : UNDER_ORIEL;
}

static int survey(DIR *proc, long daemon, sibling_t *siblings)
{
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(proc)) != NULL;) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || !descends_from(pid, daemon))
            continue;
        long rank = rank_of(pid);
        if (rank < 0 || rank > INT_MAX || !is_same_job(pid))
            continue;
        int at = 0;
        while (at < count && siblings[at].rank != rank)
            at++;
        if (at == RANKS_MAX)
            continue;
        if (at == count)
            siblings[count++] = (sibling_t){(int)rank, NO_MPI};
        standing_t standing = pid == getpid() ? UNDER_ORIEL : standing_of(pid);
        if (standing > siblings[at].standing)
            siblings[at].standing = standing;
    }
    return count;
}

void oriel_siblings_find_outsiders(oriel_outsider_fn *report, void *context)
{
    long daemon = oriel_rank_variable() != NULL ? find_daemon() : -1;
    DIR *proc = daemon > 0 ? opendir("/proc") : NULL;
    if (proc == NULL)
        return;
    sibling_t siblings[RANKS_MAX];
    int count = survey(proc, daemon, siblings);
    closedir(proc);
    for (int i = 0; i < count; i++) {
        if (siblings[i].standing == WITHOUT_ORIEL)
            report(context, siblings[i].rank, "does not run under Oriel");
        else if (siblings[i].standing == STEPS_ASIDE)
            report(context, siblings[i].rank, "has ORIEL_DEVICE=host");
    }
}

int oriel_siblings_job_size(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < ORIEL_LENGTH(names); i++) {
        const char *text = getenv(names[i]);
        if (text != NULL)
            return (int)strtol(text, NULL, 10);
    }
    return -1;
}
