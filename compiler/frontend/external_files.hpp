// The files that a model names, which must not lead out of its folder.
#pragma once

#include <filesystem>
#include <optional>

#include "anesim/base/storage.hpp"

namespace anesim::compiler {

/// The file at `location`, from the folder of the file `model`. Gives nothing if it is absent.
std::optional<Storage> open_beside(const std::filesystem::path& model, const std::string& location);

}  // namespace anesim::compiler
