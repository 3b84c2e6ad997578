// A Core ML model as it is read. Both kinds of network become operations of Apple's Model
// Intermediate Language, MIL, so one importer serves them.
#pragma once

#include "anesim/compiler/frontend/coreml/message.hpp"
#include "anesim/compiler/frontend/coreml/package.hpp"

namespace anesim::compiler::coreml {

/// A constant. Integers of under 8 `bits` are held one to a byte.
struct Value {
  Type type;
  int bits = 0;
  Constant data;
  std::vector<std::string> texts;  ///< For strings, in place of the rest.
};

/// The name of a value, or else a constant.
struct Argument {
  std::string name;
  std::optional<Value> value;
};

struct Operation;

struct Block {
  std::vector<std::string> inputs;
  std::vector<Operation> operations;
  std::vector<std::string> outputs;
};

struct Operation {
  std::string type;
  std::string name;
  std::map<std::string, std::vector<Argument>> inputs;  ///< With its attributes.
  std::vector<std::string> outputs;
  std::vector<Block> blocks;
  std::optional<Type> declared;  ///< Of its first output. An open dimension is -1.
};

/// An input, an output or a state, as the model's description has it.
struct Feature {
  std::string name;
  std::optional<DType> dtype;  ///< A label or a dictionary has none.
  Shape shape;                 ///< The default one.
  std::vector<Shape> shapes;   ///< The others that it may have, if they are enumerated.
  std::vector<std::pair<int64_t, int64_t>> ranges;  ///< For each axis, if it has ranges.
  bool is_image = false;
  bool is_bgr = false;
};

/// One network. It takes its inputs from the earlier stages of a pipeline by name.
struct Stage {
  Block block;
  std::vector<DType> input_dtypes;  ///< As an ML program computes with them.
  std::vector<Feature> outputs;
};

struct Function {
  std::vector<Feature> inputs;
  std::vector<Feature> outputs;
  std::vector<Feature> states;
  std::vector<Stage> stages;
};

struct Model {
  std::map<std::string, Function> functions;
  std::string default_function;

  /// An empty name is the default's. Refuses an unknown one.
  const Function& function(const std::string& name) const;
};

Model read_model(const Package& package);

/// One function of a `Program` message.
Stage read_program(const Message& program, const std::string& function, const FileFinder& find);

/// The record at `offset` of a `weight.bin`, which must hold a value of this type.
Value read_blob(const Storage& file, int64_t offset, Value value);

/// Little-endian elements, which are packed if they have under 8 bits. Refuses another size.
Value with_bytes(Value value, const Storage& bytes);

/// A `NeuralNetwork` message, or a classifier or a regressor, which extend it.
Stage read_neural_network(const Message& network, const Function& interface,
                          const Message& description);

}  // namespace anesim::compiler::coreml
