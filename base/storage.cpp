#include "anesim/base/storage.hpp"

#include <algorithm>
#include <cstdlib>

#include "anesim/base/error.hpp"
#include "anesim/base/units.hpp"

namespace anesim {

Storage Storage::zeros(std::int64_t size) {
  void* memory = std::calloc(std::max<std::int64_t>(size, 1), 1);
  if (memory == nullptr) refuse("this machine cannot provide {} of memory", Bytes(size));
  return {{static_cast<std::byte*>(memory), static_cast<std::size_t>(size)},
          std::shared_ptr<void>(memory, std::free)};
}

Storage Storage::copy_of(std::string_view bytes) {
  Storage storage = zeros(std::ssize(bytes));
  std::ranges::copy(bytes, reinterpret_cast<char*>(storage.data()));
  return storage;
}

Storage Storage::slice(std::int64_t offset, std::int64_t length) const {
  if (offset < 0 || length < 0 || offset > size() || length > size() - offset) {
    refuse("the data is cut short: {} bytes are needed at offset {}, but it ends at {}", length,
           offset, size());
  }
  return {bytes_.subspan(offset, length), owner_};
}

}  // namespace anesim
