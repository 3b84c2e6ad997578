#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler {
namespace {

thread_local FoldBudget* innermost = nullptr;

struct OverBudget : Error {
  using Error::Error;
};

/// How many values an operator combines for each element of its result, besides reading its inputs.
int64_t taps_of(const Node& node, Tensors inputs) {
  switch (node.op) {
    case Op::matmul: return inputs[0].shape().back();
    case Op::resample: return inputs[1].shape().back();
    case Op::pool: return element_count(node.attrs.list("kernel"));
    case Op::conv: {
      const std::span<const int64_t> weight = inputs[1].shape();
      return std::max<int64_t>(weight[1], 1) * element_count(weight.subspan(2));
    }
    default: return 1;
  }
}

}  // namespace

FoldBudget::FoldBudget(int64_t elements)
    : outer_(std::exchange(innermost, this)),
      limit_(outer_ != nullptr ? std::min(elements, outer_->limit_) : elements),
      left_(limit_) {}

FoldBudget::~FoldBudget() { innermost = outer_; }

void FoldBudget::spend(int64_t elements) {
  if (innermost == nullptr) return;
  if (elements > innermost->left_) {
    throw OverBudget(
        fmt::format("computing its constants takes more than the limit of {} elements; store "
                    "their values in the model",
                    innermost->limit_));
  }
  innermost->left_ -= elements;
}

void FoldBudget::spend_on(const Node& node, Tensors inputs) {
  const bool is_view = node.op == Op::slice || node.op == Op::transpose || node.op == Op::expand ||
                       (node.op == Op::reshape && inputs[0].is_dense());
  if (innermost == nullptr || is_view) return;
  for (const Tensor& input : inputs) spend(input.size());
  const int64_t taps = std::max<int64_t>(taps_of(node, inputs), 1);
  spend(node.size() > INT64_MAX / taps ? INT64_MAX : node.size() * taps);
}

void FoldBudget::earn(int64_t stored) {
  constexpr int64_t kPasses = 16;
  if (innermost != nullptr) innermost->left_ = checked_add(innermost->left_, stored * kPasses);
}

std::optional<Shape> affordable_indices(const Node& constant) {
  const FoldBudget budget;
  try {
    const Tensor indices = constant.constant.value();
    FoldBudget::spend(indices.size());
    return indices.to_vector<int64_t>();
  } catch (const OverBudget&) {
    return std::nullopt;
  }
}

}  // namespace anesim::compiler
