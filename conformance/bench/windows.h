/* What rmabench and groupbench share: the kinds of window, the command line and the output.
 *
 * The arguments are MEMORY [CASE...], as many times as wanted. MEMORY is how the window is made:
 * allocate, create-allocmem, create-malloc, dynamic-allocmem or dynamic-malloc. One that no case
 * follows gets all of them. Each case prints "MEMORY CASE NANOSECONDS". Wrong data prints WRONG in
 * place of the time and makes the exit status 1. If BENCH_PATIENCE is set, a case that takes more
 * than that many seconds ends the job. */
#ifndef BENCH_WINDOWS_H
#define BENCH_WINDOWS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One MEMORY of the command line, and the cases after it. */
typedef struct {
    const char *memory;
    bool allocated, dynamic, from_alloc_mem;
    char **cases;
    int ncases;
} window_kind;

static inline bool is_memory(const char *name)
{
    static const char *const known[] = {"allocate", "create-allocmem", "create-malloc",
                                        "dynamic-allocmem", "dynamic-malloc"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(name, known[i]) == 0)
            return true;
    return false;
}

/* Reads the MEMORY at `words`, and its cases. The words end with NULL. */
static inline window_kind read_kind(char **words)
{
    window_kind kind = {.memory = words[0],
                        .allocated = strcmp(words[0], "allocate") == 0,
                        .dynamic = strstr(words[0], "dynamic") != NULL,
                        .from_alloc_mem = strstr(words[0], "allocmem") != NULL,
                        .cases = words + 1};
    while (kind.cases[kind.ncases] != NULL && !is_memory(kind.cases[kind.ncases]))
        kind.ncases++;
    return kind;
}

static inline bool is_selected(const window_kind *kind, const char *name)
{
    for (int i = 0; i < kind->ncases; i++)
        if (strcmp(kind->cases[i], name) == 0)
            return true;
    return kind->ncases == 0;
}

/* Callers keep this memory until they exit. Freeing a large block would change where malloc puts
 * the next one, and one kind's times would then depend on the kinds before it. */
static inline void *get_memory(const window_kind *kind, MPI_Aint bytes)
{
    void *memory;
    if (!kind->from_alloc_mem)
        return malloc((size_t)bytes);
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
    return memory;
}

/* `memory` is an output for an allocated window. A dynamic one has nothing attached yet. */
static inline void open_window(const window_kind *kind, MPI_Aint bytes, void *memory, MPI_Win *win)
{
    if (kind->allocated)
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, memory, win);
    else if (kind->dynamic)
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win);
    else
        MPI_Win_create(*(void **)memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, win);
}

/* Opens a window on `bytes` of new memory, which it returns. `bases` gets the displacement of each
 * rank's first byte. */
static inline void *expose(const window_kind *kind, MPI_Aint bytes, MPI_Aint *bases, MPI_Win *win)
{
    MPI_Aint base = 0;
    void *memory = kind->allocated ? NULL : get_memory(kind, bytes);
    open_window(kind, bytes, (void *)&memory, win);
    if (kind->dynamic) {
        MPI_Win_attach(*win, memory, bytes);
        MPI_Get_address(memory, &base);
    }
    MPI_Allgather(&base, 1, MPI_AINT, bases, 1, MPI_AINT, MPI_COMM_WORLD);
    return memory;
}

static inline void withdraw(const window_kind *kind, void *memory, MPI_Win *win)
{
    if (kind->dynamic)
        MPI_Win_detach(*win, memory);
    MPI_Win_free(win);
}

/* Starts the clock of BENCH_PATIENCE afresh. */
static inline void renew_patience(void)
{
    const char *seconds = getenv("BENCH_PATIENCE");
    if (seconds != NULL)
        alarm((unsigned)strtoul(seconds, NULL, 10));
}

static inline void print_result(const window_kind *kind, const char *name, bool wrong,
                                double seconds)
{
    if (wrong)
        printf("%s\t%s\tWRONG\n", kind->memory, name);
    else
        printf("%s\t%s\t%.1f\n", kind->memory, name, seconds * 1e9);
    fflush(stdout);
}

#endif
