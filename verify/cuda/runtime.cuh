// Checked calls to the CUDA runtime, and owners for what it hands out.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>

#include "anesim/verify/kernels/job.hpp"

/// `failure` has an overload for each library's status. It is null for success.
#define ANESIM_CHECK(call)                                              \
  do {                                                                  \
    if (const char* cause = failure(call))                              \
      throw std::runtime_error(std::string(#call " failed: ") + cause); \
  } while (false)

namespace anesim::verify::kernels {

inline const char* failure(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

/// A destructor cannot throw, so a failed release is only reported. Every status has 0 for success.
template <auto Release, class Handle>
Owned<Handle> own(Handle handle) {
  return {handle, [](Handle held) {
            if (const int status = static_cast<int>(Release(held)); status != 0)
              std::fprintf(stderr, "releasing a CUDA resource failed with status %d\n", status);
          }};
}

/// Floats in the GPU's memory.
class Buffer {
 public:
  explicit Buffer(int64_t size) : bytes_(size * sizeof(float)), memory_(allocate(bytes_)) {}
  explicit Buffer(const Operand& operand) : Buffer(operand.size) {
    if (bytes_ > 0) ANESIM_CHECK(cudaMemcpy(data(), operand.data, bytes_, cudaMemcpyHostToDevice));
  }

  float* data() const { return static_cast<float*>(memory_.get()); }
  void copy_to(float* host) const {
    ANESIM_CHECK(cudaMemcpy(host, data(), bytes_, cudaMemcpyDeviceToHost));
  }

 private:
  static Owned<void*> allocate(std::size_t bytes) {
    void* memory = nullptr;
    if (bytes > 0) ANESIM_CHECK(cudaMalloc(&memory, bytes));
    return own<cudaFree>(memory);
  }

  std::size_t bytes_;
  Owned<void*> memory_;
};

class Stopwatch {
 public:
  /// Waits for what `work` starts on the GPU, so that its faults surface here.
  template <class Work>
  void time(Work work) {
    ANESIM_CHECK(cudaEventRecord(start_.get()));
    work();
    ANESIM_CHECK(cudaEventRecord(stop_.get()));
    ANESIM_CHECK(cudaEventSynchronize(stop_.get()));
    ANESIM_CHECK(cudaEventElapsedTime(&milliseconds_, start_.get(), stop_.get()));
  }

  float milliseconds() const { return milliseconds_; }

 private:
  static Owned<cudaEvent_t> event() {
    cudaEvent_t handle = nullptr;
    ANESIM_CHECK(cudaEventCreate(&handle));
    return own<cudaEventDestroy>(handle);
  }

  Owned<cudaEvent_t> start_ = event();
  Owned<cudaEvent_t> stop_ = event();
  float milliseconds_ = 0;
};

}  // namespace anesim::verify::kernels
