// A Protobuf message that is read by field number. Its bytes are not copied, so the weights of an
// older model stay in the mapped file. The numbers are those of coremltools'
// mlmodel/format/*.proto.
#pragma once

#include <optional>
#include <vector>

#include "anesim/base/shape.hpp"
#include "anesim/base/storage.hpp"

namespace anesim::compiler::coreml {

/// As in proto3, an absent field reads as 0, as empty, or as a message without fields.
class Message {
 public:
  Message() = default;
  /// Refuses bytes that are not a message.
  explicit Message(Storage bytes);

  bool has(int number) const;
  /// The number of its first field that is at least `least`, which tells the case of a `oneof`.
  int which(int least = 1) const;

  int64_t integer(int number) const;
  bool flag(int number) const { return integer(number) != 0; }
  float real(int number) const;
  Storage bytes(int number) const;
  std::string text(int number) const { return std::string(bytes(number).text()); }
  Message child(int number) const { return Message(bytes(number)); }

  // These read repeated fields, packed or not.
  Shape integers(int number) const;
  std::vector<std::string> texts(int number) const;
  std::vector<Message> children(int number) const;
  /// The little-endian bytes of the floats or doubles.
  Storage reals(int number) const;

 private:
  struct Field {
    int number = 0;
    bool is_varint = false;
    std::uint64_t varint = 0;
    std::string_view bytes;
  };

  Storage storage_of(const Field& field) const;

  Storage bytes_;
  std::vector<Field> fields_;
};

}  // namespace anesim::compiler::coreml
