// Sorts a tile's non-zeros into level order, and then builds one level after another from them.
#include <numeric>

#include "anesim/isa/formats/sparse.hpp"
#include "anesim/isa/formats/tile_levels.hpp"

namespace anesim::isa {
namespace {

using Elements = std::vector<std::uint32_t>;

struct NonZero {
  std::uint64_t key;       ///< The coordinates side by side, the outermost in the highest bits.
  std::uint32_t position;  ///< Its position in the level that was built last.
  std::uint16_t value;
};

class Encoder {
 public:
  Encoder(std::span<const Level> format, int64_t rows, int64_t columns)
      : format_(format), tile_(format, rows, columns) {
    for (std::size_t n = format.size(); n-- > 0;) {
      shifts_[n] = key_bits_;
      key_bits_ += tile_.levels[n].coordinate_bits();
    }
  }

  /// `Raw` holds an element's bits. An element is zero if none of the bits of `magnitude` is set.
  template <class Raw>
  void gather(const Tensor& matrix, const MatrixTile& tile, Raw magnitude) {
    // A key is the sum of a row's part and a column's. Negative parts wrap around and cancel.
    std::vector<std::uint64_t> column_keys(tile.columns);
    for (int64_t j = 0; j < tile.columns; ++j) {
      column_keys[j] = key_of([j](const TileLevel& level) { return level.column_term(j); });
    }
    const auto row_at = [&](int64_t i) {
      const auto* first = reinterpret_cast<const Raw*>(matrix.data());
      return std::span(first + tile.rows[i] * matrix.shape()[1] + tile.first_column, tile.columns);
    };
    int64_t count = 0;
    for (int64_t i = 0; i < tile_.rows; ++i) {
      for (const Raw value : row_at(i)) count += (value & magnitude) != 0 ? 1 : 0;
    }
    // Zeros are written too and then overwritten, since a branch on them cannot be predicted.
    nonzeros_.resize(tile_.bounded(count) + 1);
    NonZero* next = nonzeros_.data();
    for (int64_t i = 0; i < tile_.rows; ++i) {
      const std::uint64_t row_key =
          key_of([i](const TileLevel& level) { return level.row_term(i) + level.bias; });
      const auto row = row_at(i);
      for (std::size_t j = 0; j < row.size(); ++j) {
        *next = {row_key + column_keys[j], 0, row[j]};
        next += (row[j] & magnitude) != 0 ? 1 : 0;
      }
    }
    nonzeros_.pop_back();
  }

  void gather(std::span<const TileEntry> entries) {
    nonzeros_.reserve(entries.size());
    for (const TileEntry& entry : entries) {
      const std::uint64_t key = key_of([&](const TileLevel& level) {
        return level.row_term(entry.row) + level.column_term(entry.column) + level.bias;
      });
      nonzeros_.push_back({key, 0, entry.value.bits});
    }
  }

  /// Gives nothing if an array would pass `most_bits`, and finds that out before it is allocated.
  std::optional<std::vector<BitArray>> build(DType dtype, int64_t most_bits = INT64_MAX) {
    if (!std::ranges::is_sorted(nonzeros_, {}, &NonZero::key)) radix_sort();
    for (std::size_t n = 0; n < format_.size(); ++n) {
      const LevelType type = format_[n].type;
      const bool is_full = type == LevelType::dense || type == LevelType::range;
      const int64_t bits = is_full && n + 1 == format_.size() ? 8 * size_of(dtype) : 1;
      if ((is_full || type == LevelType::mask) &&
          positions_ * tile_.levels[n].size > most_bits / bits)
        return std::nullopt;
      switch (type) {
        case LevelType::dense:
        case LevelType::range: add_dense(n); break;
        case LevelType::compressed:
        case LevelType::delta: add_list(n); break;
        case LevelType::singleton: add_singleton(n); break;
        case LevelType::mask: add_mask(n); break;
      }
    }
    Elements values(positions_);
    for (const NonZero& nonzero : nonzeros_) values[nonzero.position] = nonzero.value;
    arrays_.push_back({"values", static_cast<int>(8 * size_of(dtype)), std::move(values), dtype});
    return std::move(arrays_);
  }

 private:
  template <class Term>
  std::uint64_t key_of(Term term) const {
    std::uint64_t key = 0;
    for (std::size_t n = 0; n < format_.size(); ++n) {
      key += static_cast<std::uint64_t>(term(tile_.levels[n])) << shifts_[n];
    }
    return key;
  }

  void radix_sort() {
    constexpr int kDigitBits = 10;
    constexpr std::uint64_t kDigitMask = (1U << kDigitBits) - 1;
    std::vector<NonZero> sorted(nonzeros_.size());
    for (int shift = 0; shift < key_bits_; shift += kDigitBits) {
      std::array<std::uint32_t, kDigitMask + 1> starts{};
      for (const NonZero& each : nonzeros_) ++starts[each.key >> shift & kDigitMask];
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
      for (const NonZero& each : nonzeros_) sorted[starts[each.key >> shift & kDigitMask]++] = each;
      nonzeros_.swap(sorted);
    }
  }

  /// Moves the non-zeros down to level `n`. `place(parent, coordinate)` gives a child's position,
  /// and is called once for each child, in order.
  template <class Place>
  void descend(std::size_t n, Place place) {
    const int shift = shifts_[n];
    const int child_shift = shifts_[last_sharing_positions(format_, n)];
    const std::uint64_t mask = (std::uint64_t{1} << tile_.levels[n].coordinate_bits()) - 1;
    std::uint64_t child = UINT64_MAX;
    std::uint32_t position = 0;
    for (NonZero& each : nonzeros_) {
      if (each.key >> child_shift != child) {
        child = each.key >> child_shift;
        position = place(each.position, static_cast<std::uint32_t>(each.key >> shift & mask));
      }
      each.position = position;
    }
  }

  void add_array(std::size_t n, std::string_view role, int bits, Elements elements,
                 int64_t bias = 0) {
    arrays_.push_back({fmt::format("{} {}", format_[n].expression(), role), bits,
                       std::move(elements), DType::u32, bias});
  }

  void add_dense(std::size_t n) {
    const int64_t size = tile_.levels[n].size;
    positions_ = tile_.bounded(positions_ * size);
    descend(n, [size](int64_t parent, int64_t coordinate) { return parent * size + coordinate; });
  }

  void add_list(std::size_t n) {
    const TileLevel& level = tile_.levels[n];
    const bool is_delta = level.type == LevelType::delta;
    const std::uint32_t longest = (1U << level.gap_bits) - 1;
    Elements starts;
    Elements stored;
    starts.reserve(positions_ + 1);
    stored.reserve(nonzeros_.size());
    std::uint32_t reached = 0;
    descend(n, [&](std::size_t parent, std::uint32_t coordinate) {
      if (starts.size() <= parent) {
        starts.resize(parent + 1, tile_.bounded(std::ssize(stored)));
        reached = 0;
      }
      std::uint32_t code = coordinate;
      if (is_delta) {
        for (code -= reached; code > longest; code -= longest + 1) stored.push_back(longest);
        reached = coordinate + 1;
      }
      stored.push_back(code);
      return stored.size() - 1;
    });
    const auto count = static_cast<std::uint32_t>(tile_.bounded(std::ssize(stored)));
    starts.resize(positions_ + 1, count);
    positions_ = count;
    add_array(n, "count", kCountBits, {count});
    add_array(n, "positions", bits_for(count), std::move(starts));
    add_array(n, is_delta ? "gaps" : "coordinates", level.stored_bits(), std::move(stored),
              is_delta ? 0 : level.bias);
  }

  void add_singleton(std::size_t n) {
    Elements coordinates(positions_);
    descend(n, [&](std::uint32_t parent, std::uint32_t coordinate) {
      coordinates[parent] = coordinate;
      return parent;
    });
    const TileLevel& level = tile_.levels[n];
    add_array(n, "coordinates", level.coordinate_bits(), std::move(coordinates), level.bias);
  }

  void add_mask(std::size_t n) {
    const int64_t size = tile_.levels[n].size;
    Elements mask(tile_.bounded(positions_ * size));
    int64_t count = 0;
    descend(n, [&](int64_t parent, int64_t coordinate) {
      mask[parent * size + coordinate] = 1;
      return count++;
    });
    positions_ = count;
    add_array(n, "mask", 1, std::move(mask));
  }

  std::span<const Level> format_;
  TileLevels tile_;
  std::array<int, kMaxLevels> shifts_{};
  int key_bits_ = 0;
  std::vector<NonZero> nonzeros_;
  /// The number of positions in the level that was built last. The root has one.
  int64_t positions_ = 1;
  std::vector<BitArray> arrays_;
};

}  // namespace

std::vector<BitArray> encode_sparse(std::span<const Level> levels, const Tensor& matrix,
                                    const MatrixTile& tile) {
  Encoder encoder(levels, std::ssize(tile.rows), tile.columns);
  if (matrix.dtype() == DType::i8) {
    encoder.gather<std::uint8_t>(matrix, tile, 0xff);
  } else {
    encoder.gather<std::uint16_t>(matrix, tile, 0x7fff);
  }
  return encoder.build(matrix.dtype()).value_or(std::vector<BitArray>{});
}

std::optional<std::vector<BitArray>> encode_sparse(std::span<const Level> levels, int64_t rows,
                                                   int64_t columns,
                                                   std::span<const TileEntry> entries, Bytes most) {
  Encoder encoder(levels, rows, columns);
  encoder.gather(entries);
  return encoder.build(DType::f16, 8 * most.count);
}

}  // namespace anesim::isa
