#include <climits>
#include <vector>

#include "anesim/verify/cuda/gpu.hpp"
#include "anesim/verify/cuda/kernels.cuh"
#include "anesim/verify/cuda/runtime.cuh"
#ifdef ANESIM_HAS_CUBLAS
#include "anesim/verify/cuda/cublas.cuh"
#endif
#ifdef ANESIM_HAS_CUDNN
#include "anesim/verify/cuda/cudnn.cuh"
#endif

namespace anesim::verify::kernels {
namespace {

class CudaGpu final : public Gpu {
 public:
  void run(const Job& job, float* out) override {
    if (job.size == 0) return;
    Job moved = job;
    std::vector<Buffer> buffers;
    for (Operand* operand :
         {&moved.in[0], &moved.in[1], &moved.in[2], &moved.epilogue.gain, &moved.epilogue.offset})
      operand->data = buffers.emplace_back(*operand).data();
    const Buffer result(job.size);
    stopwatch_.time([&] {
      for_each_kernel(moved, [&](void (*kernel)(Job, float*), int64_t blocks) {
        if (blocks > INT_MAX) throw std::runtime_error("the layer is too large for one CUDA grid");
        kernel<<<static_cast<unsigned>(blocks), kThreads>>>(moved, result.data());
        ANESIM_CHECK(cudaGetLastError());
      });
    });
    result.copy_to(out);
  }

  bool library_product(const Job& job, [[maybe_unused]] float* out) override {
    // Both libraries count in 32 bits, and take nothing empty.
    for (const int64_t size : {job.size, job.in[0].size, job.in[1].size}) {
      if (size == 0 || size > INT_MAX) return false;
    }
#ifdef ANESIM_HAS_CUBLAS
    if (job.window.matrices) {
      if (!cublas_) cublas_ = std::make_unique<Cublas>();
      cublas_->multiply(job, out, stopwatch_);
      return true;
    }
#endif
#ifdef ANESIM_HAS_CUDNN
    if (!job.window.matrices) {
      if (!cudnn_) cudnn_ = std::make_unique<Cudnn>();
      return cudnn_->convolve(job, out, stopwatch_);
    }
#endif
    return false;
  }

  std::string name() const override {
    cudaDeviceProp properties{};
    ANESIM_CHECK(cudaGetDeviceProperties(&properties, 0));
    return properties.name;
  }

  float milliseconds() const override { return stopwatch_.milliseconds(); }

 private:
  Stopwatch stopwatch_;
#ifdef ANESIM_HAS_CUBLAS
  std::unique_ptr<Cublas> cublas_;
#endif
#ifdef ANESIM_HAS_CUDNN
  std::unique_ptr<Cudnn> cudnn_;
#endif
};

Gpu* open_gpu() {
  int count = 0;
  const char* cause = failure(cudaGetDeviceCount(&count));
  if (cause != nullptr || count == 0) {
    throw std::runtime_error(std::string("CUDA finds no GPU (") +
                             (cause != nullptr ? cause : "the driver lists none") + ")");
  }
  return new CudaGpu;
}

}  // namespace
}  // namespace anesim::verify::kernels

anesim::verify::kernels::Gpu* anesim_open_gpu() { return anesim::verify::kernels::open_gpu(); }
