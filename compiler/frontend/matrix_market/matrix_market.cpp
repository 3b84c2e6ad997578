#include "anesim/compiler/frontend/matrix_market/matrix_market.hpp"

#include <cmath>

#include "anesim/compiler/frontend/matrix_market/matrix_file.hpp"
#include "anesim/compiler/frontend/matrix_market/reorder.hpp"
#include "anesim/compiler/ir/builder.hpp"
#include "anesim/compiler/ir/ops.hpp"

namespace anesim::compiler {
namespace {

using SharedMatrix = std::shared_ptr<const SparseMatrix>;

/// Whether fp16 would lose a row, or leave too little room for the sums or too few of their digits.
bool needs_scaling(const SparseMatrix& matrix) {
  double largest = 0;
  double in_row = 0;
  const std::span<const MatrixEntry> entries = matrix.entries();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    in_row = std::max(in_row, std::abs(entries[i].value));
    if (i + 1 < entries.size() && entries[i + 1].row == entries[i].row) continue;
    if (in_row < kHalfMinNormal) return true;
    largest = std::max(largest, std::exchange(in_row, 0));
  }
  return largest > 0x1p8 || (largest > 0 && largest < 0x1p-6);
}

class ProductBuilder {
 public:
  ProductBuilder(SharedMatrix matrix, Remarks& remarks)
      : matrix_(std::move(matrix)), remarks_(remarks) {}

  Graph build(const Shape& x_shape, bool reorders) && {
    remarks_.begin_pass("import");
    NodeId value = b_.input("x", {DType::f32, x_shape});
    // The product comes last, but its refusal of a wrong shape is the one to give.
    infer_type(graph_, {.op = Op::sparse_product, .inputs = {value}, .matrix = matrix_});
    const Shape order = reorders ? reorder() : Shape{};
    if (reorders) value = gather_rows("reorder x", value, order);
    const std::optional<Tensor> factors = scale_rows();
    value =
        add("A", "SparseMatMul", {.op = Op::sparse_product, .inputs = {value}, .matrix = matrix_});
    graph_.macs = macs_of(graph_, graph_[value]);
    if (factors) {
      b_.set_origin("row scales", {});
      const NodeId scales =
          b_.constant(x_shape.size() == 1 ? *factors : factors->reshape({matrix_->rows(), 1}));
      value = add("scale y", "Mul",
                  {.op = Op::binary,
                   .inputs = {value, scales},
                   .attrs = {{"fn", std::string("mul")}},
                   .on_host = true});
    }
    if (reorders) value = gather_rows("reorder y", value, inverse_permutation(order));
    graph_.outputs.push_back({"y", value, DType::f32});
    return std::move(graph_);
  }

 private:
  NodeId add(const std::string& name, const std::string& type, Node node) {
    node.name = name;
    node.sources = {static_cast<int>(graph_.sources.size())};
    graph_.sources.push_back({name, type});
    return b_.append(std::move(node));
  }

  NodeId gather_rows(const std::string& name, NodeId value, const Shape& order) {
    b_.set_origin(name + " indices", {});
    const NodeId indices = b_.constant(Tensor::of({std::ssize(order)}, order).cast(DType::i32));
    return add(name, "Gather",
               {.op = Op::gather,
                .inputs = {value, indices},
                .attrs = {{"axis", int64_t{0}}},
                .on_host = true});
  }

  Shape reorder() {
    Shape order = reverse_cuthill_mckee(*matrix_);
    const int64_t before = matrix_->bandwidth();
    matrix_ = std::make_shared<const SparseMatrix>(matrix_->reordered(order));
    remarks_.applied("reorder", {"A"},
                     {fmt::format("reverse Cuthill-McKee takes its bandwidth from {} to {}; the "
                                  "host reorders x and y",
                                  before, matrix_->bandwidth())});
    return order;
  }

  /// Gives the factors that undo it, if the matrix needs it.
  std::optional<Tensor> scale_rows() {
    if (!needs_scaling(*matrix_)) return std::nullopt;
    std::vector<double> scales(matrix_->rows());
    std::vector<double> sums(matrix_->rows());
    for (const MatrixEntry& entry : matrix_->entries()) {
      scales[entry.row] = std::max(scales[entry.row], std::abs(entry.value));
      sums[entry.row] += std::abs(entry.value);
    }
    // A long row stays somewhat smaller, which leaves room for its sum.
    std::ranges::transform(scales, sums, scales.begin(), [](double most, double sum) {
      return std::clamp(sum / 8, most, 16 * most);
    });
    if (std::ranges::any_of(
            scales, [](double most) { return most > 0x1p112 || (most > 0 && most < 0x1p-112); }))
      remarks_.warn(
          "some rows of the matrix are near or beyond the range of fp32, in which y is given");
    std::ranges::transform(scales, scales.begin(), normalising_scale);
    matrix_ = std::make_shared<const SparseMatrix>(matrix_->with_values(
        [&](const MatrixEntry& entry) { return entry.value * scales[entry.row]; }));
    remarks_.applied("scale-rows", {"A"},
                     {"its entries do not suit the range of fp16, so each row is scaled by a power "
                      "of two, and the host scales y back in fp32"});
    for (double& scale : scales) scale = 1 / scale;
    return Tensor::of({matrix_->rows()}, scales).cast(DType::f32);
  }

  SharedMatrix matrix_;
  Remarks& remarks_;
  Graph graph_;
  Builder b_{graph_};
};

Shape shape_of_x(const SparseMatrix& matrix, const ImportOptions& options) {
  check_names(options.inputs, {"x"}, "--input", "input");
  check_names(options.shapes, {"x"}, "--shape", "input");
  check_names(options.dims, {}, "--dim", "open dimension");
  const auto given = options.inputs.find("x");
  if (given == options.inputs.end())
    return options.shapes.empty() ? Shape{matrix.columns()} : options.shapes.at("x");
  if (!options.shapes.empty() && options.shapes.at("x") != given->second.shape())
    refuse("--input x: the shape is {}, and --shape says {}", format_shape(given->second.shape()),
           format_shape(options.shapes.at("x")));
  return given->second.shape();
}

void warn_of_small_input(const ImportOptions& options, Remarks& remarks) {
  if (options.inputs.empty()) return;
  double largest = 0;
  for (const double value : options.inputs.at("x").to_vector<double>())
    largest = std::max(largest, std::abs(value));
  if (largest > 0 && largest < 0x1p-7)
    remarks.warn(
        fmt::format("the largest element of x is {:.3g}, and fp16 loses what is below 6.1e-05; "
                    "scale x up, and y down",
                    largest));
}

}  // namespace

const FrontEnd kMatrixMarketFrontEnd{
    [](const ModelFile& file) { return is_matrix_market(file.path, file.bytes.text()); },
    [](const ModelFile& file) { return model_of_matrix(parse_matrix_market(file.bytes.text())); }};

LoadedModel model_of_matrix(SparseMatrix matrix) {
  const auto shared = std::make_shared<const SparseMatrix>(std::move(matrix));
  return {.import =
              [shared](const ImportOptions& options, Remarks& remarks) {
                if (options.trains) refuse("a sparse matrix cannot be trained");
                const Shape x = shape_of_x(*shared, options);
                warn_of_small_input(options, remarks);
                return ProductBuilder(shared, remarks).build(x, options.reorders);
              },
          .interface = {.inputs = {"x"}, .needed_inputs = {"x"}},
          .matrix = shared};
}

}  // namespace anesim::compiler
