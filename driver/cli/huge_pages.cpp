// Puts the start of the heap in huge pages. A short run would otherwise spend an eighth of its time
// on page faults.
#ifdef ANESIM_MIMALLOC
#include <mimalloc.h>
#include <sys/mman.h>

#include <memory>

namespace anesim::cli {
namespace {

void start_heap_in_huge_pages() {
  // This is the size and the alignment of one of mimalloc's segments.
  constexpr std::size_t kSegment = 32 << 20;
  std::size_t room = 2 * kSegment;
  void* start = ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return;
  std::align(kSegment, kSegment, start, room);
  ::madvise(start, kSegment, MADV_HUGEPAGE);
  mi_manage_os_memory(start, kSegment, /*is_committed=*/true, /*is_large=*/false, /*is_zero=*/true,
                      /*numa_node=*/-1);
}

// It must run before the shared libraries start, since SystemC then clears 3 MiB of the heap.
[[gnu::section(".preinit_array"), gnu::used]] constexpr auto kAtStart = &start_heap_in_huge_pages;

}  // namespace
}  // namespace anesim::cli
#endif
