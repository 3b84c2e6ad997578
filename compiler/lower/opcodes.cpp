#include "anesim/compiler/lower/opcodes.hpp"

#include <optional>

namespace anesim::compiler {
namespace {

using isa::Opcode;

std::optional<Opcode> binary_opcode(BinaryFn fn) {
  switch (fn) {
    case BinaryFn::add: return Opcode::add;
    case BinaryFn::sub: return Opcode::sub;
    case BinaryFn::mul: return Opcode::mul;
    case BinaryFn::div: return Opcode::div;
    case BinaryFn::max: return Opcode::max;
    case BinaryFn::min: return Opcode::min;
    case BinaryFn::equal: return Opcode::equal;
    case BinaryFn::less: return Opcode::less;
    case BinaryFn::less_equal: return Opcode::less_equal;
    case BinaryFn::pow:
    case BinaryFn::mod:
    case BinaryFn::fmod:
    case BinaryFn::bit_and:
    case BinaryFn::bit_or:
    case BinaryFn::bit_xor:
    case BinaryFn::shift_left:
    case BinaryFn::shift_right: break;
  }
  return std::nullopt;
}

std::optional<Opcode> reduce_opcode(ReduceFn fn) {
  switch (fn) {
    case ReduceFn::sum: return Opcode::reduce_sum;
    case ReduceFn::mean: return Opcode::reduce_mean;
    case ReduceFn::max: return Opcode::reduce_max;
    case ReduceFn::min: return Opcode::reduce_min;
    case ReduceFn::mean_square: return Opcode::reduce_mean_square;
    case ReduceFn::sum_exp: return Opcode::reduce_sum_exp;
    case ReduceFn::arg_max: return Opcode::arg_max;
    case ReduceFn::arg_min: return Opcode::arg_min;
    case ReduceFn::product: break;
  }
  return std::nullopt;
}

std::optional<Opcode> pool_opcode(ReduceFn fn) {
  if (fn == ReduceFn::max) return Opcode::max_pool;
  if (fn == ReduceFn::mean) return Opcode::avg_pool;
  return std::nullopt;
}

std::optional<Opcode> find_opcode(const Node& node) {
  // A copy task has no notion of blocks, and making them again changes nothing.
  if (is_copy(node.op)) return node.stored.in_blocks() ? Opcode::identity : Opcode::copy;
  switch (node.op) {
    case Op::conv:
    case Op::matmul: return Opcode::conv;
    case Op::pool: return pool_opcode(node.fn<ReduceFn>());
    // The function itself is applied by the task's epilogue.
    case Op::unary: return Opcode::identity;
    case Op::binary: return binary_opcode(node.fn<BinaryFn>());
    case Op::select: return Opcode::select;
    case Op::reduce: return reduce_opcode(node.fn<ReduceFn>());
    case Op::softmax: return Opcode::softmax;
    case Op::layer_norm: return Opcode::layer_norm;
    case Op::rms_norm: return Opcode::rms_norm;
    case Op::gather: return Opcode::gather;
    default: return std::nullopt;
  }
}

}  // namespace

Opcode opcode_of(const Node& node, const isa::Target& /*target*/) {
  if (const std::optional<Opcode> opcode = find_opcode(node)) return *opcode;
  throw std::logic_error(fmt::format("the engine has no opcode for this {}", name_of(node.op)));
}

}  // namespace anesim::compiler
