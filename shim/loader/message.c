/* The log, and each thread's description of its last failure. */
#include "loader.h"

#include <errno.h>
#include <internal/settings.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { ESCAPE_LENGTH = 4, PREFIX_MAX = 64 };

void oriel_escape(const char *text, size_t capacity, char *escaped)
{
    size_t used = 0;
    for (; *text != '\0'; text++) {
        unsigned char byte = (unsigned char)*text;
        bool is_control = byte < ' ' || byte == 0x7f;
        if (used + (is_control ? ESCAPE_LENGTH : 1) >= capacity)
            break;
        if (is_control)
            used += (size_t)snprintf(escaped + used, ESCAPE_LENGTH + 1, "\\x%02x", byte);
        else
            escaped[used++] = *text;
    }
    escaped[used] = '\0';
}

const char *oriel_rank_variable(void)
{
    /* Slurm comes last: under an mpiexec inside an allocation, it numbers only the daemons. */
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (getenv(names[i]) != NULL)
            return names[i];
    }
    return NULL;
}

void oriel_log(oriel_log_level_t level, const char *format, ...)
{
    static const char *const words[] = {"error", "warning", "info", "debug"};
    int threshold = (int)oriel_setting_value(ORIEL_SETTING_LOG);
    if ((unsigned)level > (unsigned)(threshold < 0 ? ORIEL_LOG_WARN : threshold))
        return;

    char text[2 * ORIEL_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char line[PREFIX_MAX + sizeof text];
    const char *variable = oriel_rank_variable();
    const char *rank = variable != NULL ? getenv(variable) : NULL;
    int prefix = rank == NULL ? snprintf(line, PREFIX_MAX, "oriel: %s: ", words[level])
                              : snprintf(line, PREFIX_MAX,
                                         "oriel[%ld]: %s: ", strtol(rank, NULL, 10), words[level]);
    oriel_escape(text, sizeof text, line + prefix);
    size_t length = strlen(line);
    line[length++] = '\n';
    /* One write, so that the lines of threads and ranks do not mix. */
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
}

/* A key rather than a thread-local array: the bindings' thread-local data comes out of the small
 * reserve that the dynamic linker shares among all libraries opened late. */
static pthread_key_t failure_key;
static bool has_failure_key;

static void create_failure_key(void)
{
    has_failure_key = pthread_key_create(&failure_key, free) == 0;
}

static char *failure_text(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_failure_key);
    if (!has_failure_key)
        return NULL;
    char *text = pthread_getspecific(failure_key);
    if (text == NULL) {
        text = calloc(1, ORIEL_MESSAGE_MAX);
        if (pthread_setspecific(failure_key, text) != 0) {
            free(text);
            return NULL;
        }
    }
    return text;
}

void oriel_fail_va(const char *format, va_list arguments)
{
    char fresh[ORIEL_MESSAGE_MAX]; /* an argument may be the last failure */
    (void)vsnprintf(fresh, sizeof fresh, format, arguments);
    char *text = failure_text();
    if (text != NULL)
        memcpy(text, fresh, strlen(fresh) + 1);
}

oriel_status_t oriel_fail(oriel_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oriel_fail_va(format, arguments);
    va_end(arguments);
    return status;
}

const char *oriel_failure(void)
{
    const char *text = failure_text();
    return text != NULL ? text : "out of memory";
}
