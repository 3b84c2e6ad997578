// The `constexpr_` operators, which decompress a weight, and those that quantise activations. A
// decompressed constant remembers its codes, its tables and its mask, so that it can stream as
// such.
#include <bit>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/coreml/call.hpp"
#include "anesim/compiler/frontend/ops/axes.hpp"
#include "anesim/compiler/frontend/ops/packed.hpp"
#include "anesim/compiler/frontend/ops/quantise.hpp"
#include "anesim/compiler/ir/stored_form.hpp"

namespace anesim::compiler::coreml {
namespace {

using Kind = Quantised::Kind;

/// A constant that is computed from others when it is needed, or is missing if one of them is.
Constant derived(const std::vector<Constant>& sources,
                 const std::function<Tensor(const std::vector<Tensor>&)>& compute) {
  for (const Constant& source : sources) {
    if (!source.has_value()) return source.stored_as({});
  }
  return Constant::deferred(
      [=] {
        std::vector<Tensor> values;
        values.reserve(sources.size());
        for (const Constant& source : sources) values.push_back(source.value());
        return compute(values);
      },
      !std::ranges::all_of(sources, &Constant::is_known));
}

NodeId constant_in(const Call& call, const std::string& name) {
  const NodeId id = call.in(name);
  if (!call.b.is_constant(id)) refuse("its '{}' must be a constant", name);
  return id;
}

/// Before iOS 18, narrow integers are packed in bytes, and the parameter `shape` gives their own.
NodeId unpack(const Call& call, const std::string& name, int bits) {
  const NodeId bytes = constant_in(call, name);
  const Type type{DType::u8, call.ints("shape")};
  check_tensor_size(type.shape);
  if (call.b[bytes].size() != ceil_div(element_count(type.shape) * bits, 8))
    refuse("its '{}' does not fill the shape {}", name, format_shape(type.shape));
  return call.b.constant(type, ops::unpacked(call.b[bytes].constant, type, bits));
}

/// The size of each block of `shape` that shares one element of a tensor of `counts`.
Shape block_of(const Shape& shape, const Shape& counts) {
  Shape block = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (counts.size() != shape.size() || counts[axis] < 1 || shape[axis] < 1 ||
        shape[axis] % counts[axis] != 0)
      refuse("{} does not divide {} into blocks", format_shape(counts), format_shape(shape));
    block[axis] /= counts[axis];
  }
  return block;
}

/// Repeats each element of `values` over its block.
NodeId over_blocks(Builder& b, NodeId values, const Shape& block) {
  Shape split;
  Shape repeated;
  Shape whole = b.shape(values);
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    split.insert(split.end(), {whole[axis], 1});
    repeated.insert(repeated.end(), {whole[axis], block[axis]});
    whole[axis] *= block[axis];
  }
  return b.reshape(b.expand(b.reshape(values, split), repeated), whole);
}

NodeId with_form(Builder& b, NodeId id, std::optional<Quantised> form) {
  const Node node = b[id];
  return b.constant(node.type, node.constant.stored_as(std::move(form)));
}

void explain_expansion(const Call& call, NodeId weight, const std::string& why) {
  call.remarks.missed(
      "expanded", {call.operation.name},
      {why + ", so its weight is expanded to fp16", "", Bytes(call.b[weight].size() * 2)});
}

/// Puts the non-zeros where the mask is set.
NodeId scatter_nonzeros(Builder& b, NodeId nonzeros, NodeId mask) {
  const Type type{b.dtype(nonzeros), b.shape(mask)};
  return b.constant(
      type,
      derived({b[nonzeros].constant, b[mask].constant}, [type](const std::vector<Tensor>& in) {
        const Tensor values = in[0].cast(type.dtype);
        const std::vector<std::uint8_t> bits = in[1].to_vector<std::uint8_t>();
        if (std::ssize(bits) - std::ranges::count(bits, 0) != values.size())
          refuse("a sparse weight's mask does not have a bit for each of its {} non-zeros",
                 values.size());
        Tensor dense(type.dtype, type.shape);
        const int64_t size = size_of(type.dtype);
        for (int64_t i = 0, next = 0; i < dense.size(); ++i) {
          if (bits[i] != 0)
            std::copy_n(values.data() + size * next++, size, dense.data() + size * i);
        }
        return dense;
      }));
}

/// Zeroes `dense` where the mask is clear, and adds the mask to its form.
NodeId masked(Builder& b, NodeId dense, NodeId mask, int64_t nonzeros) {
  const Quantised* own = b[dense].constant.compressed();
  Quantised form = own != nullptr && own->lanes == 1
                       ? *own
                       : Quantised{.block = b.shape(dense), .kind = Kind::values};
  form.mask = b[b.cast(mask, DType::u8)].constant;
  form.density = std::min(
      static_cast<double>(nonzeros) / static_cast<double>(std::max<int64_t>(b[mask].size(), 1)),
      1.0);
  const NodeId kept = b.select(b.cast(mask, DType::boolean), dense, b.scalar(0, b.dtype(dense)));
  return with_form(b, kept, form);
}

/// `tables` is [blocks along each axis..., entries, lanes].
NodeId look_up(Call& call, NodeId codes, NodeId tables) {
  Builder& b = call.b;
  const Shape shape = b.shape(tables);
  const int64_t rank = b.rank(codes);
  if (std::ssize(shape) != rank + 2 || element_count(shape) == 0 || shape[rank] > 256 ||
      !std::has_single_bit(static_cast<std::uint64_t>(shape[rank])) || shape[rank] < 2)
    refuse("its table of {} does not fit {} indices", format_shape(shape),
           format_shape(b.shape(codes)));
  const Shape counts(shape.begin(), shape.begin() + rank);
  const int64_t entries = shape[rank];
  const int64_t lanes = shape.back();
  const int64_t axis = lanes > 1 ? ops::resolve_axis(call.integer("vector_axis"), rank) : 0;
  Shape spread(rank, 1);
  if (lanes > 1) spread[axis] = lanes;
  block_of(b.shape(codes), counts);
  codes = over_blocks(b, b.cast(codes, DType::u8), spread);

  Quantised form{.codes = b[codes].constant,
                 .block = block_of(b.shape(codes), counts),
                 .bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(entries))) - 1,
                 .dtype = DType::u8,
                 .kind = Kind::palette,
                 .lanes = lanes};
  form.tables =
      b[b.transpose(b.reshape(tables, {element_count(counts), entries, lanes}), {0, 2, 1})]
          .constant.stored_as({});
  const Type type{b.dtype(tables), b.shape(codes)};
  const Constant values =
      derived({form.codes, form.tables}, [=, block = form.block](const std::vector<Tensor>& in) {
        const std::vector<std::uint8_t> all = in[0].to_vector<std::uint8_t>();
        const std::vector<float> table = in[1].to_vector<float>();
        Tensor weights(DType::f32, type.shape);
        const std::span<float> out = weights.elements<float>();
        Shape index(rank);
        for (std::size_t i = 0; i < all.size(); ++i, next_index(index, type.shape)) {
          int64_t number = 0;
          for (int64_t each = 0; each < rank; ++each) {
            if (counts[each] > 1) number = number * counts[each] + index[each] / block[each];
          }
          if (all[i] >= entries) refuse("an index of a palette is beyond its {} entries", entries);
          out[i] =
              table[(number * lanes + (lanes > 1 ? index[axis] % lanes : 0)) * entries + all[i]];
        }
        return weights.cast(type.dtype);
      });
  constexpr int64_t kMostLanes = 256;
  const bool streams = axis == 0 && lanes <= kMostLanes;
  const NodeId weight = b.constant(type, streams ? values.stored_as(form) : values);
  if (!streams) explain_expansion(call, weight, "its vectors do not lie along the output channels");
  return weight;
}

/// `scale * (data - offset)` for a palette, whose table takes one scale, and whose product takes
/// one for each output channel.
std::optional<NodeId> scale_palette(Call& call, NodeId data, NodeId weight) {
  Builder& b = call.b;
  const Quantised* own = b[data].constant.compressed();
  const NodeId scale = call.in("scale");
  if (own == nullptr || own->kind != Kind::palette) return std::nullopt;
  Quantised form = *own;
  const int64_t count = element_count(block_counts(b.shape(data), form.block));
  NodeId tables =
      b.cast(b.constant({b.dtype(data), {count, form.lanes, int64_t{1} << form.bits}}, form.tables),
             DType::f32);
  if (const auto offset = call.optional_in("offset")) {
    if (b[*offset].size() != 1) return std::nullopt;
    tables = b.binary(BinaryFn::sub, tables, b.reshape(b.cast(*offset, DType::f32), {}));
  }
  if (b[scale].size() == 1) {
    form.tables =
        b[b.binary(BinaryFn::mul, tables, b.reshape(b.cast(scale, DType::f32), {}))].constant;
    return with_form(b, weight, form);
  }
  if (b[scale].size() != b.shape(data)[0] || b.shape(scale)[0] != b.shape(data)[0] ||
      call.has("offset"))
    return std::nullopt;
  // Integer entries are brought near 1, so that the sums stay within fp16.
  const double shrink = is_float(b.dtype(data)) ? 1 : 0x1p-7;
  form.tables = b[b.with_scalar(BinaryFn::mul, tables, shrink)].constant;
  const NodeId entries = b.with_scalar(BinaryFn::mul, b.cast(data, b.dtype(scale)), shrink);
  call.factors = {with_form(b, entries, form),
                  b.with_scalar(BinaryFn::div,
                                b.reshape(b.cast(scale, DType::f32), {b[scale].size()}), shrink)};
  return weight;
}

/// `scale * (data - offset)`, where both have an element for each block of the data.
NodeId shift_and_scale(Call& call, NodeId data, int bits) {
  Builder& b = call.b;
  const NodeId scale = constant_in(call, "scale");
  const Shape block = block_of(b.shape(data), b.shape(scale));
  const NodeId offset =
      call.has("offset") ? constant_in(call, "offset") : b.scalar(0, b.dtype(data));
  const bool is_plain = b[data].constant.compressed() == nullptr;
  if (is_plain && is_8_bit(b.dtype(data)) && (bits == 4 || bits == 8) &&
      b.dtype(offset) == b.dtype(data))
    return b.add(Op::dequantise, {data, scale, offset},
                 {{"block", block}, {"bits", int64_t{bits}}});

  NodeId weight = b.cast(data, DType::f32);
  if (call.has("offset"))
    weight = b.binary(BinaryFn::sub, weight, over_blocks(b, b.cast(offset, DType::f32), block));
  weight = b.cast(b.binary(BinaryFn::mul, weight, over_blocks(b, b.cast(scale, DType::f32), block)),
                  b.dtype(scale));
  if (const auto palette = scale_palette(call, data, weight)) return *palette;
  // Plain floats have no codes to lose: they are the table of a palette.
  if (!is_plain || !is_float(b.dtype(data)))
    explain_expansion(call, weight,
                      "no weight format has its codes together with such scales and offsets");
  return weight;
}

ops::Quantisation quantisation_of(const Call& call, DType codes) {
  return {ops::Parameter(call.in("scale")),
          call.has("zero_point") ? ops::Parameter(call.in("zero_point")) : ops::Parameter(0, codes),
          call.integer("axis", 0)};
}

/// The sparse operators of a chain pass on their non-zeros already spread over the mask.
NodeId spread_over(const Call& call, NodeId nonzeros, NodeId mask) {
  const Quantised* form = call.b[nonzeros].constant.compressed();
  return form != nullptr && form->density ? nonzeros : scatter_nonzeros(call.b, nonzeros, mask);
}

}  // namespace

void add_compression_operators(OperatorTable& table) {
  table["quantize"] = [](Call& c) {
    return Outputs{ops::quantise(c.b, c.in("input"),
                                 quantisation_of(c, parse_dtype(c, "output_dtype", "int8")))};
  };
  table["dequantize"] = [](Call& c) {
    return Outputs{
        ops::dequantise(c.b, c.in("input"), quantisation_of(c, c.b.dtype(c.in("input"))))};
  };
  table["constexpr_affine_dequantize"] = [](Call& c) {
    const NodeId codes = constant_in(c, "quantized_data");
    return Outputs{ops::dequantise(c.b, codes, quantisation_of(c, c.b.dtype(codes)))};
  };
  table["constexpr_cast"] = [](Call& c) {
    return Outputs{c.b.cast(c.in("source_val"), parse_dtype(c, "output_dtype", "fp32"))};
  };
  table["constexpr_blockwise_shift_scale"] = [](Call& c) {
    return Outputs{shift_and_scale(c, constant_in(c, "data"), c.bits("data"))};
  };
  table["constexpr_lut_to_dense"] = [](Call& c) {
    const NodeId tables = constant_in(c, "lut");
    if (!c.has("shape")) return Outputs{look_up(c, constant_in(c, "indices"), tables)};
    const int64_t entries = std::clamp<int64_t>(c.b[tables].size(), 2, 256);
    const NodeId codes = unpack(
        c, "indices", static_cast<int>(std::bit_width(static_cast<std::uint64_t>(entries))) - 1);
    return Outputs{
        look_up(c, codes, c.b.reshape(tables, joined(Shape(c.b.rank(codes), 1), {entries, 1})))};
  };
  table["constexpr_sparse_to_dense"] = [](Call& c) {
    const NodeId mask = c.has("shape") ? unpack(c, "mask", 1) : constant_in(c, "mask");
    const NodeId nonzeros = constant_in(c, "nonzero_data");
    const NodeId dense = spread_over(c, nonzeros, mask);
    c.factors = c.variable("nonzero_data").factors;
    return Outputs{dense == nonzeros ? dense : masked(c.b, dense, mask, c.b[nonzeros].size())};
  };
  table["constexpr_lut_to_sparse"] = [](Call& c) {
    const NodeId mask = constant_in(c, "indices_mask");
    const NodeId codes = constant_in(c, "indices_nonzero_data");
    const NodeId dense = look_up(c, scatter_nonzeros(c.b, codes, mask), constant_in(c, "lut"));
    const NodeId wide = over_blocks(c.b, mask, block_of(c.b.shape(dense), c.b.shape(mask)));
    return Outputs{
        wide, masked(c.b, dense, wide, c.b[codes].size() * (c.b[wide].size() / c.b[mask].size()))};
  };
  table["constexpr_sparse_blockwise_shift_scale"] = [](Call& c) {
    const NodeId mask = constant_in(c, "data_mask");
    const NodeId codes = constant_in(c, "nonzero_data");
    const NodeId spread = spread_over(c, codes, mask);
    const Quantised* form = c.b[spread].constant.compressed();
    const double share = form != nullptr ? form->density.value_or(1) : 1;
    const auto nonzeros = static_cast<int64_t>(static_cast<double>(c.b[codes].size()) * share);
    return Outputs{mask,
                   masked(c.b, shift_and_scale(c, spread, c.bits("nonzero_data")), mask, nonzeros)};
  };
}

}  // namespace anesim::compiler::coreml
