#include "anesim/isa/formats/bit_array.hpp"

namespace anesim::isa {

std::string pack(std::span<const BitArray> arrays) {
  int64_t size = 0;
  for (const BitArray& array : arrays) size += packed_bytes(std::ssize(array.elements), array.bits);
  std::string bytes(size, '\0');
  char* out = bytes.data();
  for (const BitArray& array : arrays) {
    const int bits = array.bits;
    std::uint64_t pending = 0;
    int held = 0;
    for (const std::uint64_t element : array.elements) {
      pending |= element << held;
      held += bits;
      if (held < 32) continue;
      std::memcpy(out, &pending, 4);
      out += 4;
      pending >>= 32U;
      held -= 32;
    }
    for (; held > 0; held -= 8, pending >>= 8U) *out++ = static_cast<char>(pending);
  }
  return bytes;
}

int64_t BitView::set_bits() const {
  int64_t count = 0;
  for (const std::byte byte : bytes_) count += std::popcount(static_cast<unsigned char>(byte));
  return count;
}

BitView BitReader::take(int64_t count, int bits, std::string_view what) {
  const int64_t size = packed_bytes(count, bits);
  if (size > std::ssize(rest_)) {
    refuse("it is cut short: {} bytes are left for {} of {}", rest_.size(), size, what);
  }
  const auto bytes = rest_.first(size);
  rest_ = rest_.subspan(size);
  const int64_t used = count * bits % 8;
  if (used != 0 && (bytes.back() >> used) != std::byte{0}) {
    refuse("the padding after its {} is not zero", what);
  }
  return {bytes, bits};
}

void BitReader::finish() const {
  if (!rest_.empty()) refuse("{} bytes are left over", rest_.size());
}

}  // namespace anesim::isa
