// Files that gzip has compressed.
#pragma once

#include <string>
#include <string_view>

namespace anesim {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Refuses data that is damaged or cut short, or that grows past `kMostUnpackedBytes`.
std::string gunzip(std::string_view bytes);

}  // namespace anesim
