#include "anesim/isa/formats/inspect.hpp"

namespace anesim::isa {
namespace {

double value_of(const BitArray& array, std::uint32_t element) {
  switch (array.meaning) {
    case DType::f16: return static_cast<float>(half_from_bits(element));
    case DType::f32: return float_from_bits(element);
    case DType::i8: return sign_extend(element, array.bits);
    case DType::u8:
    case DType::u32: return static_cast<double>(element - array.bias);
    default: throw std::logic_error("an array of bits has an unknown meaning");
  }
}

/// The ends are kept for no non-zeros and no zeros, so that a lone one of either shows.
std::string_view shade(int64_t nonzeros, int64_t elements) {
  if (nonzeros == 0) return "·";
  if (nonzeros == elements) return "█";
  return names("░", "▒", "▓")[3 * nonzeros / elements];
}

/// Counts the non-zeros that each character of a drawing stands for.
class Drawing {
 public:
  Drawing(int64_t rows, int64_t columns, int64_t width) : rows_(rows), columns_(columns) {
    if (width < 1) refuse("a drawing is at least 1 character wide");
    across_ = std::max<int64_t>(ceil_div(columns, width), 1);
    // A character is about twice as tall as it is wide.
    down_ = std::max(across_ > 1 ? 2 * across_ : 1, ceil_div(rows, width));
    counts_.assign(columns > 0 ? ceil_div(rows, down_) : 0, Shape(ceil_div(columns, across_)));
  }

  void add(int64_t row, int64_t column) { ++counts_[row / down_][column / across_]; }

  std::string text() const {
    std::string drawing;
    for (int64_t line = 0; line < std::ssize(counts_); ++line, drawing += '\n') {
      const int64_t height = std::min(down_, rows_ - line * down_);
      for (int64_t n = 0; n < std::ssize(counts_[line]); ++n)
        drawing += shade(counts_[line][n], height * std::min(across_, columns_ - n * across_));
    }
    return drawing;
  }

 private:
  int64_t rows_;
  int64_t columns_;
  int64_t across_;
  int64_t down_;
  std::vector<Shape> counts_;
};

}  // namespace

std::vector<StorageArray> storage_arrays(const WeightFormat& format, const CodedMatrix& matrix) {
  const Shape& shape = matrix.codes.shape();
  const MatrixTile whole{axis_range(0, shape.at(0)), 0, shape.at(1)};
  std::vector<StorageArray> arrays;
  for (const BitArray& array : arrays_of_tile(format, matrix, whole)) {
    std::vector<double> elements;
    elements.reserve(array.elements.size());
    for (const std::uint32_t element : array.elements) elements.push_back(value_of(array, element));
    arrays.push_back({array.name, array.bits, std::move(elements)});
  }
  return arrays;
}

std::string draw_pattern(const Tensor& matrix, int64_t width) {
  if (matrix.rank() != 2) refuse("{} is not the shape of a matrix", format_shape(matrix.shape()));
  Drawing drawing(matrix.shape()[0], matrix.shape()[1], width);
  for (int64_t i = 0; i < matrix.shape()[0]; ++i) {
    const std::vector<double> row = matrix.slice(0, i, 1).to_vector<double>();
    for (int64_t j = 0; j < std::ssize(row); ++j) {
      if (row[j] != 0) drawing.add(i, j);
    }
  }
  return drawing.text();
}

std::string draw_pattern(const SparseMatrix& matrix, int64_t width) {
  Drawing drawing(matrix.rows(), matrix.columns(), width);
  for (const MatrixEntry& entry : matrix.entries()) drawing.add(entry.row, entry.column);
  return drawing.text();
}

}  // namespace anesim::isa
