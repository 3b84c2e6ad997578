// NumPy's .npy files.
#pragma once

#include <string>

#include "anesim/base/tensor.hpp"

namespace anesim {

bool is_npy(const Storage& file);

/// Reads either byte order and either element order.
Tensor parse_npy(const Storage& file);

/// NumPy has no bfloat16, so that is widened to fp32.
std::string format_npy(const Tensor& tensor);

}  // namespace anesim
