// The primitive operators, and the table that holds everything the compiler knows about each.
//
// To add an operator, add its enumerator at the end, declare its two functions and write its row,
// all in this file. Then define the functions in the op_*.cpp file of its family. With
// `EngineSupport::none` it parses, folds, runs on the host and verifies with no further change.
#pragma once

#include <span>

#include "anesim/base/enum.hpp"
#include "anesim/base/tensor.hpp"

namespace anesim::compiler {

// clang-format off
enum class Op : std::uint8_t {
  input, constant,
  conv, matmul, pool, unary, binary, select, reduce, softmax, layer_norm, rms_norm,
  cast, reshape, transpose, slice, concat, expand, pad,
  gather, gather_elements, gather_nd, scatter_nd, dynamic_slice, top_k, cumsum, resample,
  quantise, dequantise, windows, update, sparse_product, recurrent, sample, roi_pool, opaque
};
// clang-format on

/// How the elements of an operator's result depend on those of its arguments.
enum class OpClass : std::uint8_t {
  source,        ///< It has no arguments.
  product,       ///< It sums products of its two arguments.
  pool,          ///< It combines the elements under a sliding window.
  elementwise,   ///< It combines the elements at one index.
  reduction,     ///< It combines whole axes into one element.
  row,           ///< It normalises each element by statistics taken along whole axes.
  cast,          ///< It changes only the dtype.
  movement,      ///< It copies elements from positions that its attributes fix.
  lookup,        ///< It copies some elements of its first argument, chosen by the other arguments.
  quantisation,  ///< It converts between real values and quantised integers.
  other,
};

enum class EngineSupport : std::uint8_t {
  native,     ///< The engine runs it, within the limits of the target's envelope.
  rewritten,  ///< A pass turns it into native operators, or into part of one.
  none,       ///< It runs on the host, unless a rule of the envelope decomposes the node.
};

struct Backward;
struct Node;
struct Type;
using Types = std::span<const Type* const>;
using Tensors = std::span<const Tensor>;

/// Gives the result's type from the arguments' types, or refuses the node. It ignores the epilogue.
using InferFunction = Type(const Node& node, Types in);

/// Computes the result on the CPU, without the epilogue. The node has passed its `InferFunction`,
/// and its result is not empty.
using EvaluateFunction = Tensor(const Node& node, Tensors in);

/// Appends the gradient of one argument, and returns its node. The caller sums it over broadcasts.
using GradientFunction = int(const Backward& at, std::size_t argument);

// clang-format off
namespace infer {
InferFunction conv, matmul, pool;                                             // op_linear.cpp
InferFunction unary, binary, select, cast;                                    // op_elementwise.cpp
InferFunction reduce, row, top_k, cumsum, resample;                           // op_rows.cpp
InferFunction declared, reshape, transpose, slice, concat, expand, pad;       // op_movement.cpp
InferFunction windows;                                                        // op_movement.cpp
InferFunction gather, gather_elements, gather_nd, scatter_nd, dynamic_slice;  // op_indexing.cpp
InferFunction quantise, dequantise;                                           // op_quantisation.cpp
InferFunction update;                                                         // op_update.cpp
InferFunction sparse_product;                                                 // op_sparse.cpp
InferFunction recurrent;                                                      // op_recurrent.cpp
InferFunction sample, roi_pool;                                               // op_sampling.cpp
InferFunction opaque;                                                         // op_opaque.cpp
}  // namespace infer

namespace eval {
EvaluateFunction conv, matmul, pool;
EvaluateFunction unary, binary, select, cast;
EvaluateFunction reduce, softmax, norm, top_k, cumsum, resample;
EvaluateFunction constant, reshape, transpose, slice, concat, expand, pad, windows;
EvaluateFunction gather, gather_elements, gather_nd, scatter_nd, dynamic_slice;
EvaluateFunction quantise, dequantise;
EvaluateFunction update, sparse_product, recurrent, sample, roi_pool, opaque;
}  // namespace eval

/// The files transforms/autodiff/gradients_*.cpp define these.
namespace gradient {
GradientFunction conv, matmul, pool;
GradientFunction unary, binary, select, cast;
GradientFunction reduce, softmax, norm, cumsum;
GradientFunction reshape, transpose, slice, concat, expand, pad, windows;
GradientFunction gather, gather_elements, gather_nd, scatter_nd, resample;
}  // namespace gradient
// clang-format on

struct OpTraits {
  std::string_view name;  ///< As the text IR spells it.
  std::size_t min_arguments = 0;
  std::size_t max_arguments = 0;
  OpClass op_class = OpClass::other;
  EngineSupport engine = EngineSupport::none;
  /// The names of the attributes that it reads, with spaces between. The comment on its
  /// `InferFunction` explains them.
  std::string_view attributes;
  // What the operator means. A further rule is a further function here.
  InferFunction* infer = nullptr;
  EvaluateFunction* evaluate = nullptr;
  GradientFunction* gradient = nullptr;  ///< Without one, training refuses to pass back through it.
};

/// The table is written as a switch, so that an operator without a row does not compile.
constexpr OpTraits op_row(Op op) {
  using enum OpClass;
  using enum EngineSupport;
  constexpr std::size_t kAny = SIZE_MAX;
  // clang-format off
  switch (op) {
    //                               name          arguments  class         engine     attributes
    case Op::input:           return {"input",           0, 0, source,       native,    "", infer::declared, nullptr};
    case Op::constant:        return {"constant",        0, 0, source,       native,    "", infer::declared, eval::constant};
    case Op::conv:            return {"conv",            2, 2, product,      native,    "groups strides dilations pads channels_last integer", infer::conv, eval::conv, gradient::conv};
    case Op::matmul:          return {"matmul",          2, 3, product,      native,    "integer rows_per_choice", infer::matmul, eval::matmul, gradient::matmul};
    case Op::pool:            return {"pool",            1, 1, pool,         native,    "fn kernel strides dilations pads counted", infer::pool, eval::pool, gradient::pool};
    case Op::unary:           return {"unary",           1, 1, elementwise,  native,    "fn alpha beta", infer::unary, eval::unary, gradient::unary};
    case Op::binary:          return {"binary",          2, 2, elementwise,  native,    "fn", infer::binary, eval::binary, gradient::binary};
    case Op::select:          return {"select",          3, 3, elementwise,  native,    "", infer::select, eval::select, gradient::select};
    case Op::reduce:          return {"reduce",          1, 2, reduction,    native,    "fn axes wide", infer::reduce, eval::reduce, gradient::reduce};
    case Op::softmax:         return {"softmax",         1, 3, row,          native,    "axes", infer::row, eval::softmax, gradient::softmax};
    case Op::layer_norm:      return {"layer_norm",      1, 3, row,          native,    "axes epsilon", infer::row, eval::norm, gradient::norm};
    case Op::rms_norm:        return {"rms_norm",        1, 2, row,          native,    "axes epsilon", infer::row, eval::norm, gradient::norm};
    case Op::cast:            return {"cast",            1, 1, cast,         native,    "to", infer::cast, eval::cast, gradient::cast};
    case Op::reshape:         return {"reshape",         1, 1, movement,     native,    "shape copy", infer::reshape, eval::reshape, gradient::reshape};
    case Op::transpose:       return {"transpose",       1, 1, movement,     native,    "order", infer::transpose, eval::transpose, gradient::transpose};
    case Op::slice:           return {"slice",           1, 1, movement,     native,    "axis start count step width_offset", infer::slice, eval::slice, gradient::slice};
    case Op::concat:          return {"concat",       1, kAny, movement,     native,    "axis", infer::concat, eval::concat, gradient::concat};
    case Op::expand:          return {"expand",          1, 1, movement,     native,    "shape", infer::expand, eval::expand, gradient::expand};
    case Op::pad:             return {"pad",             2, 2, movement,     native,    "pads", infer::pad, eval::pad, gradient::pad};
    case Op::windows:         return {"windows",         1, 1, movement,     native,    "axis count step size dilation", infer::windows, eval::windows, gradient::windows};
    case Op::gather:          return {"gather",          2, 2, lookup,       native,    "axis feature", infer::gather, eval::gather, gradient::gather};
    case Op::gather_elements: return {"gather_elements", 2, 2, lookup,       none,      "axis", infer::gather_elements, eval::gather_elements, gradient::gather_elements};
    case Op::gather_nd:       return {"gather_nd",       2, 2, lookup,       none,      "batch_axes", infer::gather_nd, eval::gather_nd, gradient::gather_nd};
    case Op::scatter_nd:      return {"scatter_nd",      3, 3, other,        none,      "fn", infer::scatter_nd, eval::scatter_nd, gradient::scatter_nd};
    case Op::dynamic_slice:   return {"dynamic_slice",   3, 3, lookup,       none,      "axis count", infer::dynamic_slice, eval::dynamic_slice};
    case Op::top_k:           return {"top_k",           1, 1, other,        none,      "axis count largest", infer::top_k, eval::top_k};
    case Op::cumsum:          return {"cumsum",          1, 1, other,        none,      "axis", infer::cumsum, eval::cumsum, gradient::cumsum};
    case Op::resample:        return {"resample",        3, 3, other,        rewritten, "axis feature", infer::resample, eval::resample, gradient::resample};
    case Op::quantise:        return {"quantise",        3, 3, quantisation, rewritten, "block bits dynamic", infer::quantise, eval::quantise};
    case Op::dequantise:      return {"dequantise",      3, 3, quantisation, rewritten, "block bits", infer::dequantise, eval::dequantise};
    case Op::update:          return {"update",          1, 4, other,        none,      "fn momentum", infer::update, eval::update};
    case Op::sparse_product:  return {"sparse_product",  1, 1, other,        native,    "", infer::sparse_product, eval::sparse_product};
    case Op::recurrent:       return {"recurrent",       5, 6, other,        none,      "cell reverse clip output_gate peepholes couples resets_after f f_alpha f_beta g g_alpha g_beta h h_alpha h_beta", infer::recurrent, eval::recurrent};
    case Op::sample:          return {"sample",          2, 3, other,        none,      "filter edge units", infer::sample, eval::sample};
    case Op::roi_pool:        return {"roi_pool",        3, 3, other,        none,      "mode bins samples scale half_pixel", infer::roi_pool, eval::roi_pool};
    case Op::opaque:          return {"opaque",       1, kAny, other,        none,      "dtype shape operations nanoseconds", infer::opaque, eval::opaque};
  }
  // clang-format on
  return {};
}

inline constexpr auto kOpTraits = tabulate<Op, op_row>();

constexpr auto enum_names(Op /*tag*/) { return row_names(kOpTraits); }
constexpr const OpTraits& traits_of(Op op) { return kOpTraits[static_cast<std::size_t>(op)]; }

constexpr bool is_source(Op op) { return traits_of(op).op_class == OpClass::source; }
constexpr bool is_lookup(Op op) { return traits_of(op).op_class == OpClass::lookup; }
constexpr bool is_quantisation(Op op) { return traits_of(op).op_class == OpClass::quantisation; }

/// Whether the engine runs the operator, as it is or once the passes have rewritten it.
constexpr bool engine_has(Op op) { return traits_of(op).engine != EngineSupport::none; }

/// Whether a node of this operator can be lowered to the engine as it is.
constexpr bool is_native(Op op) { return traits_of(op).engine == EngineSupport::native; }

// The passes that ask the questions below go on to fuse, tile or view the node. So the answers are
// false for an operator that is not native, whatever its class.

constexpr bool is_native(Op op, OpClass op_class) {
  return is_native(op) && traits_of(op).op_class == op_class;
}
constexpr bool is_product(Op op) { return is_native(op, OpClass::product); }
constexpr bool is_elementwise(Op op) { return is_native(op, OpClass::elementwise); }
constexpr bool is_row_op(Op op) { return is_native(op, OpClass::row); }

/// Whether the operator does arithmetic on the engine, and so can have an epilogue.
constexpr bool is_compute(Op op) {
  return is_product(op) || is_native(op, OpClass::pool) || is_elementwise(op) ||
         is_native(op, OpClass::reduction) || is_row_op(op);
}

/// Whether each element of the result is one element of an input, at a position known beforehand.
constexpr bool is_movement(Op op) { return is_native(op, OpClass::movement); }

/// Whether the engine only copies elements. A cast counts, because the only casts that the passes
/// leave on the engine are between types that it holds as fp16.
constexpr bool is_copy(Op op) { return is_movement(op) || is_native(op, OpClass::cast); }

}  // namespace anesim::compiler
