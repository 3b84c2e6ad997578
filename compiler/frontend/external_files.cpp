#include "anesim/compiler/frontend/external_files.hpp"

#include "anesim/base/error.hpp"
#include "anesim/base/file.hpp"

namespace anesim::compiler {
namespace {

namespace fs = std::filesystem;

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

/// A hub's cache links both the model and its data into one folder of blobs, so that counts too.
std::optional<Storage> open_beside(const fs::path& model, const std::string& location) {
  const fs::path folder = fs::absolute(model).parent_path();
  const fs::path path = folder / location;
  const bool plain = is_inside(path.lexically_normal(), folder.lexically_normal());
  std::error_code ignored;
  if (plain && !fs::exists(path, ignored)) return std::nullopt;
  const fs::path real = plain ? fs::canonical(path, ignored) : path;
  if (!plain || (!is_inside(real, fs::canonical(folder, ignored)) &&
                 !is_inside(real, fs::canonical(model, ignored).parent_path()))) {
    refuse("its external data '{}' lies outside the model's folder; move it beside the model",
           location);
  }
  // A pipe or a device could hold the reader for ever.
  if (!fs::is_regular_file(real, ignored))
    refuse("its external data '{}' is not a regular file", location);
  return read_file(real);
}

}  // namespace anesim::compiler
