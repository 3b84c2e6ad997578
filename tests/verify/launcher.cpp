#include "tests/verify/launcher.hpp"

#include <algorithm>
#include <coroutine>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

/// A CUDA thread as a coroutine that is suspended at each barrier.
struct Thread {
  struct promise_type {
    Thread get_return_object() {
      return {{std::coroutine_handle<promise_type>::from_promise(*this).address(), destroy}};
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };

  static void destroy(void* frame) { std::coroutine_handle<>::from_address(frame).destroy(); }

  /// Returns whether it has stopped at a barrier.
  bool advance() const {
    const auto handle = std::coroutine_handle<>::from_address(frame.get());
    handle.resume();
    return !handle.done();
  }

  std::unique_ptr<void, void (*)(void*)> frame;
};

struct Index {
  unsigned x = 0;
};
thread_local Index blockIdx;
thread_local Index threadIdx;

}  // namespace

#define __device__
#define __global__
#define __grid_constant__
#define __shared__ static thread_local
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define __syncthreads() co_await std::suspend_always()
#define ANESIM_BARRIER_KERNEL Thread

#include "anesim/verify/cuda/kernels.cuh"

namespace anesim::test {
namespace {

using verify::kernels::Job;
using verify::kernels::kThreads;

template <class Action>
void for_each_thread(bool backwards, Action action) {
  for (unsigned i = 0; i < kThreads; ++i) {
    threadIdx.x = backwards ? kThreads - 1 - i : i;
    action();
  }
}

void run_block(void (*kernel)(Job, float*), const Job& job, float* out, bool backwards) {
  for_each_thread(backwards, [&] { kernel(job, out); });
}

void run_block(Thread (*kernel)(Job, float*), const Job& job, float* out, bool backwards) {
  std::vector<Thread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) threads.push_back(kernel(job, out));
  for (int waiting = kThreads; waiting > 0;) {
    waiting = 0;
    for_each_thread(backwards, [&] { waiting += threads[threadIdx.x].advance() ? 1 : 0; });
    if (waiting % kThreads != 0) throw std::logic_error("only some threads reached a barrier");
  }
}

}  // namespace

void Launcher::run(const Job& job, float* out) {
  // A GPU's fresh memory is not zero either.
  std::fill_n(out, job.size, -12345.0F);
  verify::kernels::for_each_kernel(job, [&](auto kernel, std::int64_t blocks) {
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) run_block(kernel, job, out, backwards_);
  });
}

}  // namespace anesim::test
