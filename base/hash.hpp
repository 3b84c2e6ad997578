// XXH3, for checksums and for telling one model from another.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace anesim {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

/// Equal to `hash_bytes` of the contents, but holds only a small part of them at a time.
std::uint64_t hash_file(const std::filesystem::path& path, std::uint64_t seed = 0);

}  // namespace anesim
