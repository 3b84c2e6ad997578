// The matrix product of vector.hpp. Highway compiles this file once for each instruction set.
//
// It is a blocked GEMM. A panel of the input is packed so that it stays in the first-level cache,
// and a block of sums, a few rows by a few vectors of positions, stays in registers while the
// panel's terms are added to it. Every sum still takes its terms in order, so blocking changes no
// bit.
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
constexpr int kBlockVectors = kWidth == 16 ? 4 : 2;
constexpr int kBlockSums = 6 * kBlockVectors;
constexpr int kMostRows = 8;
constexpr int64_t kPanelVectors = 320;

/// The packed inputs of the terms from `first` to `first + depth`, for a few vectors of output
/// positions from `position` on.
struct Panel {
  const float* values;
  int64_t first;
  int64_t depth;
  int64_t position;
};

/// Adds a panel to the rows from `row` on, in blocks of `Rows` and then in smaller ones.
template <int Rows, int Vectors>
void accumulate_blocks(const Product& product, const Panel& panel, int64_t row) {
  const int64_t total = std::ssize(product.offsets);
  const int64_t positions = product.positions;
  const bool starts = product.starts && panel.first == 0;
  for (; row + Rows <= product.rows; row += Rows) {
    const float* weights = product.weights + row * total + panel.first;
    float* sums = product.sums + row * positions + panel.position;
    std::array<Floats, std::size_t{Rows} * Vectors> block;
    HWY_UNROLL(32)
    for (int i = 0; i < Rows * Vectors; ++i) {
      block[i] = starts ? hn::Zero(kFloats)
                        : hn::LoadU(kFloats, sums + i / Vectors * positions + i % Vectors * kWidth);
    }
    const float* inputs = panel.values;
    for (int64_t k = 0; k < panel.depth; ++k, inputs += Vectors * kWidth) {
      // A product of two fp16 values is exact in fp32, so fusing it with the sum changes no bit.
      HWY_UNROLL(32)
      for (int i = 0; i < Rows * Vectors; ++i) {
        block[i] = hn::MulAdd(hn::Set(kFloats, weights[i / Vectors * total + k]),
                              hn::Load(kFloats, inputs + i % Vectors * kWidth), block[i]);
      }
    }
    HWY_UNROLL(32)
    for (int i = 0; i < Rows * Vectors; ++i)
      hn::StoreU(block[i], kFloats, sums + i / Vectors * positions + i % Vectors * kWidth);
  }
  if constexpr (Rows > 1) {
    if (row < product.rows) accumulate_blocks<(Rows > 4 ? 4 : 1), Vectors>(product, panel, row);
  }
}

/// Computes all the sums of `vectors` vectors of positions. `vectors` is at most `Vectors`.
template <int Vectors>
void accumulate_columns(const Product& product, int64_t position, int64_t vectors) {
  if constexpr (Vectors > 1) {
    if (vectors < Vectors) return accumulate_columns<Vectors - 1>(product, position, vectors);
  }
  const int64_t total = std::ssize(product.offsets);
  const int64_t depth = ceil_div(total, ceil_div(total, kPanelVectors / Vectors));
  HWY_ALIGN std::array<float, kPanelVectors * kWidth> values;
  for (int64_t first = 0; first < total; first += depth) {
    const Panel panel{values.data(), first, std::min(depth, total - first), position};
    for (int64_t k = 0; k < panel.depth; ++k) {
      const float* from = product.input + product.offsets[first + k] + position;
      HWY_UNROLL(4)
      for (int64_t v = 0; v < Vectors; ++v) {
        hn::Store(hn::LoadU(kFloats, from + v * kWidth), kFloats,
                  &values[(k * Vectors + v) * kWidth]);
      }
    }
    accumulate_blocks<std::min(kBlockSums / Vectors, kMostRows), Vectors>(product, panel, 0);
  }
}

void accumulate(const Product& product) {
  // Nearly equal blocks leave no narrow one at the end, which would have too few sums in flight.
  const int64_t vectors = product.positions / kWidth;
  const int64_t blocks = ceil_div(vectors, kBlockVectors);
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t first = vectors * block / blocks;
    accumulate_columns<kBlockVectors>(product, first * kWidth,
                                      vectors * (block + 1) / blocks - first);
  }
}

/// Adds as the target's accumulator does: a sum that reaches the ceiling becomes infinite.
class Adder {
 public:
  explicit Adder(const isa::Numerics& numerics)
      : ceiling_(numerics.mac_ceiling > 0 ? static_cast<float>(numerics.mac_ceiling) : INFINITY),
        has_nan_(numerics.nan) {}

  HWY_INLINE Floats apply_nan_rule(Floats x) const {
    return has_nan_ ? x : hn::IfThenZeroElse(hn::IsNaN(x), x);
  }

  HWY_INLINE Floats add(Floats a, Floats b) const {
    const Floats sum = apply_nan_rule(hn::Add(a, b));
    return hn::IfThenElse(hn::Ge(hn::Abs(sum), hn::Set(kFloats, ceiling_)),
                          hn::CopySignToAbs(hn::Set(kFloats, INFINITY), sum), sum);
  }

  /// Both addends keep only the 12 bits from the larger one's leading bit down.
  HWY_INLINE Floats add_truncated(Floats a, Floats b) const {
    const hn::RebindToSigned<decltype(kFloats)> integers;
    const auto field = [&](Floats x) HWY_ATTR {
      return hn::ShiftRight<23>(hn::BitCast(integers, hn::Abs(x)));
    };
    // The bounds keep both powers of two normal where the addends are zero or not finite.
    const auto exponent = hn::Min(hn::Max(hn::Max(field(a), field(b)), hn::Set(integers, 27)),
                                  hn::Set(integers, 227));
    const Floats quantum =
        hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::Sub(exponent, hn::Set(integers, 11))));
    const Floats scale =
        hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::Sub(hn::Set(integers, 2 * 127 + 11), exponent)));
    return add(hn::Mul(hn::Trunc(hn::Mul(a, scale)), quantum),
               hn::Mul(hn::Trunc(hn::Mul(b, scale)), quantum));
  }

 private:
  float ceiling_;
  bool has_nan_;
};

/// Several rows at once hide the latency of each one's chain of additions.
template <int Rows, bool Radix4>
void accumulate_rows(const Product& product, const Adder& adder, int64_t row, int64_t position) {
  const int64_t total = std::ssize(product.offsets);
  float* const sums = product.sums + row * product.positions + position;
  std::array<Floats, Rows> block;
  std::array<Floats, Rows> group;
  for (int i = 0; i < Rows; ++i) {
    block[i] =
        product.starts ? hn::Zero(kFloats) : hn::LoadU(kFloats, sums + i * product.positions);
    group[i] = hn::Zero(kFloats);
  }
  for (int64_t k = 0; k < total; ++k) {
    const Floats input = hn::LoadU(kFloats, product.input + product.offsets[k] + position);
    HWY_UNROLL(4)
    for (int i = 0; i < Rows; ++i) {
      const Floats term = adder.apply_nan_rule(
          hn::Mul(hn::Set(kFloats, product.weights[(row + i) * total + k]), input));
      if constexpr (Radix4) {
        group[i] = adder.add_truncated(group[i], term);
        if ((k + 1) % isa::kRadix != 0 && k + 1 != total) continue;
        block[i] = adder.add(block[i], group[i]);
        group[i] = hn::Zero(kFloats);
      } else {
        block[i] = adder.add(block[i], term);
      }
    }
  }
  for (int i = 0; i < Rows; ++i) hn::StoreU(block[i], kFloats, sums + i * product.positions);
}

template <bool Radix4>
void accumulate_each(const Product& product, const Adder& adder) {
  for (int64_t position = 0; position < product.positions; position += kWidth) {
    int64_t row = 0;
    for (; row + 4 <= product.rows; row += 4)
      accumulate_rows<4, Radix4>(product, adder, row, position);
    for (; row < product.rows; ++row) accumulate_rows<1, Radix4>(product, adder, row, position);
  }
}

void accumulate_emulated(const Product& product, const isa::Numerics& numerics) {
  switch (numerics.accumulator) {
    case isa::Accumulator::fp32: return accumulate_each<false>(product, Adder(numerics));
    case isa::Accumulator::radix4: return accumulate_each<true>(product, Adder(numerics));
  }
}

}  // namespace anesim::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anesim::simulator {

void accumulate_emulated(const Product& product, const isa::Numerics& numerics) {
  ANESIM_DISPATCH(accumulate_emulated)(product, numerics);
}

void accumulate(const Product& product) { ANESIM_DISPATCH(accumulate)(product); }

}  // namespace anesim::simulator
#endif
