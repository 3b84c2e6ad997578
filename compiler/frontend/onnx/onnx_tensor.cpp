// Reads TensorProto messages.
#include "anesim/base/file.hpp"
#include "anesim/compiler/frontend/external_files.hpp"
#include "anesim/compiler/frontend/onnx/onnx_proto.hpp"
#include "anesim/compiler/frontend/ops/packed.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler {
namespace {

namespace fs = std::filesystem;

struct OnnxType {
  std::string_view name;
  std::optional<DType> dtype;
};

// By code. The installed ONNX knows only the first 17.
constexpr auto kTypes = std::to_array<OnnxType>({{"undefined"},
                                                 {"float", DType::f32},
                                                 {"uint8", DType::u8},
                                                 {"int8", DType::i8},
                                                 {"uint16", DType::u16},
                                                 {"int16", DType::i16},
                                                 {"int32", DType::i32},
                                                 {"int64", DType::i64},
                                                 {"string"},
                                                 {"bool", DType::boolean},
                                                 {"float16", DType::f16},
                                                 {"double", DType::f64},
                                                 {"uint32", DType::u32},
                                                 {"uint64", DType::u64},
                                                 {"complex64"},
                                                 {"complex128"},
                                                 {"bfloat16", DType::bf16},
                                                 {"float8e4m3fn"},
                                                 {"float8e4m3fnuz"},
                                                 {"float8e5m2"},
                                                 {"float8e5m2fnuz"},
                                                 {"uint4"},
                                                 {"int4"},
                                                 {"float4e2m1"},
                                                 {"float8e8m0"},
                                                 {"uint2"},
                                                 {"int2"}});

constexpr int64_t kUint4 = 21;
constexpr int64_t kInt4 = 22;

Constant from_bytes(const Storage& bytes, const Type& type) {
  const int64_t needed = checked_mul(element_count(type.shape), size_of(type.dtype));
  if (bytes.size() != needed) {
    refuse("it has {} bytes of data, and {} {} takes {}", bytes.size(), name_of(type.dtype),
           format_shape(type.shape), needed);
  }
  return Constant::deferred([bytes, type] {
    FoldBudget::earn(element_count(type.shape));
    return Tensor::over(bytes, type.dtype, type.shape);
  });
}

template <class T, class Field>
Tensor from_field(const Field& field) {
  return Tensor::of<T>({field.size()}, std::vector<T>(field.begin(), field.end()));
}

/// Values that are not in `raw_data` are in the narrowest field that holds them.
Tensor listed_values(const onnx::TensorProto& proto, DType dtype) {
  switch (dtype) {
    case DType::f32: return from_field<float>(proto.float_data());
    case DType::f64: return from_field<double>(proto.double_data());
    case DType::i64: return from_field<int64_t>(proto.int64_data());
    case DType::u32:
    case DType::u64: return from_field<std::uint64_t>(proto.uint64_data()).cast(dtype);
    case DType::f16:
    case DType::bf16: return from_field<std::int32_t>(proto.int32_data()).cast(DType::u16);
    case DType::f8e4m3:
    case DType::f8e5m2: return from_field<std::int32_t>(proto.int32_data()).cast(DType::u8);
    case DType::i8:
    case DType::i16:
    case DType::i32:
    case DType::u8:
    case DType::u16:
    case DType::boolean: return from_field<std::int32_t>(proto.int32_data()).cast(dtype);
  }
  throw std::logic_error("a dtype is out of range");
}

}  // namespace

DType dtype_from_onnx(int64_t code) {
  if (code < 0 || code >= std::ssize(kTypes))
    refuse("the element type number {} is not supported", code);
  const OnnxType& type = kTypes[code];
  if (!type.dtype)
    refuse("the element type {} is not supported; convert it to a float, integer or bool type",
           type.name);
  return *type.dtype;
}

bool is_four_bit(int64_t code) { return code == kUint4 || code == kInt4; }

DType storage_from_onnx(int64_t code) {
  if (!is_four_bit(code)) return dtype_from_onnx(code);
  return code == kInt4 ? DType::i8 : DType::u8;
}

Constant TensorReader::read_external(const onnx::TensorProto& proto, const Type& type,
                                     const std::string& name) {
  std::map<std::string, std::string> entries{{"offset", "0"}, {"length", "0"}};
  for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
  const std::string& location = entries["location"];
  if (path_.empty() || location.empty()) return Constant::missing(name, "the model is weight-free");
  const auto [file, is_new] = external_.try_emplace(location);
  if (is_new) file->second = open_beside(path_, location);
  const std::optional<Storage>& bytes = file->second;
  if (!bytes) return Constant::missing(name, fmt::format("its file '{}' is absent", location));
  const int64_t length = checked_mul(element_count(type.shape), size_of(type.dtype));
  return within(location, [&] {
    // Writers give 0 for a length that they do not state, and some round it up.
    const int64_t stated = parse_integer(entries["length"]);
    const Storage part =
        bytes->slice(parse_integer(entries["offset"]), stated == 0 ? length : stated);
    return from_bytes(part.slice(0, length), type);
  });
}

OnnxTensor TensorReader::read(const onnx::TensorProto& proto, const std::string& name) {
  OnnxTensor tensor{{DType::f32, {proto.dims().begin(), proto.dims().end()}}};
  try {
    tensor.type.dtype = storage_from_onnx(proto.data_type());
  } catch (const Error& error) {
    tensor.unsupported = error.what();
    return tensor;
  }
  tensor.four_bit = is_four_bit(proto.data_type());
  Type type = tensor.type;
  tensor.value = within(fmt::format("tensor '{}'", name), [&] {
    if (std::ranges::any_of(type.shape, [](int64_t size) { return size < 0; }))
      refuse("it has a negative size");
    check_tensor_size(type.shape);
    if (tensor.four_bit) type = {DType::u8, {ceil_div(element_count(type.shape), 2)}};
    if (proto.data_location() == onnx::TensorProto::EXTERNAL)
      return read_external(proto, type, name);
    if (!proto.raw_data().empty()) return from_bytes(Storage::copy_of(proto.raw_data()), type);
    if (const auto place = split(proto.doc_string(), ',');
        place.size() == 2 && place[0].starts_with('@')) {
      return from_bytes(file_.slice(parse_integer(place[0].substr(1)), parse_integer(place[1])),
                        type);
    }
    const Tensor listed = listed_values(proto, type.dtype);
    if (listed.size() == 0 && element_count(type.shape) > 0)
      return Constant::missing(name, "it has a shape and no data");
    return from_bytes(listed.bytes(), type);
  });
  if (tensor.four_bit) tensor.value = ops::unpacked(tensor.value, tensor.type, 4);
  return tensor;
}

Tensor read_onnx_tensor(const Storage& file) {
  onnx::TensorProto proto;
  if (file.size() > INT32_MAX ||
      !proto.ParseFromArray(file.data(), static_cast<int>(file.size())) || !proto.has_data_type()) {
    refuse("it is neither a .npy file nor an ONNX tensor; write it with numpy.save()");
  }
  const OnnxTensor tensor = TensorReader(file, {}).read(proto, proto.name());
  if (!tensor.unsupported.empty()) refuse("{}", tensor.unsupported);
  return tensor.value.value();
}

}  // namespace anesim::compiler
