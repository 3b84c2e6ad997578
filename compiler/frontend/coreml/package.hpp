// Finds the files of a Core ML model: in a package's folder, in a zip of one, or beside an
// `.mlmodel`.
#pragma once

#include "anesim/compiler/frontend/front_end.hpp"

namespace anesim::compiler::coreml {

/// Gives the file at a path from the specification's folder, or nothing if it is absent. Refuses a
/// path that leaves the package.
using FileFinder = std::function<std::optional<Storage>(const std::string& path)>;

struct Package {
  Storage specification;
  FileFinder find;
  std::shared_ptr<std::vector<std::filesystem::path>> files;  ///< Those on disk that were found.
};

/// A package's folder is given by its `Manifest.json`.
bool is_core_ml(const ModelFile& file);
Package open_package(const ModelFile& file);

/// The specification's path in the package, by the text of its manifest.
std::string specification_path(std::string_view manifest);

/// Refuses a folder that Xcode has compiled, and says what to give.
void refuse_compiled(const std::filesystem::path& folder);

}  // namespace anesim::compiler::coreml
