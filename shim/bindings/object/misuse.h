/* Misuses of MPI that corrupt no data, and that some stock MPI runs. Each is either tolerated, with
 * one warning, or an error. docs/errors.md says which, and when. */
#ifndef ORIEL_BINDINGS_MISUSE_H
#define ORIEL_BINDINGS_MISUSE_H

#include "window.h"

typedef enum oriel_misuse {
    ORIEL_MISUSE_PUT_OF_UNLIKE_TYPES,
    ORIEL_MISUSE_REPLACE_OF_UNLIKE_TYPES,
    ORIEL_MISUSE_RESULT_OF_UNLIKE_TYPE,
    ORIEL_MISUSE_UNLIKE_SIGNEDNESS,
    ORIEL_MISUSE_REPLACE_OF_MIXED_TYPE,
    ORIEL_MISUSE_DERIVED_ATOMIC,
    ORIEL_MISUSE_SWAP_OF_ANY_TYPE,
    ORIEL_MISUSE_ARITHMETIC_ON_BYTES,
    ORIEL_MISUSE_REQUEST_WITHOUT_LOCK,
    ORIEL_MISUSE_OPERATION_WITHOUT_EPOCH,
    ORIEL_MISUSE_OPERATION_ON_UNLOCKED_RANK,
    ORIEL_MISUSE_SYNC_WITHOUT_LOCK,
    ORIEL_MISUSE_FLUSH_WITHOUT_LOCK,
    ORIEL_MISUSE_FLUSH_OF_UNLOCKED_RANK,
    ORIEL_MISUSE_FENCE_IN_NOCHECK_LOCK_ALL,
    ORIEL_MISUSE_FENCE_IN_OTHER_EPOCH,
    ORIEL_MISUSE_UNCLOSED_FENCE,
    ORIEL_MISUSE_FREE_IN_FENCE_OR_LOCK,
    ORIEL_MISUSE_FREE_IN_START_OR_POST,
    ORIEL_MISUSE_NESTED_ATTACH,
    ORIEL_MISUSE_DETACH_OF_NOTHING,
    ORIEL_MISUSE_COUNT
} oriel_misuse_t;

bool oriel_misuse_is_tolerated(oriel_win_t *win, oriel_misuse_t misuse);

/* Warns, the first time that this process commits `misuse`. */
void oriel_misuse_warn(const char *call, oriel_misuse_t misuse);

/* Both together: whether the call may go on. */
bool oriel_misuse_tolerate(const char *call, oriel_win_t *win, oriel_misuse_t misuse);

#endif
