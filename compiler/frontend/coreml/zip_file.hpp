// A zip archive that is already in memory.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "anesim/base/limits.hpp"
#include "anesim/base/storage.hpp"

namespace anesim::compiler::coreml {

class ZipFile {
 public:
  explicit ZipFile(Storage bytes);

  /// A damaged archive has none. The shadow copies that macOS adds are left out.
  std::vector<std::filesystem::path> names() const;

  std::optional<Storage> read(const std::string& name);

 private:
  struct Entry {
    std::uint64_t offset;  ///< Where the archive's directory describes it.
    std::uint64_t size;
  };

  void list_entries();

  Storage bytes_;
  std::unique_ptr<void, int (*)(void*)> archive_;
  std::map<std::string, Entry> entries_;
  int64_t room_ = kMostUnpackedBytes;
};

}  // namespace anesim::compiler::coreml
