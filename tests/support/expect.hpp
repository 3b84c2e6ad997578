// Assertions that the tests share.
#pragma once

#include <gtest/gtest.h>

#include <cmath>

#include "anesim/base/tensor.hpp"

namespace anesim::test {

inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in: " << text;
}

template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

inline double relative_error(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape()) return HUGE_VAL;
  const auto a = actual.to_vector<double>();
  const auto b = expected.to_vector<double>();
  double difference = 0;
  double size = 1e-30;
  for (std::size_t i = 0; i < a.size(); ++i) {
    difference += (a[i] - b[i]) * (a[i] - b[i]);
    size += b[i] * b[i];
  }
  return std::sqrt(difference / size);
}

inline bool same_bits(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && a.bytes().text() == b.bytes().text();
}

using Floats = std::vector<float>;

}  // namespace anesim::test

#define EXPECT_CONTAINS(text, part) EXPECT_TRUE(::anesim::test::contains(text, part))
#define EXPECT_REFUSED(statement, part) \
  EXPECT_CONTAINS(::anesim::test::refusal([&] { statement; }), part)
