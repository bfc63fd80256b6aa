// The memory layer's C headers as C++ sees them, and processes that each start it afresh.
#ifndef ORIEL_SHMEM_TESTS_SUPPORT_H
#define ORIEL_SHMEM_TESTS_SUPPORT_H

#include <atomic>
#include <functional>
#include <gtest/gtest.h>
#include <string>

#define _Atomic(type) std::atomic<type>
using std::atomic_bool, std::atomic_int, std::memory_order_acquire, std::memory_order_relaxed;

extern "C" {
#include "shmem/huge.h"
#include "shmem/mapping.h"
#include "shmem/pool.h"
}

constexpr int64_t MiB = 1 << 20, HEADER = MiB;

// This thread's last failure or warning.
extern thread_local std::string last_message;

// Runs `body` in a child, whose failures fail the test when it is joined.
pid_t spawn(const std::function<void()> &body);
void join(pid_t child);

// Starts the layer, and returns its header.
char *start_memory();

char *allocate(int64_t size, int64_t alignment = 1, oriel_owner_t owner = ORIEL_OWNER_PROGRAM);
bool release(void *base, oriel_owner_t owner = ORIEL_OWNER_PROGRAM);
// The bytes that a store's files hold.
int64_t resident(const oriel_store_t &store = oriel_pool_store);
// A figure in kB from a file of /proc/self, in bytes.
int64_t proc_bytes(const char *file, const char *key);
// Leaves room for this much more address space, or lifts the limit if `room` is negative.
void limit_address_space(int64_t room);
// Becomes an ordinary user, if this is root.
void drop_privileges();

// A test whose body runs in a process of its own, which has yet to start the layer.
#define ISOLATED_TEST(suite, name)                                                                 \
    void suite##name();                                                                            \
    TEST(suite, name)                                                                              \
    {                                                                                              \
        join(spawn(suite##name));                                                                  \
    }                                                                                              \
    void suite##name()

#endif
