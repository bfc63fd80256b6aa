/* What the checker may use inside a signal handler: system calls that pass by the C library, memory
 * that is not malloc's, and a lock. None of it touches errno or a page of the program's. */
#ifndef ORIEL_CHECK_BASE_SYSTEM_H
#define ORIEL_CHECK_BASE_SYSTEM_H

#include <internal/util.h>
#include <sys/syscall.h>

/* Reached without a call, which a signal handler could not risk. */
#define ORIEL_PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* Returns the kernel's result, which for a failure is minus its errno. The watch lets these calls
 * through; see watch/syscalls.h. */
long oriel_syscall(long number, long a, long b, long c, long d, long e, long f);

#define ORIEL_SYSCALL(...) ORIEL_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define ORIEL_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                        \
    oriel_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Zeroed pages that take no memory until they are used. Ends the process if there is no room. */
void *oriel_reserve(size_t bytes);

void oriel_sleep(int64_t nanoseconds);

typedef struct oriel_spinlock {
    bool is_held;
} oriel_spinlock_t;

static inline void oriel_spin_lock(oriel_spinlock_t *lock)
{
    while (__atomic_test_and_set(&lock->is_held, __ATOMIC_ACQUIRE))
        ORIEL_SYSCALL(SYS_sched_yield);
}

static inline void oriel_spin_unlock(oriel_spinlock_t *lock)
{
    __atomic_clear(&lock->is_held, __ATOMIC_RELEASE);
}

/* A bounded supply of objects of one size. Not thread-safe. */
typedef struct oriel_supply {
    size_t size, capacity, used;
    char *objects;
    void *spare;
} oriel_supply_t;

/* Gives a zeroed object, or NULL if all are in use. */
void *oriel_supply_take(oriel_supply_t *supply);
/* Overwrites the object's first word. The rest stays readable. */
void oriel_supply_give(oriel_supply_t *supply, void *object);

#endif
