// Rare operators that no primitive computes. The importer computes their values between two parts
// of a model, so a compiled program only times them.
#include <bit>
#include <cmath>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/onnx/call.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler {
namespace {

/// The result of `compute` on the first input, which takes `effort` operations for each element.
Outputs on_host(const Call& call, const Type& type, int64_t effort,
                const std::function<Tensor(const Tensor&)>& compute) {
  check_tensor_size(type.shape);
  const int64_t operations = checked_mul(call.b[call.in()].size(), effort);
  const auto x = call.run_time_value(call.in());
  if (!x) return call.stand_ins({call.in()}, {type}, {"operations", operations});
  FoldBudget::spend(checked_add(operations, element_count(type.shape)));
  if (element_count(type.shape) == 0) return {call.b.constant(Tensor(type.dtype, type.shape))};
  return {call.b.constant(compute(*x).reshape(type.shape).cast(type.dtype))};
}

/// By Gaussian elimination with partial pivoting, which overwrites the matrix.
double determinant_of(std::span<double> matrix, int64_t size) {
  const auto row = [&](int64_t index) { return matrix.subspan(index * size, size); };
  double product = 1;
  for (int64_t k = 0; k < size && product != 0; ++k) {
    const int64_t pivot =
        std::ranges::max(axis_range(k, size), {}, [&](int64_t i) { return std::abs(row(i)[k]); });
    if (pivot != k) std::ranges::swap_ranges(row(k), row(pivot));
    product *= pivot != k ? -row(k)[k] : row(k)[k];
    for (int64_t i = k + 1; i < size; ++i) {
      const double factor = row(i)[k] / row(k)[k];
      for (int64_t j = k; j < size; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return product;
}

Outputs determinant(Call& call) {
  Type type = call.b[call.in()].type;
  const int64_t rank = std::ssize(type.shape);
  if (rank < 2 || type.shape[rank - 1] != type.shape[rank - 2]) refuse("it takes square matrices");
  const int64_t size = type.shape.back();
  type.shape.resize(rank - 2);
  return on_host(call, type, size, [&](const Tensor& x) {
    std::vector<double> values = x.to_vector<double>();
    std::vector<double> results(element_count(type.shape));
    for (int64_t i = 0; i < std::ssize(results); ++i)
      results[i] = determinant_of(std::span(values).subspan(i * size * size), size);
    return Tensor::of(type.shape, results);
  });
}

Outputs reinterpret(Call& call) {
  const Type from = call.b[call.in()].type;
  const DType to = dtype_from_onnx(call.attrs.integer("to"));
  if (size_of(to) != size_of(from.dtype)) refuse("its two types must have the same width");
  return on_host(call, {to, from.shape}, 1, [&](const Tensor& x) {
    const Tensor bits = x.cast(from.dtype).dense();
    return to == DType::boolean ? bits : Tensor::over(bits.bytes(), to, from.shape);
  });
}

/// `group` digits of a `radix` make one code of `width` bits. Codes are packed low bit first.
struct Packing {
  explicit Packing(const Attrs& attrs)
      : radix(attrs.has("bits") ? int64_t{1} << std::clamp<int64_t>(attrs.integer("bits"), 0, 9)
                                : attrs.integer("radix")),
        group(attrs.integer("group_size", 1)) {
    if (radix < 2 || radix > 256 || group < 1 || static_cast<double>(group) * std::log2(radix) > 64)
      refuse("codes of {} digits in base {} are not supported", group, radix);
    std::uint64_t largest = 0;
    for (int64_t i = 0; i < group; ++i) largest = largest * radix + (radix - 1);
    width = static_cast<int64_t>(std::bit_width(largest));
  }
  int64_t words(int64_t digits, int64_t word_bits) const {
    return ceil_div(checked_mul(ceil_div(digits, group), width), word_bits);
  }

  void pack(std::span<const std::uint64_t> digits, std::span<std::uint64_t> out,
            int64_t word_bits) const {
    for (int64_t first = 0, at = 0; first < std::ssize(digits); first += group) {
      std::uint64_t code = 0;
      for (int64_t i = std::min(first + group, std::ssize(digits)) - 1; i >= first; --i)
        code = code * radix + digits[i];
      for (int64_t bit = 0; bit < width; ++bit, ++at)
        out[at / word_bits] |= (code >> bit & 1U) << at % word_bits;
    }
  }
  void unpack(std::span<const std::uint64_t> in, std::span<std::uint64_t> digits,
              int64_t word_bits) const {
    for (int64_t first = 0, at = 0; first < std::ssize(digits); first += group) {
      std::uint64_t code = 0;
      for (int64_t bit = 0; bit < width; ++bit, ++at)
        code |= (in[at / word_bits] >> at % word_bits & 1U) << bit;
      for (int64_t i = first; i < std::min(first + group, std::ssize(digits)); ++i, code /= radix)
        digits[i] = code % radix;
    }
  }

  int64_t radix;
  int64_t group;
  int64_t width = 0;
};

Outputs repack(Call& call, bool packs) {
  const Packing packing(call.attrs);
  const int64_t axis = call.axis(-1);
  Type type = call.b[call.in()].type;
  const int64_t from = type.shape[axis];
  const DType word = packs ? dtype_from_onnx(call.attrs.integer("output_type", 2)) : type.dtype;
  const int64_t word_bits = int64_t{8} * size_of(word);
  const int64_t to = packs ? packing.words(from, word_bits)
                           : std::clamp<int64_t>(call.integer(1), 0, kLargestAxis);
  if (!packs && packing.words(to, word_bits) != from)
    refuse("{} words do not hold {} values", from, to);
  type.shape[axis] = to;
  type.dtype = packs ? word : DType::u8;
  Shape order = axis_range(0, std::ssize(type.shape));
  std::swap(order[axis], order.back());
  return on_host(call, type, 1, [&](const Tensor& x) {
    const auto in = x.transpose(order).to_vector<std::uint64_t>();
    std::vector<std::uint64_t> out(element_count(type.shape));
    for (int64_t row = 0; row < std::ssize(out) / to; ++row) {
      (packing.*(packs ? &Packing::pack : &Packing::unpack))(
          std::span(in).subspan(row * from, from), std::span(out).subspan(row * to, to), word_bits);
    }
    return Tensor::of(permuted(type.shape, order), out).transpose(order);
  });
}

/// Each n-gram of the pool, with its number.
std::map<Shape, std::size_t> ngram_pool(const Attrs& attrs) {
  const Shape& pool = attrs.list("pool_int64s");
  const Shape starts = joined(attrs.list("ngram_counts"), {std::ssize(pool)});
  if (starts[0] < 0 || !std::ranges::is_sorted(starts))
    refuse("its ngram_counts must rise within its pool");
  std::map<Shape, std::size_t> numbers;
  std::size_t next = 0;
  for (int64_t n = 1; n < std::ssize(starts); ++n) {
    for (int64_t at = starts[n - 1]; at + n <= starts[n]; at += n)
      numbers.emplace(Shape(pool.begin() + at, pool.begin() + at + n), next++);
  }
  if (next > attrs.list("ngram_indexes").size()) refuse("it needs an index for each n-gram");
  return numbers;
}

/// Calls `visit` for each n-gram of the text that the attributes ask for.
void for_each_ngram(const Attrs& attrs, std::span<const int64_t> text,
                    const std::function<void(const Shape&)>& visit) {
  const int64_t size = std::ssize(text);
  for (int64_t skip = 0; skip <= std::min(attrs.integer("max_skip_count"), size); ++skip) {
    for (int64_t start = 0; start < size; ++start) {
      Shape gram;
      for (int64_t at = start; at < size && std::ssize(gram) < attrs.integer("max_gram_length");
           at += skip + 1) {
        gram.push_back(text[at]);
        if (std::ssize(gram) >= attrs.integer("min_gram_length") && (skip == 0 || gram.size() > 1))
          visit(gram);
      }
    }
  }
}

Outputs tf_idf(Call& call) {
  const auto pool = ngram_pool(call.attrs);
  const Shape& columns = call.attrs.list("ngram_indexes");
  Shape shape = call.b.shape(call.in());
  if (shape.empty() || columns.empty() || std::ranges::min(columns) < 0 ||
      std::ranges::max(columns) >= kLargestAxis)
    refuse("it takes rows of tokens, and indices from 0");
  const int64_t length = std::exchange(shape.back(), std::ranges::max(columns) + 1);
  const int mode = call.choice<int>("mode", "TF", {{"TF", 0}, {"IDF", 1}, {"TFIDF", 2}});
  const std::vector<double> weights = call.reals("weights");
  return on_host(call, {DType::f32, shape}, 1, [&](const Tensor& x) {
    const Shape tokens = x.to_vector<int64_t>();
    std::vector<double> scores(element_count(shape));
    for (int64_t row = 0; row < std::ssize(scores) / shape.back(); ++row) {
      for_each_ngram(call.attrs, std::span(tokens).subspan(row * length, length),
                     [&](const Shape& gram) {
                       const auto found = pool.find(gram);
                       if (found == pool.end()) return;
                       const int64_t column = columns[found->second];
                       double& score = scores[row * shape.back() + column];
                       score = (mode == 1 ? 0 : score) +
                               (mode > 0 && column < std::ssize(weights) ? weights[column] : 1);
                     });
    }
    return Tensor::of(shape, scores);
  });
}

}  // namespace

void add_host_operators(OperatorTable& table) {
  table["Det"] = determinant;
  table["BitCast"] = reinterpret;
  table["Pack"] = [](Call& call) { return repack(call, true); };
  table["Unpack"] = [](Call& call) { return repack(call, false); };
  table["TfIdfVectorizer"] = tf_idf;
}

}  // namespace anesim::compiler
