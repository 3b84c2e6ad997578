// Reads Matrix Market files, as NIST's "The Matrix Market Exchange Formats" defines them.
#pragma once

#include <filesystem>

#include "anesim/base/sparse_matrix.hpp"

namespace anesim::compiler {

/// Goes by the file's banner, or else by a name that ends in `.mtx` or `.mtx.gz`.
bool is_matrix_market(const std::filesystem::path& path, std::string_view bytes);

/// The bytes may be compressed with gzip. A refusal names the line.
SparseMatrix parse_matrix_market(std::string_view bytes);

}  // namespace anesim::compiler
