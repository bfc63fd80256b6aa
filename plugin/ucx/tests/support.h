// The device's C headers as C++ sees them, and a host for tests.
#ifndef ORIEL_UCX_TESTS_SUPPORT_H
#define ORIEL_UCX_TESTS_SUPPORT_H

#include <atomic>
#include <functional>
#include <gtest/gtest.h>
#include <random>
#include <string>
#include <ucp/api/ucp.h>

#define _Atomic(type) std::atomic<type>
#define _Alignas alignas
using std::atomic_bool, std::atomic_int, std::atomic_uint;
using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release,
    std::memory_order_seq_cst;

extern "C" {
#include "api/expose.h"
#include "progress/engine.h"
#include "transport/transport.h"
#include "transport/worker.h"
#include "win/target.h"
}

extern const oriel_host_t test_host;
// This thread's last failure or warning.
extern thread_local std::string last_message;

// Starts the device, once.
void start_device();

// Runs body(0) to body(count - 1) at once.
void in_threads(int count, const std::function<void(int)> &body);

class Random
{
  public:
    explicit Random(uint64_t seed) : engine(seed) {}
    // From `low` to `high`, both included.
    int64_t operator()(int64_t low, int64_t high)
    {
        return std::uniform_int_distribution<int64_t>(low, high)(engine);
    }

  private:
    std::mt19937_64 engine;
};

#endif
