// Decodes a sparse tile. It finds each level's arrays in the bytes and walks the tree from its
// root. The bytes may be damaged, so every position and coordinate is checked.
#include "anesim/isa/formats/sparse.hpp"
#include "anesim/isa/formats/tile_levels.hpp"

namespace anesim::isa {
namespace {

struct StoredLevel {
  BitView starts;
  BitView stored;  ///< Coordinates, gaps or mask bits.
  int64_t positions = 0;
  int64_t visited = 0;  ///< For a mask: the set bits so far.
  /// The last coordinate read at this level, while the coordinates above it are unchanged.
  int64_t previous = -1;
};

void check_starts(const BitView& starts, int64_t parents, int64_t count) {
  bool sound = starts[0] == 0 && starts[parents] == count;
  for (int64_t p = 0; sound && p < parents; ++p) sound = starts[p] <= starts[p + 1];
  if (!sound) refuse("its positions do not rise from 0 to {}", count);
}

StoredLevel read_level(const TileLevels& tile, const TileLevel& level, int64_t parents,
                       BitReader& reader) {
  StoredLevel found;
  switch (level.type) {
    case LevelType::dense:
    case LevelType::range: found.positions = tile.bounded(parents * level.size); break;
    case LevelType::compressed:
    case LevelType::delta:
      found.positions = tile.bounded(reader.take(1, kCountBits, "count")[0]);
      found.starts = reader.take(parents + 1, bits_for(found.positions), "positions");
      found.stored = reader.take(found.positions, level.stored_bits(), "coordinates");
      check_starts(found.starts, parents, found.positions);
      break;
    case LevelType::singleton:
      found.positions = parents;
      found.stored = reader.take(parents, level.stored_bits(), "coordinates");
      break;
    case LevelType::mask:
      found.stored = reader.take(tile.bounded(parents * level.size), 1, "mask");
      found.positions = found.stored.set_bits();
      break;
  }
  return found;
}

[[noreturn]] void refuse_two_values(int64_t row, int64_t column) {
  refuse("it has two values for row {}, column {}", row, column);
}

/// `Raw` holds the bits of an element. `store(row, column, value)` is called for each non-zero.
template <class Raw, class Store>
class Walker {
 public:
  Walker(const TileLevels& tile, BitReader& reader, Store store) : tile_(tile), store_(store) {
    int64_t parents = 1;
    for (std::size_t n = 0; n < tile.levels.size(); ++n) {
      stored_[n] = read_level(tile_, tile_.levels[n], parents, reader);
      parents = stored_[n].positions;
    }
    values_ = reader.take(parents, 8 * sizeof(Raw), "values");
  }

  void run() { walk(0, 0, tile_.origin); }

 private:
  void walk(std::size_t n, int64_t parent, const DoubledPlace& place) {
    const DoubledPlace step = tile_.levels[n].step;
    if (n + 1 == tile_.levels.size()) {
      for_children(n, parent, [&](int64_t position, int64_t coordinate) {
        write(place.plus(step, coordinate), values_[position]);
      });
    } else {
      for_children(n, parent, [&](int64_t position, int64_t coordinate) {
        walk(n + 1, position, place.plus(step, coordinate));
      });
    }
  }

  template <class Visit>
  void for_children(std::size_t n, int64_t parent, Visit visit) {
    const TileLevel& level = tile_.levels[n];
    StoredLevel& arrays = stored_[n];
    const int64_t size = level.size;
    switch (level.type) {
      case LevelType::dense:
      case LevelType::range:
        for (int64_t c = 0; c < size; ++c) visit(parent * size + c, c);
        break;
      case LevelType::compressed:
      case LevelType::delta:
        arrays.previous = -1;
        for (int64_t p = arrays.starts[parent], end = arrays.starts[parent + 1]; p < end; ++p) {
          const int64_t base = level.type == LevelType::delta ? arrays.previous + 1 : 0;
          visit(p, checked(n, base + arrays.stored[p]));
        }
        break;
      case LevelType::singleton: visit(parent, checked(n, arrays.stored[parent])); break;
      case LevelType::mask:
        // The mask is scanned a word at a time, since a branch on each bit cannot be predicted.
        for (int64_t first = 0; first < size; first += 32) {
          const auto count = static_cast<int>(std::min<int64_t>(32, size - first));
          std::uint32_t word = arrays.stored.bits_at(parent * size + first, count);
          for (; word != 0; word &= word - 1) {
            visit(arrays.visited++, first + std::countr_zero(word));
          }
        }
        break;
    }
  }

  int64_t checked(std::size_t n, int64_t coordinate) {
    const TileLevel& level = tile_.levels[n];
    int64_t& previous = stored_[n].previous;
    if (coordinate >= level.size) refuse("a coordinate of '{}' is too large", level.expression());
    if (coordinate == previous && !level.nonunique) {
      refuse("a coordinate of '{}' is repeated", level.expression());
    }
    if (coordinate < previous && !level.unordered) {
      refuse("the coordinates of '{}' are out of order", level.expression());
    }
    // A singleton below is ordered only among the repeats of one coordinate.
    if (level.nonunique && coordinate != previous && n + 1 < kMaxLevels) {
      stored_[n + 1].previous = -1;
    }
    previous = coordinate;
    return coordinate;
  }

  void write(const DoubledPlace& place, Raw value) {
    if (value == 0) return;  // Padding may lie outside the tile.
    const int64_t row = place.row >> 1;
    const int64_t column = place.column >> 1;
    if (((place.row | place.column) & 1) != 0 || row < 0 || row >= tile_.rows || column < 0 ||
        column >= tile_.columns) {
      refuse("a value lies outside the tile");
    }
    store_(row, column, value);
  }

  const TileLevels& tile_;
  Store store_;
  std::array<StoredLevel, kMaxLevels> stored_;
  BitView values_;
};

template <class Raw>
void fill(std::span<const Level> levels, BitReader& reader, const Tensor& weights) {
  const TileLevels tile(levels, weights.shape()[0], weights.shape()[1]);
  Raw* const out = reinterpret_cast<Raw*>(weights.data());
  const auto store = [out, columns = tile.columns](int64_t row, int64_t column, Raw value) {
    if (std::exchange(out[row * columns + column], value) != 0) refuse_two_values(row, column);
  };
  Walker<Raw, decltype(store)> walker(tile, reader, store);
  std::fill_n(out, tile.rows * tile.columns, 0);
  walker.run();
}

}  // namespace

void decode_sparse(std::span<const Level> levels, BitReader& reader, const Tensor& weights) {
  weights.dtype() == DType::i8 ? fill<std::uint8_t>(levels, reader, weights)
                               : fill<std::uint16_t>(levels, reader, weights);
}

std::vector<TileEntry> decode_sparse(std::span<const Level> levels, BitReader& reader, int64_t rows,
                                     int64_t columns) {
  std::vector<TileEntry> entries;
  const auto store = [&](int64_t row, int64_t column, std::uint16_t value) {
    entries.push_back(
        {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), half_from_bits(value)});
  };
  const TileLevels tile(levels, rows, columns);
  Walker<std::uint16_t, decltype(store)>(tile, reader, store).run();
  const auto place = [=](const TileEntry& entry) { return entry.row * columns + entry.column; };
  if (!std::ranges::is_sorted(entries, {}, place)) std::ranges::stable_sort(entries, {}, place);
  if (const auto twice = std::ranges::adjacent_find(entries, {}, place); twice != entries.end())
    refuse_two_values(twice->row, twice->column);
  return entries;
}

}  // namespace anesim::isa
