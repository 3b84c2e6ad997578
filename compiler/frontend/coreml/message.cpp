#include "anesim/compiler/frontend/coreml/message.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <cstring>
#include <ranges>

#include "anesim/base/error.hpp"

namespace anesim::compiler::coreml {
namespace {

using google::protobuf::io::CodedInputStream;

CodedInputStream stream_of(std::string_view bytes) {
  if (bytes.size() > INT32_MAX) refuse("it is over Protobuf's limit of 2 GB");
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

void need_whole(bool is_whole) {
  if (!is_whole) refuse("it is not a Core ML model, or it is damaged or cut short");
}

}  // namespace

Message::Message(Storage bytes) : bytes_(std::move(bytes)) {
  enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  CodedInputStream stream = stream_of(bytes_.text());
  while (stream.CurrentPosition() < bytes_.size()) {
    const std::uint32_t tag = stream.ReadTag();
    const std::uint32_t type = tag & 7U;
    Field field{static_cast<int>(tag >> 3U), type == kVarint};
    need_whole(field.number > 0 && (type <= kDelimited || type == kFixed32));
    if (type == kVarint || type == kDelimited) need_whole(stream.ReadVarint64(&field.varint));
    if (type != kVarint) {
      const std::uint64_t size = type == kDelimited ? field.varint : (type == kFixed32 ? 4 : 8);
      field.bytes = bytes_.text().substr(stream.CurrentPosition(), size);
      need_whole(field.bytes.size() == size && stream.Skip(static_cast<int>(size)));
    }
    fields_.push_back(field);
  }
}

Storage Message::storage_of(const Field& field) const {
  need_whole(!field.is_varint);
  return bytes_.slice(field.bytes.data() - bytes_.text().data(), std::ssize(field.bytes));
}

bool Message::has(int number) const {
  return std::ranges::count(fields_, number, &Field::number) > 0;
}

int Message::which(int least) const {
  const auto found =
      std::ranges::find_if(fields_, [&](const Field& field) { return field.number >= least; });
  return found == fields_.end() ? 0 : found->number;
}

int64_t Message::integer(int number) const {
  const Shape all = integers(number);
  return all.empty() ? 0 : all.back();
}

float Message::real(int number) const {
  const Storage found = bytes(number);
  float value = 0;
  if (found.size() == sizeof value) std::memcpy(&value, found.data(), sizeof value);
  return value;
}

Storage Message::bytes(int number) const {
  Storage last;
  for (const Field& field : fields_) {
    if (field.number == number) last = storage_of(field);
  }
  return last;
}

Shape Message::integers(int number) const {
  Shape values;
  for (const Field& field : fields_) {
    if (field.number != number) continue;
    if (field.is_varint) values.push_back(static_cast<int64_t>(field.varint));
    CodedInputStream packed = stream_of(field.bytes);
    for (std::uint64_t value = 0; packed.CurrentPosition() < std::ssize(field.bytes);) {
      need_whole(packed.ReadVarint64(&value));
      values.push_back(static_cast<int64_t>(value));
    }
  }
  return values;
}

std::vector<std::string> Message::texts(int number) const {
  std::vector<std::string> found;
  for (const Field& field : fields_) {
    if (field.number == number) found.emplace_back(storage_of(field).text());
  }
  return found;
}

std::vector<Message> Message::children(int number) const {
  std::vector<Message> found;
  for (const Field& field : fields_) {
    if (field.number == number) found.emplace_back(storage_of(field));
  }
  return found;
}

Storage Message::reals(int number) const {
  if (std::ranges::count(fields_, number, &Field::number) <= 1) return bytes(number);
  std::string joined;
  for (const std::string& part : texts(number)) joined += part;
  return Storage::copy_of(joined);
}

}  // namespace anesim::compiler::coreml
