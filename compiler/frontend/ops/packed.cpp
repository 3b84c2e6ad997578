#include "anesim/compiler/frontend/ops/packed.hpp"

namespace anesim::compiler::ops {

Constant unpacked(const Constant& bytes, const Type& type, int bits) {
  if (!bytes.has_value()) return bytes;
  const auto compute = [=] {
    const std::vector<std::uint8_t> packed = bytes.value().to_vector<std::uint8_t>();
    const int sign = type.dtype == DType::i8 ? 1 << (bits - 1) : 0;
    Tensor integers(DType::u8, type.shape);
    int64_t position = 0;
    for (std::uint8_t& integer : integers.elements<std::uint8_t>()) {
      const int next = position % 8 + bits > 8 ? packed.at(position / 8 + 1) << 8 : 0;
      const int field = (next | packed.at(position / 8)) >> position % 8 & ((1 << bits) - 1);
      integer = static_cast<std::uint8_t>((field ^ sign) - sign);
      position += bits;
    }
    return integers.cast(type.dtype);
  };
  return Constant::deferred(compute, !bytes.is_known());
}

}  // namespace anesim::compiler::ops
