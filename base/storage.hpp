// A shared block of bytes: heap memory, a mapped file, or memory that someone else owns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace anesim {

class Storage {
 public:
  Storage() = default;

  /// `owner` keeps `bytes` alive; it may be null for static data.
  Storage(std::span<std::byte> bytes, std::shared_ptr<void> owner)
      : bytes_(bytes), owner_(std::move(owner)) {}

  /// Pages of a large block take no memory until they are written.
  static Storage zeros(std::int64_t size);
  static Storage copy_of(std::string_view bytes);

  std::byte* data() const { return bytes_.data(); }
  std::int64_t size() const { return std::ssize(bytes_); }
  std::string_view text() const { return {reinterpret_cast<const char*>(data()), bytes_.size()}; }

  /// Shares the bytes; refuses a range that leaves them.
  Storage slice(std::int64_t offset, std::int64_t length) const;

 private:
  std::span<std::byte> bytes_;
  std::shared_ptr<void> owner_;
};

}  // namespace anesim
