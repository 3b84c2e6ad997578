#include "anesim/isa/formats/tile_levels.hpp"

namespace anesim::isa {
namespace {

/// An index is `i * weights.i + j * weights.j`.
struct Weights {
  int64_t i;
  int64_t j;
};
constexpr EnumArray<LevelIndex, Weights> kWeights{{{{1, 0}, {0, 1}, {1, 1}, {1, -1}, {-1, 1}}}};

int64_t part_of(const Level& level, int64_t index) {
  if (level.part == LevelPart::whole) return index;
  return level.part == LevelPart::quotient ? index / level.divisor : index % level.divisor;
}

int64_t size_of_part(const Level& level, int64_t extent) {
  return level.part == LevelPart::remainder ? level.divisor : ceil_div(extent, level.divisor);
}

}  // namespace

int64_t TileLevel::row_term(int64_t i) const { return part_of(*this, kWeights[index].i * i); }
int64_t TileLevel::column_term(int64_t j) const { return part_of(*this, kWeights[index].j * j); }

TileLevels::TileLevels(std::span<const Level> format, int64_t tile_rows, int64_t tile_columns)
    : rows(tile_rows), columns(tile_columns) {
  if (std::max(rows, columns) > kMaxTileExtent) {
    refuse("a sparse tile has at most {} rows and columns", kMaxTileExtent);
  }
  const int64_t diagonals = rows > 0 && columns > 0 ? rows + columns - 1 : 0;
  for (const Level& level : format) {
    TileLevel sized{level};
    const Weights own = kWeights[level.index];
    const int64_t axis = level.index == LevelIndex::i ? rows : columns;
    sized.size = level.is_diagonal() ? diagonals : size_of_part(level, axis);
    if (own.i < 0) sized.bias = rows - 1;
    if (own.j < 0) sized.bias = columns - 1;

    // Cramer's rule for the format's two indices. Their determinant is 1 or 2, of either sign.
    const auto differs = [&](const Level& each) { return each.index != level.index; };
    const Weights other = kWeights[std::ranges::find_if(format, differs)->index];
    const int64_t scale = 2 / (own.i * other.j - own.j * other.i) *
                          (level.part == LevelPart::quotient ? level.divisor : 1);
    sized.step = {other.j * scale, -other.i * scale};
    origin = origin.plus(sized.step, -sized.bias);
    levels.push_back(sized);
  }
}

int64_t TileLevels::bounded(int64_t positions) const {
  constexpr int64_t kAlwaysAllowed = int64_t{1} << 26;
  constexpr int64_t kNeverAllowed = int64_t{1} << 31;
  constexpr int64_t kMostPadding = 4;
  const int64_t most = std::clamp(kMostPadding * rows * columns, kAlwaysAllowed, kNeverAllowed);
  if (positions > most) {
    refuse("a level would have {} positions for a tile of {}x{}, and the limit is {}", positions,
           rows, columns, most);
  }
  return positions;
}

}  // namespace anesim::isa
