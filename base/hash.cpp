#include "anesim/base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>
#include <vector>

#include "anesim/base/error.hpp"

namespace anesim {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t hash_file(const std::filesystem::path& path, std::uint64_t seed) {
  XXH3_state_t state{};
  XXH3_64bits_reset_withSeed(&state, seed);
  std::ifstream file(path, std::ios::binary);
  std::vector<char> chunk(1U << 18U);
  while (file.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    XXH3_64bits_update(&state, chunk.data(), file.gcount());
  }
  if (!file.eof()) refuse("cannot read {}", path.string());
  return XXH3_64bits_digest(&state);
}

}  // namespace anesim
