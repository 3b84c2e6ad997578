// The layers of the older format that take tensors of any rank. Most are one MIL operator, whose
// parameters are the layer's inputs and fields.
#include "anesim/compiler/frontend/coreml/layer.hpp"

namespace anesim::compiler::coreml {
namespace {

enum class FieldType : std::uint8_t { integer, integers, real };

struct LayerField {
  const char* parameter;
  int number;
  FieldType type = FieldType::integer;
};

struct LayerRow {
  int number;
  const char* type;
  std::vector<const char*>
      inputs;  ///< The parameters that the layer's inputs are. None means `values`.
  std::vector<LayerField> fields;
};

std::vector<LayerRow> layer_rows() {
  using enum FieldType;
  const std::vector one{"x"};
  const std::vector two{"x", "y"};
  // clang-format off
  std::vector<LayerRow> rows{
      {600, "identity", one}, {665, "ceil", one}, {670, "floor", one}, {680, "sign", one}, {685, "round", one},
      {700, "exp2", one}, {710, "sin", one}, {715, "cos", one}, {720, "tan", one}, {730, "asin", one}, {735, "acos", one},
      {740, "atan", one}, {750, "sinh", one}, {755, "cosh", one}, {760, "tanh", one}, {780, "atanh", one}, {790, "erf", one},
      {1065, "shape", one},
      {865, "mod", two}, {870, "minimum", two}, {875, "maximum", two}, {880, "add", two}, {885, "pow", two},
      {890, "real_div", two}, {895, "floor_div", two}, {900, "mul", two}, {905, "sub", two},
      {660, "clip", one, {{"alpha", 1, real}, {"beta", 2, real}}},
      {920, "tile", one, {{"reps", 1, integers}}},
      {925, "stack", {}, {{"axis", 1}}},
      {930, "gather", {"x", "indices"}, {{"axis", 1}}},
      {940, "gather_nd", {"x", "indices"}},
      {952, "gather_along_axis", {"x", "indices"}, {{"axis", 1}}},
      {1015, "topk", one, {{"axis", 1}, {"k", 2}, {"ascending", 3}}},
      {950, "softmax", one, {{"axis", 1}}},
      {975, "split", one, {{"axis", 1}, {"split_sizes", 3, integers}}},
      {980, "concat", {}, {{"axis", 1}, {"interleave", 2}}},
      {985, "transpose", one, {{"perm", 1, integers}}},
      {995, "slice_by_index", one, {{"begin", 1, integers}, {"begin_mask", 2, integers}, {"end", 3, integers},
                                    {"end_mask", 4, integers}, {"stride", 5, integers}, {"squeeze_mask", 6, integers}}},
      {1120, "squeeze", one, {{"axes", 1, integers}}},
      {1125, "expand_dims", one, {{"axes", 1, integers}}},
      {1130, "flatten2d", one, {{"axis", 1}}},
      {1140, "reshape", one, {{"shape", 1, integers}}},
      {1145, "reshape", {"x", "shape"}},
      {1150, "reshape", one, {{"shape", 1, integers}}},
      {1330, "select", {"cond", "a", "b"}},
      {1455, "cumsum", one, {{"axis", 1}, {"exclusive", 2}, {"reverse", 3}}},
      {1460, "clamped_relu", one, {{"alpha", 1, real}, {"beta", 2, real}}}};
  // clang-format on
  int number = 1250;
  for (const char* type :
       {"reduce_l1_norm", "reduce_l2_norm", "reduce_max", "reduce_min", "reduce_sum", "reduce_prod",
        "reduce_mean", "reduce_log_sum", "reduce_sum_square", "reduce_log_sum_exp"})
    rows.push_back(
        {std::exchange(number, number + 5), type, one, {{"axes", 1, integers}, {"keep_dims", 2}}});
  return rows;
}

void add_row(Layer& layer, const LayerRow& row) {
  Parameters all;
  for (std::size_t i = 0; i < row.inputs.size(); ++i) all[row.inputs[i]] = layer.in(i);
  for (const auto& [parameter, number, type] : row.fields) {
    if (type == FieldType::integer) all[parameter] = integer(layer.params.integer(number));
    if (type == FieldType::real) all[parameter] = real(layer.params.real(number));
    if (type == FieldType::integers && layer.params.has(number))
      all[parameter] = integers(layer.params.integers(number));
  }
  row.inputs.empty() ? layer.add_joined(row.type, all) : layer.add(row.type, all);
}

void batched_matmul(Layer& layer) {
  enum : std::uint8_t {
    kTransposeA = 1,
    kTransposeB = 2,
    kInputs = 5,
    kOutputs = 6,
    kHasBias = 7,
    kWeights = 8,
    kBias = 9
  };
  const Message& p = layer.params;
  if (layer.inputs.size() > 1) {
    layer.add("matmul", {{"y", layer.in(1)},
                         {"transpose_x", integer(p.integer(kTransposeA))},
                         {"transpose_y", integer(p.integer(kTransposeB))}});
    return;
  }
  Parameters all{{"weight", layer.weights(kWeights, {p.integer(kOutputs), p.integer(kInputs)})}};
  if (p.flag(kHasBias)) all["bias"] = layer.weights(kBias, {p.integer(kOutputs)});
  layer.add("linear", all);
}

/// The table has a column for each word. The input's last axis, or last three, are 1 long.
void embedding(Layer& layer, const Shape& unit_axes) {
  enum : std::uint8_t { kWords = 1, kSize = 2, kWeights = 20, kBias = 21 };
  const Message& p = layer.params;
  const Argument table =
      layer.add("transpose", {{"x", layer.weights(kWeights, {p.integer(kSize), p.integer(kWords)})},
                              {"perm", integers({1, 0})}});
  Argument rows = layer.add(
      "gather", {{"x", table}, {"indices", layer.add("squeeze", {{"axes", integers(unit_axes)}})}});
  if (p.has(kBias)) rows = layer.binary("add", rows, layer.weights(kBias, {p.integer(kSize)}));
  if (unit_axes.size() > 1) layer.add("expand_dims", {{"x", rows}, {"axes", integers({-2, -1})}});
}

}  // namespace

void add_tensor_layers(LayerTable& table) {
  for (const LayerRow& row : layer_rows()) table[row.number] = [row](Layer& l) { add_row(l, row); };
  // A comparison takes a second input or a number, and gives floats.
  for (const auto& [number, type] : std::map<int, std::string>{{815, "equal"},
                                                               {820, "not_equal"},
                                                               {825, "less"},
                                                               {827, "less_equal"},
                                                               {830, "greater"},
                                                               {832, "greater_equal"}}) {
    table[number] = [type = type, field = number < 825 ? 1 : 2](Layer& l) {
      l.add("cast", {{"x", l.binary(type, l.in(),
                                    l.inputs.size() > 1 ? l.in(1) : real(l.params.real(field)))},
                     {"dtype", text("fp32")}});
    };
  }
  for (const auto& [number, type] : std::map<int, std::string>{
           {840, "logical_or"}, {845, "logical_xor"}, {850, "logical_not"}, {855, "logical_and"}}) {
    table[number] = [type = type](Layer& l) {
      const auto truth = [&](const Argument& x) { return l.binary("not_equal", x, real(0)); };
      const Argument x = truth(l.in());
      l.add("cast", {{"x", l.binary(type, x, truth(l.inputs.back()))}, {"dtype", text("fp32")}});
    };
  }
  // constantPad: 1 value, 2 amounts, 3 whether they are sizes
  table[1155] = [](Layer& l) {
    if (l.params.flag(3)) refuse("padding to a given size is not supported");
    l.add("pad",
          {{"constant_val", real(l.params.real(1))}, {"pad", integers(l.params.integers(2))}});
  };
  // reverse: 1 a flag for each axis
  table[960] = [](Layer& l) {
    const Shape flags = l.params.integers(1);
    Shape axes = axis_range(0, std::ssize(flags));
    std::erase_if(axes, [&](int64_t axis) { return flags[axis] == 0; });
    l.add("reverse", {{"axes", integers(axes)}});
  };
  table[150] = [](Layer& l) { embedding(l, {-3, -2, -1}); };
  table[1040] = [](Layer& l) { embedding(l, {-1}); };
  table[1045] = batched_matmul;
  // gelu: 1 mode
  table[795] = [](Layer& l) {
    const int64_t mode = l.params.integer(1);
    l.add(
        "gelu",
        {{"mode", text(mode == 0 ? "exact"
                                 : (mode == 1 ? "tanh_approximation" : "sigmoid_approximation"))}});
  };
  // argMin and argMax: 1 axis, 2 removes it
  for (const int number : {1020, 1025}) {
    table[number] = [number](Layer& l) {
      l.add(number == 1020 ? "reduce_argmin" : "reduce_argmax",
            {{"axis", integer(l.params.integer(1))},
             {"keep_dims", integer(l.params.flag(2) ? 0 : 1)}});
    };
  }
  // loadConstantND: 1 shape, 2 data
  table[1070] = [](Layer& l) { l.add("identity", {{"x", l.weights(2, l.params.integers(1))}}); };
  // layerNormalization: 1 shape, 2 epsilon, 3 gamma, 4 beta
  table[1350] = [](Layer& l) {
    const Shape shape = l.params.integers(1);
    l.add("layer_norm", {{"axes", integers(axis_range(-std::ssize(shape), 0))},
                         {"epsilon", real(l.params.real(2))},
                         {"gamma", l.weights(3, shape)},
                         {"beta", l.weights(4, shape)}});
  };
}

}  // namespace anesim::compiler::coreml
