#include "anesim/isa/formats/tile_arrays.hpp"

namespace anesim::isa {
namespace {

template <class Raw>
std::vector<std::uint32_t> widen(const Tensor& matrix, const MatrixTile& tile) {
  std::vector<std::uint32_t> elements;
  elements.reserve(tile.rows.size() * tile.columns);
  for (const int64_t row : tile.rows) {
    const Raw* first =
        reinterpret_cast<const Raw*>(matrix.data()) + row * matrix.shape()[1] + tile.first_column;
    elements.insert(elements.end(), first, first + tile.columns);
  }
  return elements;
}

}  // namespace

BitArray tile_array(std::string name, const Tensor& matrix, const MatrixTile& tile) {
  const auto bits = static_cast<int>(8 * size_of(matrix.dtype()));
  expect(matrix.is_dense() && bits <= 32, "a coded matrix has dense tensors of narrow elements");
  const auto copy = bits == 8    ? widen<std::uint8_t>
                    : bits == 16 ? widen<std::uint16_t>
                                 : widen<std::uint32_t>;
  return {std::move(name), bits, copy(matrix, tile), matrix.dtype()};
}

BitArray narrow_array(std::string name, const Tensor& codes, const MatrixTile& tile, int bits) {
  BitArray array = tile_array(std::move(name), codes, tile);
  expect(array.bits == 8, "codes are i8 or u8");
  array.bits = bits;
  const std::uint32_t offset = codes.dtype() == DType::i8 ? 1U << (bits - 1) : 0;
  for (std::uint32_t& code : array.elements) {
    if (((code + offset) & 0xffU) >> bits != 0) refuse("the {} exceed {} bits", array.name, bits);
    code &= (1U << bits) - 1;
  }
  return array;
}

}  // namespace anesim::isa
