// Reads an ML program, and the constants in its `weight.bin`.
#include <cstring>

#include "anesim/compiler/frontend/coreml/model.hpp"
#include "anesim/compiler/frontend/ops/packed.hpp"
#include "anesim/compiler/ir/fold_budget.hpp"

namespace anesim::compiler::coreml {
namespace {

struct MilType {
  int code;
  int blob_code;  ///< `weight.bin` has numbers of its own. It is 0 for a type that is never there.
  DType dtype;
  int bits = 0;
};

constexpr int kString = 2;

// clang-format off
constexpr auto kMilTypes = std::to_array<MilType>({
    {1, 0, DType::boolean}, {10, 1, DType::f16}, {11, 2, DType::f32}, {12, 0, DType::f64}, {13, 5, DType::bf16},
    {21, 4, DType::i8}, {22, 6, DType::i16}, {23, 14, DType::i32}, {24, 0, DType::i64}, {25, 8, DType::i8, 4},
    {31, 3, DType::u8}, {32, 7, DType::u16}, {33, 15, DType::u32}, {34, 0, DType::u64}, {35, 11, DType::u8, 4},
    {36, 10, DType::u8, 2}, {37, 9, DType::u8, 1}, {38, 13, DType::u8, 6}, {39, 12, DType::u8, 3},
    {40, 16, DType::f8e4m3}, {41, 17, DType::f8e5m2}});
// clang-format on

/// The `TensorType` of a `ValueType`, which may wrap it as a state.
Message tensor_type(const Message& type) {
  constexpr int kState = 5;
  return (type.has(kState) ? type.child(kState).child(1) : type).child(1);
}

/// A value without its data. There is none for a string, a list or a dictionary.
std::optional<Value> typed_value(const Message& type) {
  const Message tensor = tensor_type(type);
  const auto* found = std::ranges::find(kMilTypes, tensor.integer(1), &MilType::code);
  if (found == kMilTypes.end()) return std::nullopt;
  Value value{{found->dtype}, found->bits};
  for (const Message& dimension : tensor.children(3))
    value.type.shape.push_back(dimension.has(1) ? dimension.child(1).integer(1) : -1);
  return value;
}

class ProgramReader {
 public:
  explicit ProgramReader(const FileFinder& find) : find_(find) {}

  Block read_block(const Message& message, int depth) {
    if (depth > kDeepestBlock) refuse("its blocks nest deeper than the limit of {}", kDeepestBlock);
    Block block{.outputs = message.texts(2)};
    for (const Message& input : message.children(1)) block.inputs.push_back(input.text(1));
    for (const Message& operation : message.children(3))
      block.operations.push_back(read_operation(operation, depth));
    return block;
  }

 private:
  Operation read_operation(const Message& message, int depth) {
    enum : std::uint8_t { kType = 1, kInputs = 2, kOutputs = 3, kBlocks = 4, kAttributes = 5 };
    if (++operations_ > kMostNodes)
      refuse("it has more than the limit of {} operations", kMostNodes);
    Operation operation{message.text(kType)};
    for (const Message& output : message.children(kOutputs)) {
      const auto declared = typed_value(output.child(2));
      if (declared && operation.outputs.empty()) operation.declared = declared->type;
      operation.outputs.push_back(output.text(1));
    }
    operation.name = operation.outputs.empty() ? operation.type : operation.outputs[0];
    within(fmt::format("'{}'", printable(operation.name)), [&] {
      for (const Message& entry : message.children(kInputs)) {
        for (const Message& binding : entry.child(2).children(1)) {
          operation.inputs[entry.text(1)].push_back(
              binding.has(2) ? Argument{{}, read_value(binding.child(2), operation.name)}
                             : Argument{binding.text(1)});
        }
      }
      for (const Message& entry : message.children(kAttributes)) {
        Value value = read_value(entry.child(2), operation.name);
        if (entry.text(1) != "name")
          operation.inputs[entry.text(1)] = {{{}, std::move(value)}};
        else if (!value.texts.empty())
          operation.name = value.texts[0];
      }
    });
    for (const Message& block : message.children(kBlocks))
      operation.blocks.push_back(read_block(block, depth + 1));
    return operation;
  }

  Value read_value(const Message& message, const std::string& name) {
    enum : std::uint8_t { kType = 2, kImmediate = 3, kBlob = 5, kList = 3 };
    const Message immediate = message.child(kImmediate);
    if (immediate.has(kList)) return read_list(immediate.child(kList).children(1));
    std::optional<Value> value = typed_value(message.child(kType));
    if (!value)
      return {.texts = tensor_type(message.child(kType)).integer(1) == kString
                           ? strings_of(immediate)
                           : std::vector<std::string>{}};
    check_tensor_size(value->type.shape);
    if (!message.has(kBlob)) return with_elements(*value, immediate.child(1));

    constexpr std::string_view kRoot = "@model_path/";
    const std::string file = message.child(kBlob).text(1);
    const std::string path = file.substr(file.starts_with(kRoot) ? kRoot.size() : 0);
    if (const std::optional<Storage> bytes = find_(path))
      return within(printable(path),
                    [&] { return read_blob(*bytes, message.child(kBlob).integer(2), *value); });
    value->data = Constant::missing(name, fmt::format("its file '{}' is absent", printable(path)));
    return *value;
  }

  static std::vector<std::string> strings_of(const Message& immediate) {
    return immediate.child(1).child(4).texts(1);
  }

  /// The only lists are a classifier's labels, which are strings or integers.
  static Value read_list(const std::vector<Message>& items) {
    Value list;
    Shape numbers;
    for (const Message& item : items) {
      const Message tensor = item.child(3).child(1);
      std::ranges::copy(tensor.child(4).texts(1), std::back_inserter(list.texts));
      std::ranges::copy(tensor.child(tensor.has(2) ? 2 : 5).integers(1),
                        std::back_inserter(numbers));
    }
    list.type = {DType::i64, {std::ssize(numbers)}};
    if (list.texts.empty()) list.data = Constant(Tensor::of(list.type.shape, numbers));
    return list;
  }

  static Value with_elements(const Value& value, const Message& tensor) {
    enum : std::uint8_t { kFloats = 1, kDoubles = 6, kBytes = 7 };
    const int kind = tensor.which();
    const Message list = tensor.child(kind);
    if (kind == kBytes || kind == 0) return with_bytes(value, list.bytes(1));
    Tensor elements;
    if (kind == kFloats || kind == kDoubles) {
      const DType dtype = kind == kFloats ? DType::f32 : DType::f64;
      elements = with_bytes({{dtype, value.type.shape}}, list.reals(1)).data.value();
    } else {
      const Shape integers = list.integers(1);
      if (std::ssize(integers) != element_count(value.type.shape))
        refuse("it has {} elements for the shape {}", integers.size(),
               format_shape(value.type.shape));
      elements = Tensor::of(value.type.shape, integers);
    }
    return {value.type, value.bits, Constant(elements.cast(value.type.dtype))};
  }

  const FileFinder& find_;
  int64_t operations_ = 0;
};

/// The value for `key` in a map field.
std::optional<Message> entry_of(const Message& message, int number, const std::string& key) {
  for (const Message& entry : message.children(number)) {
    if (entry.text(1) == key) return entry.child(2);
  }
  return std::nullopt;
}

}  // namespace

Value with_bytes(Value value, const Storage& bytes) {
  check_tensor_size(value.type.shape);
  const int64_t count = element_count(value.type.shape);
  const int64_t needed =
      value.bits > 0 ? ceil_div(count * value.bits, 8) : count * size_of(value.type.dtype);
  if (bytes.size() != needed)
    refuse("it has {} bytes of data, and the shape {} takes {}", bytes.size(),
           format_shape(value.type.shape), needed);
  const bool is_flag = value.type.dtype == DType::boolean;
  const Type stored = value.bits > 0
                          ? Type{DType::u8, {needed}}
                          : Type{is_flag ? DType::u8 : value.type.dtype, value.type.shape};
  value.data = Constant::deferred([=] {
    FoldBudget::earn(count);
    const Tensor elements = Tensor::over(bytes, stored.dtype, stored.shape);
    return is_flag ? elements.cast(DType::boolean) : elements;
  });
  if (value.bits > 0) value.data = ops::unpacked(value.data, value.type, value.bits);
  return value;
}

Value read_blob(const Storage& file, int64_t offset, Value value) {
  struct Record {
    std::uint32_t sentinel;
    std::uint32_t dtype;
    int64_t size;
    int64_t offset;
  } record{};
  const auto part = [&](int64_t start, int64_t size) {
    if (start < 0 || size < 0 || start > file.size() || size > file.size() - start)
      refuse("a value lies beyond its {} bytes, so it is damaged or cut short", file.size());
    return file.slice(start, size);
  };
  std::memcpy(&record, part(offset, sizeof record).data(), sizeof record);
  if (record.sentinel != 0xdeadbeef)
    refuse("it has no value at offset {}, so it is another model's, or damaged", offset);
  const auto* type =
      std::ranges::find(kMilTypes, static_cast<int>(record.dtype), &MilType::blob_code);
  if (type == kMilTypes.end() || type->dtype != value.type.dtype || type->bits != value.bits)
    refuse("its value at offset {} has another type than the program says", offset);
  return with_bytes(std::move(value), part(record.offset, record.size));
}

Stage read_program(const Message& program, const std::string& function, const FileFinder& find) {
  enum : std::uint8_t { kInputs = 1, kOpset = 2, kBlocks = 3 };
  const std::optional<Message> found = entry_of(program, 2, function);
  const auto block = found ? entry_of(*found, kBlocks, found->text(kOpset)) : std::nullopt;
  if (!found || !block) refuse("its program lacks the function '{}'", printable(function));
  Stage stage{ProgramReader(find).read_block(*block, 0)};
  stage.block.inputs.clear();
  for (const Message& input : found->children(kInputs)) {
    stage.block.inputs.push_back(input.text(1));
    stage.input_dtypes.push_back(typed_value(input.child(2)).value_or(Value{}).type.dtype);
  }
  return stage;
}

}  // namespace anesim::compiler::coreml
