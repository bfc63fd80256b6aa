#include "error.h"

#include "errhandler.h"
#include "members.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Hosts have few codes to add and never take one back, so each class has a ring of them. */
enum { CLASS_LIMIT = 128, CODES_PER_CLASS = 16 };

typedef struct code_ring {
    unsigned turn;
    int codes[CODES_PER_CLASS];
    char texts[CODES_PER_CLASS][MPI_MAX_ERROR_STRING];
} code_ring_t;

static pthread_mutex_t rings_lock = PTHREAD_MUTEX_INITIALIZER;
static code_ring_t rings[CLASS_LIMIT];

int oriel_refuse(int class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oriel_fail_va(format, arguments);
    va_end(arguments);
    return class;
}

int oriel_refuse_null(const char *argument)
{
    return oriel_refuse(MPI_ERR_ARG, "%s is NULL", argument);
}

int oriel_refuse_rank(const oriel_win_t *win, int rank)
{
    return oriel_refuse(MPI_ERR_RANK, "rank %d is not in the window, which has ranks 0 to %u", rank,
                        win->nranks - 1);
}

int oriel_refuse_memory(void)
{
    return oriel_refuse(MPI_ERR_NO_MEM, "out of memory");
}

int oriel_status_class(oriel_status_t status)
{
    static const int classes[] = {
        [ORIEL_OK] = MPI_SUCCESS,
        [ORIEL_DECLINED] = MPI_ERR_INTERN,
        [ORIEL_ERR_ARG] = MPI_ERR_ARG,
        [ORIEL_ERR_BASE] = MPI_ERR_BASE,
        [ORIEL_ERR_DISP] = MPI_ERR_DISP,
        [ORIEL_ERR_INFO_VALUE] = MPI_ERR_INFO_VALUE,
        [ORIEL_ERR_INTERN] = MPI_ERR_INTERN,
        [ORIEL_ERR_NO_MEM] = MPI_ERR_NO_MEM,
        [ORIEL_ERR_OP] = MPI_ERR_OP,
        [ORIEL_ERR_OTHER] = MPI_ERR_OTHER,
        [ORIEL_ERR_RMA_ATTACH] = MPI_ERR_RMA_ATTACH,
        [ORIEL_ERR_RMA_RANGE] = MPI_ERR_RMA_RANGE,
        [ORIEL_ERR_RMA_SHARED] = MPI_ERR_RMA_SHARED,
        [ORIEL_ERR_RMA_SYNC] = MPI_ERR_RMA_SYNC,
        [ORIEL_ERR_SIZE] = MPI_ERR_SIZE,
        [ORIEL_ERR_UNSUPPORTED_OPERATION] = MPI_ERR_UNSUPPORTED_OPERATION,
    };
    return (size_t)status < ORIEL_LENGTH(classes) ? classes[status] : MPI_ERR_UNKNOWN;
}

static const char *class_name(int class)
{
#define NAMED(suffix) [MPI_ERR_##suffix] = "MPI_ERR_" #suffix
    static const char *const names[] = {
        NAMED(ARG),        NAMED(ASSERT),    NAMED(BASE),
        NAMED(BUFFER),     NAMED(COMM),      NAMED(COUNT),
        NAMED(DISP),       NAMED(GROUP),     NAMED(INFO),
        NAMED(INFO_VALUE), NAMED(INTERN),    NAMED(KEYVAL),
        NAMED(LOCKTYPE),   NAMED(NO_MEM),    NAMED(OP),
        NAMED(OTHER),      NAMED(RANK),      NAMED(RMA_ATTACH),
        NAMED(RMA_FLAVOR), NAMED(RMA_RANGE), NAMED(RMA_SHARED),
        NAMED(RMA_SYNC),   NAMED(SIZE),      NAMED(TRUNCATE),
        NAMED(TYPE),       NAMED(WIN),       NAMED(UNSUPPORTED_OPERATION)};
#undef NAMED
    return (size_t) class < ORIEL_LENGTH(names) && names[class] != NULL ? names[class]
                                                                        : "MPI error";
}

static _Noreturn void abort_job(const char *text, int exit_status)
{
    /* A launcher that is told to abort may drop output that it has yet to forward. */
    static const struct timespec grace = {.tv_nsec = 50000000};
    (void)fflush(NULL);
    oriel_log(ORIEL_LOG_ERROR, "%s", text);
    nanosleep(&grace, NULL);
    if (oriel_runtime_has_world())
        PMPI_Abort(MPI_COMM_WORLD, exit_status);
    _exit(exit_status);
}

void oriel_stop(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oriel_fail_va(format, arguments);
    va_end(arguments);
    abort_job(oriel_failure(), EXIT_FAILURE);
}

/* A code of class `class` whose string is `text`, or if the host won't make one, the class. */
static int code_for(int class, const char *text)
{
    if (class >= CLASS_LIMIT)
        return class;
    code_ring_t *ring = &rings[class];
    char escaped[MPI_MAX_ERROR_STRING];
    oriel_escape(text, sizeof escaped - 1, escaped);
    unsigned slot = __atomic_fetch_add(&ring->turn, 1, __ATOMIC_RELAXED) % CODES_PER_CLASS;
    int code = ORIEL_LOAD(ring->codes[slot]), class_of_code = -1;
    if (code == 0 &&
        (PMPI_Add_error_code(class, &code) != MPI_SUCCESS ||
         PMPI_Error_class(code, &class_of_code) != MPI_SUCCESS || class_of_code != class))
        code = class;
    pthread_mutex_lock(&rings_lock);
    ORIEL_STORE(ring->codes[slot], code);
    memcpy(ring->texts[slot], escaped, strlen(escaped) + 1);
    pthread_mutex_unlock(&rings_lock);
    return code;
}

static bool find_text(int code, char *text)
{
    bool found = false;
    pthread_mutex_lock(&rings_lock);
    for (int class = 1; class < CLASS_LIMIT && !found; class ++) {
        const code_ring_t *ring = &rings[class];
        for (int i = 0; i < CODES_PER_CLASS && ring->codes[i] != 0 && !found; i++) {
            found = ring->codes[i] == code && code != class;
            if (found)
                memcpy(text, ring->texts[i], strlen(ring->texts[i]) + 1);
        }
    }
    pthread_mutex_unlock(&rings_lock);
    return found;
}

/* Oriel keeps the strings of its codes, because MPICH 4.0 loses those that it is given. */
ORIEL_EXPORT int oriel_MPI_Error_string(int code, char *text, int *length)
{
    if (text == NULL || length == NULL || !find_text(code, text))
        return oriel_mpi.Error_string(code, text, length);
    *length = (int)strlen(text);
    return MPI_SUCCESS;
}

void oriel_error_forget_codes(void)
{
    pthread_mutex_lock(&rings_lock);
    for (int class = 0; class < CLASS_LIMIT; class ++) {
        if (rings[class].turn == 0)
            continue;
        rings[class].turn = 0;
        memset(rings[class].codes, 0, sizeof rings[class].codes);
    }
    pthread_mutex_unlock(&rings_lock);
}

static void compose(const char *call, oriel_win_t *win, int class, char text[ORIEL_MESSAGE_MAX])
{
    char where[MPI_MAX_OBJECT_NAME + 64] = "";
    if (win != NULL) {
        pthread_mutex_lock(&win->guard);
        bool is_named = win->name[0] != '\0';
        (void)snprintf(where, sizeof where, " (rank %d of window %d%s%s%s)", win->members->rank,
                       oriel_win_to_int(win->handle) - ORIEL_WIN_TAG, is_named ? " \"" : "",
                       win->name, is_named ? "\"" : "");
        pthread_mutex_unlock(&win->guard);
    }
    (void)snprintf(text, ORIEL_MESSAGE_MAX, "%s: %s: %s%s", call, class_name(class),
                   oriel_failure(), where);
}

static bool comm_is_fatal(MPI_Comm comm)
{
    MPI_Errhandler handler;
    if (PMPI_Comm_get_errhandler(comm, &handler) != MPI_SUCCESS)
        return true;
    bool is_fatal = handler == MPI_ERRORS_ARE_FATAL || handler == ORIEL_ERRORS_ABORT;
    oriel_mpi.Errhandler_free(&handler);
    return is_fatal;
}

/* An error that has no object belongs to MPI_COMM_WORLD until MPI-3.1 and to MPI_COMM_SELF since.
 * A program that has asked to handle errors on only the other one gets them there. */
static MPI_Comm own_comm(void)
{
    if (!oriel_runtime_has_world())
        return MPI_COMM_NULL;
    int version, subversion;
    PMPI_Get_version(&version, &subversion);
    bool prefers_self =
        version >= 4 ? !comm_is_fatal(MPI_COMM_SELF) : comm_is_fatal(MPI_COMM_WORLD);
    return prefers_self ? MPI_COMM_SELF : MPI_COMM_WORLD;
}

int oriel_raise_on_comm(const char *call, MPI_Comm comm, int class)
{
    char text[ORIEL_MESSAGE_MAX];
    compose(call, NULL, class, text);
    if (comm == MPI_COMM_NULL)
        comm = own_comm();
    if (comm == MPI_COMM_NULL || comm_is_fatal(comm))
        abort_job(text, class);
    oriel_log(ORIEL_LOG_INFO, "%s", text);
    int code = code_for(class, text);
    PMPI_Comm_call_errhandler(comm, code);
    return code;
}

static int raise_on_win(const char *call, oriel_win_t *win, int class, const int *given_code)
{
    char text[ORIEL_MESSAGE_MAX];
    compose(call, win, class, text);
    if (oriel_errhandler_is_fatal(win))
        abort_job(text, class > 0 && class < CLASS_LIMIT ? class : EXIT_FAILURE);
    oriel_log(ORIEL_LOG_INFO, "%s", text);
    int code = given_code != NULL ? *given_code : code_for(class, text);
    oriel_errhandler_invoke(win, code);
    return code;
}

int oriel_raise(const char *call, oriel_win_t *win, int class)
{
    return win != NULL ? raise_on_win(call, win, class, NULL)
                       : oriel_raise_on_comm(call, MPI_COMM_NULL, class);
}

int oriel_raise_code(const char *call, oriel_win_t *win, int code)
{
    /* Asking the host for the class of a made-up code would be an error of its own. */
    return raise_on_win(call, win, code, &code);
}

int oriel_raise_status(const char *call, oriel_win_t *win, oriel_status_t status)
{
    return oriel_raise(call, win, oriel_status_class(status));
}

int oriel_raise_bad_win(const char *call, MPI_Win handle)
{
    if (handle == MPI_WIN_NULL)
        return oriel_raise(call, NULL, oriel_refuse(MPI_ERR_WIN, "the window is MPI_WIN_NULL"));
    return oriel_raise(call, NULL,
                       oriel_refuse(MPI_ERR_WIN, "%#zx is not a window, or has been freed",
                                    (size_t)ORIEL_HANDLE_BITS(handle)));
}
