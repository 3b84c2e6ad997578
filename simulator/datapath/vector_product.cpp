// The matrix product of vector.hpp.
#include "anesim/simulator/datapath/highway.hpp"
#include "anesim/simulator/datapath/vector.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "anesim/simulator/datapath/vector_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace anesim::simulator::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kPositionMultiple> kFloats;
using Floats = hn::Vec<decltype(kFloats)>;
constexpr int64_t kWidth = hn::MaxLanes(kFloats);

// A block of sums fills the registers, and a panel of inputs fits the first-level cache.
constexpr int kBlockRows = 6;
constexpr int kBlockVectors = kWidth == 16 ? 4 : 2;
constexpr int64_t kPanelDepth = 96;

/// One block of sums over one panel, whose rows are `Vectors` vectors long.
template <int Rows, int Vectors>
HWY_INLINE void accumulate_block(const float* weights, int64_t weight_stride, const float* panel,
                                 int64_t depth, float* sums, int64_t sum_stride) {
  std::array<Floats, std::size_t{Rows} * Vectors> block;
  HWY_UNROLL(32)
  for (int i = 0; i < Rows * Vectors; ++i)
    block[i] = hn::LoadU(kFloats, sums + i / Vectors * sum_stride + i % Vectors * kWidth);
  for (int64_t k = 0; k < depth; ++k, panel += Vectors * kWidth) {
    // A product of two fp16 values is exact in fp32, so fusing it with the sum changes no bit.
    HWY_UNROLL(32)
    for (int i = 0; i < Rows * Vectors; ++i) {
      block[i] = hn::MulAdd(hn::Set(kFloats, weights[i / Vectors * weight_stride + k]),
                            hn::Load(kFloats, panel + i % Vectors * kWidth), block[i]);
    }
  }
  HWY_UNROLL(32)
  for (int i = 0; i < Rows * Vectors; ++i)
    hn::StoreU(block[i], kFloats, sums + i / Vectors * sum_stride + i % Vectors * kWidth);
}

template <int Vectors>
void accumulate_columns(const Product& product, int64_t position) {
  const int64_t total = std::ssize(product.offsets);
  HWY_ALIGN std::array<float, kPanelDepth * Vectors * kWidth> panel;
  for (int64_t first = 0; first < total; first += kPanelDepth) {
    const int64_t depth = std::min(kPanelDepth, total - first);
    for (int64_t k = 0; k < depth; ++k) {
      const float* from = product.input + product.offsets[first + k] + position;
      for (int64_t v = 0; v < Vectors; ++v) {
        hn::Store(hn::LoadU(kFloats, from + v * kWidth), kFloats,
                  &panel[(k * Vectors + v) * kWidth]);
      }
    }
    for (int64_t row = 0; row < product.rows;) {
      const float* weights = product.weights + row * total + first;
      float* sums = product.sums + row * product.positions + position;
      if (product.rows - row >= kBlockRows) {
        accumulate_block<kBlockRows, Vectors>(weights, total, panel.data(), depth, sums,
                                              product.positions);
        row += kBlockRows;
      } else if (product.rows - row >= 2) {
        accumulate_block<2, Vectors>(weights, total, panel.data(), depth, sums, product.positions);
        row += 2;
      } else {
        accumulate_block<1, Vectors>(weights, total, panel.data(), depth, sums, product.positions);
        row += 1;
      }
    }
  }
}

void accumulate(const Product& product) {
  int64_t position = 0;
  for (; position + kBlockVectors * kWidth <= product.positions;
       position += kBlockVectors * kWidth) {
    accumulate_columns<kBlockVectors>(product, position);
  }
  for (; position < product.positions; position += kWidth) accumulate_columns<1>(product, position);
}

}  // namespace anesim::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anesim::simulator {

HWY_EXPORT(accumulate);

void accumulate(const Product& product) { HWY_DYNAMIC_DISPATCH(accumulate)(product); }

}  // namespace anesim::simulator
#endif
