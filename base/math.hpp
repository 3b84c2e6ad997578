// Integer helpers for sizes and addresses.
#pragma once

#include <cstdint>

#include "anesim/base/error.hpp"

namespace anesim {

using std::int64_t;

/// For a >= 0 and b > 0.
constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

/// Rounds towards minus infinity, for b > 0.
constexpr int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

inline int64_t checked_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) refuse("the size {} x {} exceeds 64 bits", a, b);
  return product;
}

inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) refuse("the size {} + {} exceeds 64 bits", a, b);
  return sum;
}

}  // namespace anesim
