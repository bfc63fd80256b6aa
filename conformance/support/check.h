/* Checks for conformance programs. A failed check prints its place and values, and the program
 * goes on, so that no rank is left waiting for another. */
#ifndef CONFORMANCE_CHECK_H
#define CONFORMANCE_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { EXIT_SKIPPED = 77 };

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Each gives whether the check held. Any thread may use them. */
#define CHECK(truth) check_true(truth, #truth, __FILE__, __LINE__)
#define CHECK_EQ(got, wanted) check_equal(got, wanted, #got, __FILE__, __LINE__)
#define CHECK_BYTES(got, wanted, bytes) check_bytes(got, wanted, bytes, #got, __FILE__, __LINE__)
#define CHECK_TEXT(got, wanted) check_text(got, wanted, #got, __FILE__, __LINE__)
#define CHECK_CLASS(call, class) check_class(call, class, #call, #class, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK_CLASS(call, MPI_SUCCESS)

/* The same checks for a program that starts and ends MPI by itself, and so has no check_run to give
 * its verdict: a failure ends the process at once. */
#define REQUIRE(truth) check_or_stop(truth, #truth, __FILE__, __LINE__)
#define REQUIRE_CLASS(call, class) (CHECK_CLASS(call, class) ? (void)0 : check_stop())

_Noreturn void check_stop(void);
bool check_true(bool truth, const char *what, const char *file, int line);
bool check_equal(int64_t got, int64_t wanted, const char *what, const char *file, int line);
bool check_bytes(const void *got, const void *wanted, size_t bytes, const char *what,
                 const char *file, int line);
bool check_text(const char *got, const char *wanted, const char *what, const char *file, int line);
bool check_class(int code, int class, const char *what, const char *class_name, const char *file,
                 int line);

static inline void check_or_stop(bool truth, const char *what, const char *file, int line)
{
    check_true(truth, what, file, line);
    if (!truth)
        check_stop();
}

/* Describe what is being tried, for the message of a check that fails. */
void check_window(const char *kind);
void check_epoch(const char *kind);
void check_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether a check has failed on any rank. Collective over `comm`. */
bool check_failed(MPI_Comm comm);

extern int world_rank, world_size;

/* Runs `rule` on every rank, prints ok, wrong or skipped, and returns the exit status. A rule that
 * checks nothing, for lack of ranks or of threads, is skipped. MPI is started and finalized here
 * unless it is running already. */
int check_run(int argc, char **argv, void (*rule)(void));
int check_run_threaded(int argc, char **argv, void (*rule)(void));

/* The exit status by this rank's checks alone, for those made after MPI_Finalize began. */
int check_local_status(void);

int error_class_of(int code);

/* Makes errors that belong to no window return to the caller. */
void return_errors(void);

/* Waits and collectives that yield the core, which some hosts' own never do. */
int await(MPI_Request *request);
void meet(MPI_Comm comm);
int64_t sum_over(MPI_Comm comm, int64_t mine);
void gather_addresses(MPI_Comm comm, const void *mine, MPI_Aint *all);
void notify(MPI_Comm comm, int rank);
void await_notice(MPI_Comm comm, int rank);

/* Stays inside MPI for a moment, which gives a faulty stack the time to go wrong. */
void linger(void);
void linger_for(double seconds);

/* Zeroed memory, or the end of the job. */
void *allocate(size_t bytes);

/* Bytes that depend on the seed and on their position. */
void fill_pattern(void *buffer, size_t bytes, uint64_t seed);

/* Spoils a buffer whose operation is locally complete, so that a stack that still reads it sends
 * wrong data. It starts at the end, which is the part that leaves last. */
void overwrite(void *buffer, size_t bytes);

#endif
