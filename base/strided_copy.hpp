// The one loop nest that moves elements between two strided layouts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace anesim {

/// One loop of the nest. Strides are in bytes, and may be zero or negative.
struct CopyLoop {
  std::int64_t count;
  std::int64_t to_stride;
  std::int64_t from_stride;
};

/// Reorders and merges `loops` in place, so that contiguous runs move with one memcpy.
void strided_copy(std::byte* to, const std::byte* from, std::span<CopyLoop> loops,
                  std::int64_t element_size);

}  // namespace anesim
