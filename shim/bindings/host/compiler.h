/* Hints to the compiler, for the paths where instructions are counted. */
#ifndef ORIEL_BINDINGS_COMPILER_H
#define ORIEL_BINDINGS_COMPILER_H

#define ORIEL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ORIEL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ORIEL_INLINE static inline __attribute__((always_inline))
#define ORIEL_OUTLINE __attribute__((noinline))
#define ORIEL_COLD __attribute__((cold, noinline))
/* Said of shared data where it is declared, this saves a load from the GOT. */
#define ORIEL_HIDDEN __attribute__((visibility("hidden")))
/* Reached without a call. All such data together must stay a few words long. */
#define ORIEL_PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* For fields that one thread writes under a lock while others read them without it. */
#define ORIEL_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define ORIEL_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

#define ORIEL_LENGTH(array) (sizeof(array) / sizeof *(array))

#endif
