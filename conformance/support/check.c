#include "check.h"

#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_REPORTS = 10, NOTICE_TAG = 900, UNUSED_TAG = 901 };
static const double LINGER_SECONDS = 0.002;

int world_rank, world_size;

static atomic_bool checked;
static atomic_int failures;
static const char *window_kind, *epoch_kind;
static char case_name[200];

void check_window(const char *kind)
{
    window_kind = kind;
    epoch_kind = NULL;
    case_name[0] = '\0';
}

void check_epoch(const char *kind)
{
    epoch_kind = kind;
}

void check_case(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(case_name, sizeof case_name, format, values);
    va_end(values);
}

__attribute__((format(printf, 4, 5))) static bool judge(bool truth, const char *file, int line,
                                                        const char *format, ...)
{
    atomic_store_explicit(&checked, true, memory_order_relaxed);
    if (truth || atomic_fetch_add(&failures, 1) >= MAX_REPORTS)
        return truth;
    char text[1024];
    const char *slash = strrchr(file, '/');
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    if (world_size == 0) { /* outside check_run */
        fprintf(stderr, "%s:%d: %s\n", slash ? slash + 1 : file, line, text);
        return false;
    }
    fprintf(stderr, "%s:%d: rank %d: %s [window: %s; epoch: %s; case: %s]\n",
            slash ? slash + 1 : file, line, world_rank, text, window_kind ? window_kind : "-",
            epoch_kind ? epoch_kind : "-", case_name[0] ? case_name : "-");
    return false;
}

/* MPI_Abort needs a communicator, which a program that uses sessions may not have. */
void check_stop(void)
{
    _exit(EXIT_FAILURE);
}

bool check_true(bool truth, const char *what, const char *file, int line)
{
    return judge(truth, file, line, "%s does not hold", what);
}

bool check_equal(int64_t got, int64_t wanted, const char *what, const char *file, int line)
{
    return judge(got == wanted, file, line, "%s is %" PRId64 ", not %" PRId64, what, got, wanted);
}

bool check_bytes(const void *got, const void *wanted, size_t bytes, const char *what,
                 const char *file, int line)
{
    const unsigned char *left = got, *right = wanted;
    if (bytes == 0 || memcmp(got, wanted, bytes) == 0)
        return check_true(true, what, file, line);
    size_t at = 0;
    while (at < bytes - 1 && left[at] == right[at])
        at++;
    return judge(false, file, line, "byte %zu of %zu at %s is 0x%02x, not 0x%02x", at, bytes, what,
                 left[at], right[at]);
}

bool check_text(const char *got, const char *wanted, const char *what, const char *file, int line)
{
    return judge(strcmp(got, wanted) == 0, file, line, "%s is \"%s\", not \"%s\"", what, got,
                 wanted);
}

int error_class_of(int code)
{
    int class = code;
    if (code != MPI_SUCCESS)
        MPI_Error_class(code, &class);
    return class;
}

bool check_class(int code, int class, const char *what, const char *class_name, const char *file,
                 int line)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int got = error_class_of(code), length;
    if (got != class)
        MPI_Error_string(code, text, &length);
    return judge(got == class, file, line, "%s gives class %d (%s), not %s", what, got, text,
                 class_name);
}

bool check_failed(MPI_Comm comm)
{
    return sum_over(comm, failures) > 0;
}

int check_local_status(void)
{
    return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void set_handlers(MPI_Errhandler handler)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

void return_errors(void)
{
    set_handlers(MPI_ERRORS_RETURN);
}

static int run(int argc, char **argv, int level, void (*rule)(void))
{
    int running, provided;
    MPI_Initialized(&running);
    if (!running)
        MPI_Init_thread(&argc, &argv, level, &provided);
    MPI_Query_thread(&provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    checked = false;
    failures = 0;
    check_window(NULL);
    if (provided >= level)
        rule();
    set_handlers(MPI_ERRORS_ARE_FATAL);

    bool wrong = check_failed(MPI_COMM_WORLD), skipped = sum_over(MPI_COMM_WORLD, checked) == 0;
    if (world_rank == 0)
        puts(wrong ? "wrong" : skipped ? "skipped" : "ok");
    fflush(stdout);
    if (!running)
        MPI_Finalize();
    return wrong ? EXIT_FAILURE : skipped ? EXIT_SKIPPED : check_local_status();
}

int check_run(int argc, char **argv, void (*rule)(void))
{
    return run(argc, argv, MPI_THREAD_SINGLE, rule);
}

int check_run_threaded(int argc, char **argv, void (*rule)(void))
{
    return run(argc, argv, MPI_THREAD_MULTIPLE, rule);
}

int await(MPI_Request *request)
{
    enum { TESTS_PER_YIELD = 32 };
    for (unsigned tests = 1;; tests++) {
        int done = 0, code = MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (code != MPI_SUCCESS || done)
            return code;
        if (tests % TESTS_PER_YIELD == 0)
            sched_yield();
    }
}

void meet(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    await(&request);
}

int64_t sum_over(MPI_Comm comm, int64_t mine)
{
    int64_t sum;
    MPI_Request request;
    MPI_Iallreduce(&mine, &sum, 1, MPI_INT64_T, MPI_SUM, comm, &request);
    await(&request);
    return sum;
}

void gather_addresses(MPI_Comm comm, const void *mine, MPI_Aint *all)
{
    MPI_Aint address;
    MPI_Request request;
    MPI_Get_address(mine, &address);
    MPI_Iallgather(&address, 1, MPI_AINT, all, 1, MPI_AINT, comm, &request);
    await(&request);
}

void notify(MPI_Comm comm, int rank)
{
    MPI_Request request;
    MPI_Isend(NULL, 0, MPI_BYTE, rank, NOTICE_TAG, comm, &request);
    await(&request);
}

void await_notice(MPI_Comm comm, int rank)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_BYTE, rank, NOTICE_TAG, comm, &request);
    await(&request);
}

void linger_for(double seconds)
{
    int found;
    for (double start = MPI_Wtime(); MPI_Wtime() - start < seconds; sched_yield())
        MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

void linger(void)
{
    linger_for(LINGER_SECONDS);
}

void *allocate(size_t bytes)
{
    void *memory = calloc(bytes > 0 ? bytes : 1, 1);
    if (memory == NULL) {
        fprintf(stderr, "rank %d: cannot allocate %zu bytes\n", world_rank, bytes);
        abort();
    }
    return memory;
}

void fill_pattern(void *buffer, size_t bytes, uint64_t seed)
{
    uint64_t word = seed;
    for (size_t at = 0; at < bytes; at += sizeof word) {
        word = (word ^ word >> 29) * UINT64_C(0x9e3779b97f4a7c15) + at + 1;
        if (bytes - at >= sizeof word)
            memcpy((char *)buffer + at, &word, sizeof word);
        else
            memcpy((char *)buffer + at, &word, bytes - at);
    }
}

void overwrite(void *buffer, size_t bytes)
{
    enum { PIECE = 4096, SPOILED = 0x5a };
    while (bytes > 0) {
        size_t piece = bytes < PIECE ? bytes : PIECE;
        bytes -= piece;
        memset((char *)buffer + bytes, SPOILED, piece);
    }
}
