#include "misuse.h"

#include "errhandler.h"
#include "host/runtime.h"
#include "loader.h"

#include <stdlib.h>
#include <string.h>

typedef enum host { MPICH_4, MPICH_5, INTEL_MPI, MVAPICH, OPEN_MPI_4, OPEN_MPI_5, HOSTS } host_t;

/* On which windows a host runs a misuse. Open MPI checks almost nothing on those that it serves
 * from shared memory. Each value covers the windows of those before it. */
typedef enum windows { NONE, SHARED, ALLOCATED, ALL } windows_t;

/* The tests dropin/misuse.stock and dropin/misuse.like_stock check `runs` against each host. */
static const struct {
    windows_t runs[HOSTS];
    bool needs_host; /* it can race, so it is tolerated only where the host runs it */
    const char *rule, *remedy;
} misuses[ORIEL_MISUSE_COUNT] = {
    [ORIEL_MISUSE_PUT_OF_UNLIKE_TYPES] =
        {{ALL, ALL, ALL, ALL, ALL, ALL},
         .rule = "the datatypes of the two sides must match",
         .remedy = "they are of one size, so the bytes are used unconverted"},
    [ORIEL_MISUSE_REPLACE_OF_UNLIKE_TYPES] =
        {{ALL, NONE, NONE, NONE, ALL, ALL},
         .rule = "the origin and the target of an accumulate must hold one type",
         .remedy = "they are of one size, so the bytes are used unconverted"},
    [ORIEL_MISUSE_RESULT_OF_UNLIKE_TYPE] =
        {{ALL, ALL, ALL, ALL, ALL, ALL},
         .rule = "the result and the target of an accumulate must hold one type",
         .remedy = "they are of one size, so the bytes are used unconverted"},
    [ORIEL_MISUSE_UNLIKE_SIGNEDNESS] =
        {{ALL, NONE, NONE, NONE, NONE, NONE},
         .rule = "an accumulate may not mix signed and unsigned integers",
         .remedy = "the target's type is used"},
    [ORIEL_MISUSE_REPLACE_OF_MIXED_TYPE] =
        {{NONE, NONE, ALL, NONE, ALLOCATED, ALLOCATED},
         .rule = "the datatype of an accumulate must hold one predefined type",
         .remedy = "it needs no arithmetic, so it is treated as bytes"},
    [ORIEL_MISUSE_DERIVED_ATOMIC] =
        {{NONE, NONE, NONE, NONE, ALL, ALL},
         .rule = "an atomic on one element takes only a predefined datatype",
         .remedy = "the elements of the derived one are used"},
    [ORIEL_MISUSE_SWAP_OF_ANY_TYPE] =
        {{NONE, NONE, NONE, NONE, ALL, ALL},
         .rule = "compare-and-swap takes only integer, logical and byte types",
         .remedy = "the bits are compared"},
    [ORIEL_MISUSE_ARITHMETIC_ON_BYTES] = {{ALL, ALL, NONE, ALL, ALL, ALL},
                                          .rule = "MPI_BYTE takes only bitwise operations",
                                          .remedy = "it is treated as MPI_UINT8_T"},
    [ORIEL_MISUSE_REQUEST_WITHOUT_LOCK] =
        {{ALL, ALL, ALL, ALL, ALL, ALL},
         .rule = "a call with a request belongs in a passive-target epoch",
         .remedy = "the request is served as it is under a lock"},
    [ORIEL_MISUSE_OPERATION_WITHOUT_EPOCH] =
        {{NONE, NONE, NONE, NONE, SHARED, ALLOCATED},
         .needs_host = true,
         .rule = "an operation belongs in an access epoch that covers its target",
         .remedy = "it is completed at once"},
    [ORIEL_MISUSE_OPERATION_ON_UNLOCKED_RANK] =
        {{ALL, ALL, ALL, ALL, SHARED, ALLOCATED},
         .needs_host = true,
         .rule = "an operation in a lock epoch must go to a rank that is locked",
         .remedy = "it is completed at once, without a lock"},
    [ORIEL_MISUSE_SYNC_WITHOUT_LOCK] = {{NONE, NONE, NONE, NONE, ALL, ALL},
                                        .rule = "a sync belongs in a passive-target epoch",
                                        .remedy = "it acts as a memory barrier"},
    [ORIEL_MISUSE_FLUSH_WITHOUT_LOCK] = {{NONE, NONE, NONE, NONE, SHARED, ALLOCATED},
                                         .rule = "a flush belongs in a passive-target epoch",
                                         .remedy = "whatever is outstanding is completed"},
    [ORIEL_MISUSE_FLUSH_OF_UNLOCKED_RANK] = {{ALL, ALL, ALL, ALL, SHARED, ALLOCATED},
                                             .rule = "only a rank that is locked may be flushed",
                                             .remedy = "nothing is outstanding there"},
    [ORIEL_MISUSE_FENCE_IN_NOCHECK_LOCK_ALL] =
        {{NONE, NONE, NONE, NONE, SHARED, ALLOCATED},
         .rule = "a fence may not be called in a passive-target epoch",
         .remedy = "the epoch holds no lock, so it is closed and opened again"},
    [ORIEL_MISUSE_FENCE_IN_OTHER_EPOCH] = {{NONE, NONE, NONE, NONE, SHARED, ALLOCATED},
                                           .needs_host = true,
                                           .rule = "other epochs must be closed before a fence",
                                           .remedy = "they stay open, with their locks held"},
    [ORIEL_MISUSE_UNCLOSED_FENCE] = {{NONE, NONE, NONE, NONE, SHARED, ALLOCATED},
                                     .rule =
                                         "a fence must close the operations that follow a fence",
                                     .remedy = "this rank's are completed now"},
    [ORIEL_MISUSE_FREE_IN_FENCE_OR_LOCK] =
        {{NONE, NONE, NONE, NONE, ALL, ALL},
         .rule = "every epoch must be closed before the window is freed",
         .remedy = "operations are completed and locks released now"},
    [ORIEL_MISUSE_FREE_IN_START_OR_POST] =
        {{NONE, NONE, NONE, NONE, ALL, ALL},
         .needs_host = true,
         .rule = "a start or post epoch must be closed before the window is freed",
         .remedy = "operations are completed, and the epoch ends with the window"},
    [ORIEL_MISUSE_NESTED_ATTACH] = {{ALL, ALL, ALL, ALL, NONE, NONE},
                                    .rule = "memory that is attached may not be attached again",
                                    .remedy = "each attach needs its own detach"},
    /* The MPICH family runs this, but a program that checks MPI_Win_detach gets its error. */
    [ORIEL_MISUSE_DETACH_OF_NOTHING] = {{NONE, NONE, NONE, NONE, NONE, NONE},
                                        .rule =
                                            "only the base of an attached region may be detached",
                                        .remedy = "nothing is detached"},
};

static host_t host;

static long number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found != NULL ? strtol(found + strlen(label), NULL, 10) : 0;
}

/* Any other MPI, such as Cray's, is taken for the MPICH that it derives from. */
static void identify_host(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    PMPI_Get_library_version(version, &length);
    if (strstr(version, "Open MPI") != NULL)
        host = number_after(version, "Open MPI v") >= 5 ? OPEN_MPI_5 : OPEN_MPI_4;
    else if (strstr(version, "Intel(R) MPI") != NULL)
        host = INTEL_MPI;
    else if (strstr(version, "MVAPICH") != NULL)
        host = MVAPICH;
    else
        host = number_after(version, "MPICH Version:") >= 5 ? MPICH_5 : MPICH_4;
}

static bool host_runs(const oriel_win_t *win, oriel_misuse_t misuse)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_host);
    windows_t least = win->flavor == MPI_WIN_FLAVOR_SHARED     ? SHARED
                      : win->flavor == MPI_WIN_FLAVOR_ALLOCATE ? ALLOCATED
                                                               : ALL;
    return misuses[misuse].runs[host] >= least;
}

bool oriel_misuse_is_tolerated(oriel_win_t *win, oriel_misuse_t misuse)
{
    if (oriel_runtime.rules == ORIEL_RULES_STRICT)
        return false;
    if (!misuses[misuse].needs_host &&
        (oriel_runtime.rules == ORIEL_RULES_LENIENT || oriel_errhandler_is_fatal(win)))
        return true;
    return host_runs(win, misuse);
}

void oriel_misuse_warn(const char *call, oriel_misuse_t misuse)
{
    static bool was_seen[ORIEL_MISUSE_COUNT];
    if (ORIEL_LOAD(was_seen[misuse]) ||
        __atomic_exchange_n(&was_seen[misuse], true, __ATOMIC_RELAXED))
        return;
    oriel_log(ORIEL_LOG_WARN,
              "%s breaks a rule of MPI: %s. Going on: %s. This is said once; ORIEL_RULES=strict "
              "makes it an error",
              call, misuses[misuse].rule, misuses[misuse].remedy);
}

bool oriel_misuse_tolerate(const char *call, oriel_win_t *win, oriel_misuse_t misuse)
{
    if (!oriel_misuse_is_tolerated(win, misuse))
        return false;
    oriel_misuse_warn(call, misuse);
    return true;
}
