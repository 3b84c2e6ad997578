// Names for enums. An enum opts in by declaring `enum_names(E)` beside itself, in value order.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "anesim/base/text.hpp"

namespace anesim {

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> names(Names... each) {
  return {each...};
}

template <class E>
inline constexpr auto kNames = enum_names(E{});

template <class E>
inline constexpr std::size_t kCount = kNames<E>.size();

template <class E>
constexpr std::string_view name_of(E value) {
  return kNames<E>.at(static_cast<std::size_t>(value));
}

template <class E>
constexpr std::array<E, kCount<E>> all_of() {
  std::array<E, kCount<E>> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<E>(i);
  return values;
}

template <class E>
std::optional<E> find_enum(std::string_view name) {
  const auto found = std::ranges::find(kNames<E>, name);
  if (found == kNames<E>.end()) return std::nullopt;
  return static_cast<E>(found - kNames<E>.begin());
}

template <class E>
E parse_enum(std::string_view name) {
  return static_cast<E>(choose(name, kNames<E>));
}

/// One value for each member of an enum.
template <class E, class T>
struct EnumArray {
  std::array<T, kCount<E>> values{};

  constexpr T& operator[](E key) { return values[static_cast<std::size_t>(key)]; }
  constexpr const T& operator[](E key) const { return values[static_cast<std::size_t>(key)]; }
  bool operator==(const EnumArray&) const = default;
};

}  // namespace anesim
