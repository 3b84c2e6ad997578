// Compares the formats of a sparse matrix by compiling and simulating its product in each.
#pragma once

#include "anesim/driver/steps.hpp"

namespace anesim {

struct FormatTrial {
  std::string format;
  std::optional<traces::Result> result;  ///< There is none if the format was given up.
  std::string refusal;
};

/// A format is given up once it is several times as large as an earlier one, since a format that
/// does not suit the matrix can be thousands of times as large.
std::vector<FormatTrial> try_formats(const Imported& imported, isa::Target target,
                                     compiler::CompileOptions how,
                                     std::span<const isa::WeightFormat> formats);

/// For `auto`: the fastest of the lossless formats that the target streams. A remark has them all.
std::string fastest_format(Imported& imported, const isa::Target& target,
                           const compiler::CompileOptions& how);

}  // namespace anesim
