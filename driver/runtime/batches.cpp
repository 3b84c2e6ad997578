#include "anesim/driver/runtime/batches.hpp"

#include <cmath>

#include "anesim/base/random.hpp"
#include "anesim/compiler/ir/seeded.hpp"
#include "anesim/compiler/transforms/autodiff/training_step.hpp"
#include "anesim/driver/training_graph.hpp"

namespace anesim::runtime {
namespace {

using compiler::kLabels;

void check_classes(const Tensor& labels, int64_t classes) {
  const std::vector<double> values = labels.to_vector<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(values[i] >= 0 && values[i] < static_cast<double>(classes) &&
          values[i] == std::floor(values[i])))
      refuse("--labels: label {} is {}, and the model's classes go from 0 to {}", i, values[i],
             classes - 1);
  }
}

}  // namespace

Batches::Batches(const compiler::Graph& step, const Options& options) {
  const Shape& output = step[step.outputs[0].node].shape();
  const std::optional<Tensor> labels = labels_of(options);
  NamedTensors unused = options.inputs;
  for (const compiler::NodeId id : step.inputs) {
    const compiler::Node& input = step[id];
    if (step.initial.contains(input.name)) continue;
    const bool is_labels = input.name == kLabels;
    if (is_labels && !is_float(input.type.dtype))
      class_axis_ =
          compiler::class_axis(output, labels ? std::optional(labels->shape()) : std::nullopt);
    const std::string flag = is_labels ? "--labels" : "--input " + input.name;
    if (const auto given = unused.extract(input.name)) {
      compiler::check_input_dtype(input.name, input.type.dtype, given.mapped());
      add(input, given.mapped(), flag);
    } else if (is_labels && labels) {
      add(input, *labels, flag);
      if (class_axis_) check_classes(*labels, output[*class_axis_]);
    } else if (!options.random) {
      refuse("training needs every input and the labels; add {}{}FILE, or --random SEED", flag,
             is_labels ? " " : "=");
    } else if (is_labels && class_axis_) {
      const auto classes = static_cast<float>(output[*class_axis_]);
      add(input, Random(*options.random).uniform(input.shape(), 0, classes - 0.5F).cast(DType::i64),
          flag);
    } else {
      add(input, compiler::seeded_input(step, id, *options.random), flag);
    }
  }
  if (!unused.empty())
    refuse("--input {}: the model has no input of that name", unused.begin()->first);
  const int64_t count = all_.at(kLabels).shape()[0];
  for (const auto& [name, tensor] : all_) {
    // An input of one batch, such as a mask, may serve every step if another input has them all.
    const bool is_shared =
        tensor.shape()[0] == 1 && std::ranges::any_of(all_, [&](const auto& other) {
          return other.first != kLabels && other.second.shape()[0] == count;
        });
    if (labels && tensor.shape()[0] != count && !is_shared)
      refuse("--labels holds {} batches, and the input '{}' holds {}", count, name,
             tensor.shape()[0]);
  }
}

void Batches::add(const compiler::Node& input, const Tensor& given, const std::string& flag) {
  const Shape& one = input.shape();
  Shape all = given.shape();
  // Class indices may come as a column, and a column of targets as a list.
  if (input.name == kLabels && all.size() == one.size() + 1 && all.back() == 1) all.pop_back();
  if (input.name == kLabels && one.size() == all.size() + 1 && one.back() == 1) all.push_back(1);
  const bool fits = all == one || (!one.empty() && all.size() == one.size() && given.size() > 0 &&
                                   one[0] > 0 && all[0] % one[0] == 0 &&
                                   std::equal(one.begin() + 1, one.end(), all.begin() + 1));
  if (!fits)
    refuse("{} has the shape {}; it must be {}, or several such batches along the first axis{}",
           flag, format_shape(given.shape()), format_shape(one),
           input.name == kLabels && class_axis_ ? ", with the index of a class for each" : "");
  all_[input.name] = given.reshape(joined({all == one ? 1 : all[0] / one[0]}, one));
}

NamedTensors Batches::at(int64_t step) const {
  NamedTensors batch;
  for (const auto& [name, all] : all_)
    batch[name] = all.slice(0, step % all.shape()[0], 1)
                      .reshape({all.shape().begin() + 1, all.shape().end()});
  return batch;
}

double Batches::loss(const Tensor& output, int64_t step) const {
  const std::vector<double> labels = at(step).at(kLabels).to_vector<double>();
  Shape order = axis_range(0, output.rank());
  if (class_axis_)
    std::rotate(order.begin() + *class_axis_, order.begin() + *class_axis_ + 1, order.end());
  const std::vector<double> values = output.transpose(order).to_vector<double>();
  const std::size_t width = values.size() / labels.size();
  double sum = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::span row = std::span(values).subspan(i * width, width);
    const double largest = std::ranges::max(row);
    double powers = 0;
    for (const double logit : row) powers += std::exp(logit - largest);
    sum += class_axis_ ? largest + std::log(powers) - row[static_cast<std::size_t>(labels[i])]
                       : std::pow(row[0] - labels[i], 2);
  }
  return sum / static_cast<double>(labels.size());
}

}  // namespace anesim::runtime
