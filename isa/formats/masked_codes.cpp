#include "anesim/isa/formats/masked_codes.hpp"

#include <cmath>

#include "anesim/isa/formats/tile_arrays.hpp"

namespace anesim::isa {

std::vector<BitArray> mask_codes(std::vector<BitArray> arrays, const Tensor& mask,
                                 const MatrixTile& tile) {
  BitArray bits = narrow_array("mask", mask, tile, 1);
  std::vector<std::uint32_t>& codes = arrays.back().elements;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    codes[kept] = codes[i];
    kept += bits.elements[i];
  }
  codes.resize(kept);
  arrays.insert(arrays.begin(), std::move(bits));
  return arrays;
}

void decode_masked(std::span<const std::byte> bytes, int bits, const Tensor& weights,
                   const std::function<void(BitReader&)>& decode) {
  BitReader reader(bytes);
  const BitView mask = reader.take(weights.size(), 1, "mask");
  const int64_t kept = mask.set_bits();
  const int64_t between = std::ssize(bytes) - std::ssize(mask.bytes()) - packed_bytes(kept, bits);
  const BitView parameters = reader.take(std::max<int64_t>(between, 0), 8, "parameters");
  const BitView codes = reader.take(kept, bits, "codes");

  // With a code of 0 in each gap, it is a tile of the format without a mask.
  BitArray all{"codes", bits, std::vector<std::uint32_t>(weights.size())};
  for (int64_t i = 0, next = 0; i < weights.size(); ++i)
    all.elements[i] = mask[i] != 0 ? codes[next++] : 0;
  const std::string plain = std::string(reinterpret_cast<const char*>(parameters.bytes().data()),
                                        parameters.bytes().size()) +
                            pack({&all, 1});
  BitReader plain_reader(std::as_bytes(std::span(plain)));
  decode(plain_reader);
  plain_reader.finish();
  const auto decoded = weights.elements<Half>();
  for (int64_t i = 0; i < weights.size(); ++i) {
    if (mask[i] == 0) decoded[i] = half_from_bits(0);
  }
}

EncodedSize masked_size(const EncodedSize& plain, int bits, double density) {
  const int64_t kept = std::llround(static_cast<double>(plain.values) * density);
  return {plain.bytes + Bytes(packed_bytes(plain.values, 1) + packed_bytes(kept, bits) -
                              packed_bytes(plain.values, bits)),
          kept};
}

}  // namespace anesim::isa
