/* For the hooks on functions of the C library and of OpenMP. Every argument and result of those
 * travels as one machine word. */
#ifndef ORIEL_CHECK_CALLS_HOOK_H
#define ORIEL_CHECK_CALLS_HOOK_H

#include "base/thread.h"
#include "order/threads.h"
#include "watch/watch.h"

#include <internal/words.h>

/* Defines the hook under the function's name. C knows it by another, whatever headers declare. */
#define ORIEL_HOOK(name, ...)                                                                      \
    ORIEL_EXPORT word_t hook_##name(__VA_ARGS__) __asm__(#name);                                   \
    word_t hook_##name(__VA_ARGS__)

/* What MPI's own threads and locks order is not the program's doing. */
static inline void oriel_hook_release(uintptr_t key)
{
    if (oriel_check_is_on && oriel_thread_is_in_program())
        oriel_threads_release(key);
}

/* A thread that is older than the watch is attached here. */
static inline void oriel_hook_acquire(uintptr_t key)
{
    if (oriel_check_is_on && oriel_thread_is_in_program()) {
        oriel_watch_attach();
        oriel_threads_acquire(key);
    }
}

#endif
