#include "anesim/base/limits.hpp"

#include "anesim/base/shape.hpp"

namespace anesim {

void check_tensor_size(std::span<const int64_t> shape) {
  if (shape.size() > kLargestRank)
    refuse("it has {} axes; the limit is {}", shape.size(), kLargestRank);
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0 || size > kLargestAxis) {
      refuse("the shape {} has an axis outside the limit of 0 to {}", format_shape(shape),
             kLargestAxis);
    }
    if (size > kLargestTensor / count)
      refuse("the shape {} is over the limit of 2^40 elements", format_shape(shape));
    if (size > 0) count *= size;
  }
}

}  // namespace anesim
