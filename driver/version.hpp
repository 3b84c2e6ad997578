// Defined by the source that cmake/BuildHash.cmake generates.
#pragma once

#include <string_view>

namespace anesim {

std::string_view version();

/// Changes with any source file.
std::string_view build_hash();

}  // namespace anesim
