// The files of configs/, compiled into the library so that every install finds them.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace anesim {

struct BundledFile {
  std::string_view folder;  ///< `targets`, `models` or `language_models`
  std::string_view name;    ///< Without its extension.
  std::string_view bytes;
};

/// Defined by the source that cmake/Bundle.cmake generates.
std::span<const BundledFile> bundled_files();

inline std::vector<std::string_view> bundled_names(std::string_view folder) {
  std::vector<std::string_view> found;
  for (const BundledFile& file : bundled_files()) {
    if (file.folder == folder) found.push_back(file.name);
  }
  std::ranges::sort(found);
  return found;
}

inline std::optional<std::string_view> find_bundled(std::string_view folder,
                                                    std::string_view name) {
  for (const BundledFile& file : bundled_files()) {
    if (file.folder == folder && file.name == name) return file.bytes;
  }
  return std::nullopt;
}

}  // namespace anesim
