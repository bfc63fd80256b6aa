#include "habit.h"

#include "errhandler.h"
#include "host/runtime.h"
#include "loader.h"

static const struct {
    const char *rule, *remedy;
} habits[ORIEL_HABIT_COUNT] = {
    [ORIEL_HABIT_REQUEST_WITHOUT_LOCK] = {"a call with a request belongs in a passive-target epoch",
                                          "the request is served as it is under a lock"},
    [ORIEL_HABIT_UNLIKE_TYPES] = {"the datatypes of the two sides must match",
                                  "they are of one size, so the bytes are used unconverted"},
    [ORIEL_HABIT_DERIVED_ATOMIC] = {"an atomic on one element takes only a predefined datatype",
                                    "the elements of the derived one are used"},
    [ORIEL_HABIT_SWAP_OF_ANY_TYPE] = {"compare-and-swap takes only integer, logical and byte types",
                                      "the bits are compared"},
    [ORIEL_HABIT_ARITHMETIC_ON_BYTES] = {"MPI_BYTE takes only bitwise operations",
                                         "it is treated as MPI_UINT8_T"},
    [ORIEL_HABIT_SYNC_WITHOUT_LOCK] = {"a sync belongs in a passive-target epoch",
                                       "it acts as a memory barrier"},
    [ORIEL_HABIT_FLUSH_WITHOUT_LOCK] =
        {"a flush belongs in a passive-target epoch that covers its target",
         "whatever is outstanding is completed"},
    [ORIEL_HABIT_FENCE_INSIDE_LOCK_ALL] =
        {"a fence may not be called in a passive-target epoch",
         "the epoch holds no lock, so it is closed and opened again"},
    [ORIEL_HABIT_UNCLOSED_FENCE] = {"a fence must close the operations that follow a fence",
                                    "this rank's are completed now"},
    [ORIEL_HABIT_FREE_WHILE_LOCKED] = {"every lock must be released before the window is freed",
                                       "they are released now"},
    [ORIEL_HABIT_DETACH_OF_NOTHING] = {"only the base of an attached region may be detached",
                                       "nothing is detached"}};

bool oriel_habits_are_tolerated(oriel_win_t *win)
{
    return oriel_runtime.rules == ORIEL_RULES_AUTO ? oriel_errhandler_is_fatal(win)
                                                   : oriel_runtime.rules == ORIEL_RULES_LENIENT;
}

void oriel_habit_note(const char *call, oriel_habit_t habit)
{
    static bool was_seen[ORIEL_HABIT_COUNT];
    if (ORIEL_LOAD(was_seen[habit]) ||
        __atomic_exchange_n(&was_seen[habit], true, __ATOMIC_RELAXED))
        return;
    oriel_log(ORIEL_LOG_WARN,
              "%s breaks a rule of MPI: %s. Going on: %s. This is said once; ORIEL_RULES=strict "
              "makes it an error",
              call, habits[habit].rule, habits[habit].remedy);
}

bool oriel_habit_tolerate(const char *call, oriel_win_t *win, oriel_habit_t habit)
{
    if (!oriel_habits_are_tolerated(win))
        return false;
    oriel_habit_note(call, habit);
    return true;
}
