// The `PanelProduct` of vector.hpp, and the transposes that it needs. Highway compiles this file
// once for each instruction set.
//
// A block of sums, a few positions by a few vectors of rows, stays in registers while the terms of
// a stretch of the depth are added to it. The weights of that stretch stay in the first-level cache
// for all positions. Each input is broadcast from where it lies, so the input is never packed.
// Every sum still takes its terms in order, so blocking changes no bit.
#include <cstring>

#include "anesim/simulator/datapath/highway.hpp"
#include "anesim/simulator/datapath/vector.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "anesim/simulator/datapath/vector_panels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace anesim::simulator::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kPanelRows> kFloats;
using Floats = hn::Vec<decltype(kFloats)>;
constexpr int64_t kWidth = hn::MaxLanes(kFloats);

// A block of sums fills the registers, and a stretch of weights half of the first-level cache.
constexpr int kBlockVectors = kWidth == kPanelRows ? 4 : 2;
constexpr int64_t kStretchWeights = 4608;
// The sums of this many positions are held, transposed, from one stretch to the next.
constexpr int64_t kHeldPositions = 224;

/// Fills each 128-bit block of a vector from a row of its own. The rows are `stride` apart.
template <class Tag, class T = hn::TFromD<Tag>>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const T* from, int64_t stride) {
  constexpr int64_t kBlocks = hn::MaxLanes(Tag()) * sizeof(T) / 16;
  if constexpr (kBlocks <= 1) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return Combine(tag, load_blocks(half, from + kBlocks / 2 * stride, stride),
                   load_blocks(half, from, stride));
  }
}

template <class T>
constexpr int64_t kSquareSide = hn::MaxLanes(hn::CappedTag<T, 16 / sizeof(T)>());

/// Transposes a column of squares, one in each 128-bit block, by rounds of perfect shuffles.
template <class Tag, class T = hn::TFromD<Tag>>
HWY_INLINE void transpose_squares(Tag tag, const T* from, int64_t from_stride, T* to,
                                  int64_t to_stride) {
  constexpr int kSide = kSquareSide<T>;
  std::array<hn::Vec<Tag>, kSide> rows;
  HWY_UNROLL(8)
  for (int i = 0; i < kSide; ++i)
    rows[i] = load_blocks(tag, from + i * from_stride, kSide * from_stride);
#if HWY_TARGET != HWY_SCALAR
  HWY_UNROLL(3)
  for (int round = 1; round < kSide; round *= 2) {
    const auto before = rows;
    HWY_UNROLL(8)
    for (int i = 0; i < kSide; ++i) {
      const auto upper = before[i / 2];
      const auto lower = before[(i + kSide) / 2];
      rows[i] = i % 2 == 0 ? hn::InterleaveLower(tag, upper, lower)
                           : hn::InterleaveUpper(tag, upper, lower);
    }
  }
#endif
  HWY_UNROLL(8)
  for (int i = 0; i < kSide; ++i) hn::StoreU(rows[i], tag, to + i * to_stride);
}

/// `to[column][row] = from[row][column]`, for up to `Rows` rows at a time.
template <int64_t Rows = kPanelRows, class T>
void transpose(const T* from, int64_t from_stride, T* to, int64_t to_stride, int64_t rows,
               int64_t columns) {
  constexpr hn::CappedTag<T, Rows> kTag;
  constexpr int64_t kHeight = hn::MaxLanes(kTag);
  constexpr int64_t kSide = kSquareSide<T>;
  if constexpr (kHeight > kSide) {
    if (rows < kHeight)
      return transpose<kHeight / 2>(from, from_stride, to, to_stride, rows, columns);
  }
  if (rows < kSide || columns < kSide) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column)
        std::memcpy(to + column * to_stride + row, from + row * from_stride + column, sizeof(T));
    }
    return;
  }
  // The last square of a side overlaps the one before it.
  for (int64_t i = 0; i < rows; i += kHeight) {
    const int64_t row = std::min(i, rows - kHeight);
    for (int64_t j = 0; j < columns; j += kSide) {
      const int64_t column = std::min(j, columns - kSide);
      transpose_squares(kTag, from + row * from_stride + column, from_stride,
                        to + column * to_stride + row, to_stride);
    }
  }
}

/// The terms that a block of sums takes at once, for a few vectors of rows.
struct Stretch {
  const float* weights;
  int64_t panel_stride;
  const float* input;
  std::span<const int64_t> offsets;
  bool starts;
};

/// Adds a stretch to `sums[position][row]`, for `count` positions. `count` is at most `Positions`.
template <int Positions, int Vectors>
HWY_NOINLINE void accumulate_block(const Stretch& stretch, const int64_t* positions, int64_t count,
                                   float* sums) {
  if constexpr (Positions > 1) {
    if (count < Positions)
      return accumulate_block<Positions - 1, Vectors>(stretch, positions, count, sums);
  }
  std::array<const float*, Positions> inputs{};
  HWY_UNROLL(8)
  for (int p = 0; p < Positions; ++p) inputs[p] = stretch.input + positions[p];
  std::array<Floats, std::size_t{Positions} * Vectors> block;
  HWY_UNROLL(32)
  for (int i = 0; i < Positions * Vectors; ++i)
    block[i] = stretch.starts ? hn::Zero(kFloats) : hn::Load(kFloats, sums + i * kWidth);
  const int64_t next_vector = kWidth == kPanelRows ? stretch.panel_stride : kWidth;
  const float* weights = stretch.weights;
  HWY_UNROLL(2)
  for (const int64_t offset : stretch.offsets) {
    // A product of two fp16 values is exact in fp32, so fusing it with the sum changes no bit.
    HWY_UNROLL(32)
    for (int i = 0; i < Positions * Vectors; ++i) {
      block[i] = hn::MulAdd(hn::Set(kFloats, inputs[i / Vectors][offset]),
                            hn::LoadU(kFloats, weights + i % Vectors * next_vector), block[i]);
    }
    weights += kPanelRows;
  }
  HWY_UNROLL(32)
  for (int i = 0; i < Positions * Vectors; ++i) hn::Store(block[i], kFloats, sums + i * kWidth);
}

/// Computes the sums of the rows from `row` on, at `count` positions from `first` on. It takes
/// `Vectors` vectors of rows at a time, and then fewer.
template <int Vectors>
void accumulate_rows(const PanelProduct& product, int64_t row, int64_t first, int64_t count) {
  constexpr int64_t kRows = Vectors * kWidth;
  constexpr int kPositions = Vectors == kBlockVectors ? 6 : 8;
  const int64_t length = std::ssize(product.offsets);
  const int64_t depth = ceil_div(length, ceil_div(length, kStretchWeights / kRows));
  const int64_t row_length = std::ssize(product.positions);
  // Nearly equal blocks leave no narrow one at the end, which would have too few sums in flight.
  const int64_t blocks = ceil_div(count, kPositions);
  const int64_t narrow = count / blocks;
  const int64_t first_narrow = count % blocks * (narrow + 1);
  HWY_ALIGN std::array<float, kHeldPositions * kRows> held;
  for (; row < product.rows && row + kRows <= round_up(product.rows, kPanelRows); row += kRows) {
    const int64_t rows = std::min(kRows, product.rows - row);
    float* const sums = product.sums + row * row_length + first;
    if (!product.starts) {
      if (rows < kRows) std::fill_n(held.begin(), count * kRows, 0.0F);
      transpose(sums, row_length, held.data(), kRows, rows, count);
    }
    const float* weights = product.panels + (row - row % kPanelRows) * length + row % kPanelRows;
    for (int64_t k = 0; k < length; k += depth) {
      const Stretch stretch{weights + k * kPanelRows, length * kPanelRows, product.input,
                            product.offsets.subspan(k, std::min(depth, length - k)),
                            product.starts && k == 0};
      for (int64_t p = 0; p < count;) {
        const int64_t positions = p < first_narrow ? narrow + 1 : narrow;
        accumulate_block<kPositions, Vectors>(stretch, &product.positions[first + p], positions,
                                              &held[p * kRows]);
        p += positions;
      }
    }
    transpose(held.data(), kRows, sums, row_length, count, rows);
  }
  if constexpr (kRows > kPanelRows) accumulate_rows<Vectors / 2>(product, row, first, count);
}

}  // namespace

void accumulate_panels(const PanelProduct& product) {
  const int64_t total = std::ssize(product.positions);
  const int64_t count = ceil_div(total, ceil_div(total, kHeldPositions));
  for (int64_t first = 0; first < total; first += count)
    accumulate_rows<kBlockVectors>(product, 0, first, std::min(count, total - first));
}

void transpose_halves(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                      int64_t rows, int64_t columns) {
  transpose(reinterpret_cast<const std::uint16_t*>(from), from_stride,
            reinterpret_cast<std::uint16_t*>(to), to_stride, rows, columns);
}

float pack_panels(const std::byte* halves, int64_t rows, int64_t length, float* panels,
                  InputRules rules) {
  constexpr int64_t kTerms = 256;
  const auto* weights = reinterpret_cast<const std::uint16_t*>(halves);
  HWY_ALIGN std::array<std::uint16_t, kTerms * kPanelRows> transposed;
  float largest = 0;
  for (int64_t row = 0; row < rows; row += kPanelRows) {
    const int64_t count = std::min(kPanelRows, rows - row);
    if (count < kPanelRows)
      std::fill_n(transposed.begin(), std::min(kTerms, length) * kPanelRows, 0);
    for (int64_t k = 0; k < length; k += kTerms) {
      const int64_t terms = std::min(kTerms, length - k);
      transpose(weights + row * length + k, length, transposed.data(), kPanelRows, count, terms);
      const std::span<float> part(panels + row * length + k * kPanelRows, terms * kPanelRows);
      largest = std::max(largest, simulator::widen_and_measure(
                                      std::as_bytes(std::span(transposed)).data(), part, rules));
    }
  }
  return largest;
}

float largest_row_sum(std::span<const float> panels, int64_t length) {
  Floats largest = hn::Zero(kFloats);
  for (int64_t panel = 0; panel < std::ssize(panels); panel += length * kPanelRows) {
    std::array<Floats, kPanelRows / kWidth> sums;
    sums.fill(hn::Zero(kFloats));
    for (int64_t k = 0; k < length; ++k) {
      const float* weights = &panels[panel + k * kPanelRows];
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kPanelRows / kWidth; ++v)
        sums[v] = hn::Add(sums[v], hn::Abs(hn::LoadU(kFloats, weights + v * kWidth)));
    }
    for (const Floats sum : sums) largest = hn::Max(largest, sum);
  }
  return hn::GetLane(hn::MaxOfLanes(kFloats, largest));
}

}  // namespace anesim::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anesim::simulator {

void accumulate_panels(const PanelProduct& product) { ANESIM_DISPATCH(accumulate_panels)(product); }
void transpose_halves(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                      int64_t rows, int64_t columns) {
  ANESIM_DISPATCH(transpose_halves)(from, from_stride, to, to_stride, rows, columns);
}
float pack_panels(const std::byte* halves, int64_t rows, int64_t length, float* panels,
                  InputRules rules) {
  return ANESIM_DISPATCH(pack_panels)(halves, rows, length, panels, rules);
}
float largest_row_sum(std::span<const float> panels, int64_t length) {
  return ANESIM_DISPATCH(largest_row_sum)(panels, length);
}

}  // namespace anesim::simulator
#endif
