/* Breaches of the standard that endanger no data, and that a stock MPI runs. ORIEL_RULES and the
 * window's error handler decide whether one is tolerated, with a warning, or refused. */
#ifndef ORIEL_BINDINGS_HABIT_H
#define ORIEL_BINDINGS_HABIT_H

#include "window.h"

typedef enum oriel_habit {
    ORIEL_HABIT_REQUEST_WITHOUT_LOCK,
    ORIEL_HABIT_UNLIKE_TYPES,
    ORIEL_HABIT_DERIVED_ATOMIC,
    ORIEL_HABIT_SWAP_OF_ANY_TYPE,
    ORIEL_HABIT_ARITHMETIC_ON_BYTES,
    ORIEL_HABIT_SYNC_WITHOUT_LOCK,
    ORIEL_HABIT_FLUSH_WITHOUT_LOCK,
    ORIEL_HABIT_FENCE_INSIDE_LOCK_ALL,
    ORIEL_HABIT_UNCLOSED_FENCE,
    ORIEL_HABIT_FREE_WHILE_LOCKED,
    ORIEL_HABIT_DETACH_OF_NOTHING,
    ORIEL_HABIT_COUNT
} oriel_habit_t;

bool oriel_habits_are_tolerated(oriel_win_t *win);

/* Warns, the first time that this process shows `habit`. */
void oriel_habit_note(const char *call, oriel_habit_t habit);

/* Both together: whether the call may go on. */
bool oriel_habit_tolerate(const char *call, oriel_win_t *win, oriel_habit_t habit);

#endif
