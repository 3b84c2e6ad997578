// Matrix products in plain fp32 from cuBLAS.
#pragma once

#include <cublas_v2.h>

#include "anesim/verify/cuda/runtime.cuh"

namespace anesim::verify::kernels {

inline const char* failure(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? nullptr : cublasGetStatusString(status);
}

class Cublas {
 public:
  /// Pedantic mode rules out TF32.
  Cublas() { ANESIM_CHECK(cublasSetMathMode(handle_.get(), CUBLAS_PEDANTIC_MATH)); }

  void multiply(const Job& job, float* out, Stopwatch& stopwatch) const {
    const Window& w = job.window;
    const Buffer right(job.in[0]);
    const Buffer left(job.in[1]);
    const Buffer result(job.size);
    const auto m = static_cast<int>(w.filters);
    const auto n = static_cast<int>(w.positions());
    const auto k = static_cast<int>(w.channels);
    const float one = 1;
    const float zero = 0;
    // A batch is all images, which share the left operand, or all groups, which do not.
    const int64_t left_stride = w.groups > 1 ? w.filters * k : 0;
    stopwatch.time([&] {
      // cuBLAS is column-major, so swapping the operands gives the row-major product.
      ANESIM_CHECK(cublasSgemmStridedBatched(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one,
                                             right.data(), n, w.channels * n, left.data(), k,
                                             left_stride, &zero, result.data(), n, w.filters * n,
                                             static_cast<int>(w.images * w.groups)));
    });
    result.copy_to(out);
  }

 private:
  static Owned<cublasHandle_t> create() {
    cublasHandle_t handle = nullptr;
    ANESIM_CHECK(cublasCreate(&handle));
    return own<cublasDestroy>(handle);
  }

  Owned<cublasHandle_t> handle_ = create();
};

}  // namespace anesim::verify::kernels
