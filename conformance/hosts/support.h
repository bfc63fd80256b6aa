/* What the programs that test hosts, languages and scale have in common. */
#ifndef CONFORMANCE_HOSTS_SUPPORT_H
#define CONFORMANCE_HOSTS_SUPPORT_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Ends the job, naming the rule, unless it holds. */
#define REQUIRE(rule) require_at((rule), #rule, __FILE__, __LINE__)
#define REQUIRE_CLASS(call, class) REQUIRE(error_class_of(call) == (class))

void fail_at(const char *rule, const char *file, int line) __attribute__((noreturn));

static inline void require_at(bool holds, const char *rule, const char *file, int line)
{
    if (!holds)
        fail_at(rule, file, line);
}

int error_class_of(int code);

/* Collective. Turns on Oriel's counters and requires that they appear, which no host's own window
 * would do: this is how a test knows who served it. */
void require_oriel(MPI_Win win);

/* One of the counters that require_oriel turned on. */
long long oriel_count(MPI_Win win, const char *name);

/* Collective. An allocated window of `count` zeroed longs on each rank, served by Oriel. */
MPI_Win window_of_longs(MPI_Comm comm, int count, long **cells);

/* Collective. Each rank adds to the next one's first long, and checks what it was given. */
void require_working(MPI_Win win, MPI_Comm comm);

/* How many distinct files that are mapped into this process have `text` in their path. */
int mapped_files_named(const char *text);

/* How many entries a directory such as /proc/self/task has. */
int entries_in(const char *directory);

#endif
