#include "anesim/base/strided_copy.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace anesim {
namespace {

/// `Run` is the run length in bytes where a fixed size lets memcpy become one move, or else 0.
template <std::size_t Run>
void copy_runs(std::byte* to, const std::byte* from, std::span<const CopyLoop> loops,
               std::size_t run) {
  const CopyLoop loop = loops.back();
  for (std::int64_t i = 0; i < loop.count; ++i) {
    if (loops.size() == 1) {
      std::memcpy(to + i * loop.to_stride, from + i * loop.from_stride, Run == 0 ? run : Run);
    } else {
      copy_runs<Run>(to + i * loop.to_stride, from + i * loop.from_stride,
                     loops.first(loops.size() - 1), run);
    }
  }
}

}  // namespace

void strided_copy(std::byte* to, const std::byte* from, std::span<CopyLoop> loops,
                  std::int64_t element_size) {
  if (std::ranges::any_of(loops, [](const CopyLoop& loop) { return loop.count == 0; })) return;
  std::ranges::sort(loops, {}, [](const CopyLoop& loop) { return std::abs(loop.to_stride); });

  std::int64_t run = element_size;
  std::size_t kept = 0;
  for (const CopyLoop loop : loops) {
    if (loop.count == 1) continue;
    CopyLoop* inner = kept > 0 ? &loops[kept - 1] : nullptr;
    if (inner == nullptr && loop.to_stride == run && loop.from_stride == run) {
      run *= loop.count;
    } else if (inner != nullptr && loop.to_stride == inner->to_stride * inner->count &&
               loop.from_stride == inner->from_stride * inner->count) {
      inner->count *= loop.count;
    } else {
      loops[kept++] = loop;
    }
  }

  if (kept == 0) {
    std::memcpy(to, from, run);
  } else if (run == 2) {
    copy_runs<2>(to, from, loops.first(kept), run);
  } else if (run == 4) {
    copy_runs<4>(to, from, loops.first(kept), run);
  } else {
    copy_runs<0>(to, from, loops.first(kept), run);
  }
}

}  // namespace anesim
