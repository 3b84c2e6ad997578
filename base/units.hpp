// Bytes, cycles and addresses as distinct types, and quantities written with their unit.
#pragma once

#include <fmt/core.h>

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace anesim {

template <class Tag>
struct Quantity {
  std::int64_t count = 0;

  constexpr Quantity() = default;
  constexpr explicit Quantity(std::int64_t value) : count(value) {}

  constexpr double real() const { return static_cast<double>(count); }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) {
    return Quantity(a.count + b.count);
  }
  friend constexpr Quantity operator-(Quantity a, Quantity b) {
    return Quantity(a.count - b.count);
  }
  friend constexpr Quantity operator*(Quantity a, std::int64_t n) { return Quantity(a.count * n); }
  friend constexpr auto operator<=>(Quantity, Quantity) = default;
};

using Bytes = Quantity<struct BytesTag>;
using Cycles = Quantity<struct CyclesTag>;

/// A byte address within one memory.
struct Address {
  std::int64_t value = 0;

  constexpr Address() = default;
  constexpr explicit Address(std::int64_t address) : value(address) {}

  friend constexpr Address operator+(Address a, Bytes b) { return Address(a.value + b.count); }
  friend constexpr Bytes operator-(Address a, Address b) { return Bytes(a.value - b.value); }
  friend constexpr auto operator<=>(Address, Address) = default;
};

enum class Dimension : std::uint8_t { bytes, frequency, bandwidth, time };

/// Reads `2MiB`, `1.33 GHz`, `51GB/s` or `130us` into bytes, hertz, bytes a second or microseconds.
double parse_quantity(std::string_view text, Dimension dimension);

/// The shortest text that `parse_quantity` reads back to exactly `value`.
std::string exact_quantity(double value, Dimension dimension);

/// Three significant digits, for people: `1.53 MiB`, `4.09 G`, `1.21 ms`.
std::string format_bytes(Bytes bytes);
std::string format_count(double count);
std::string format_time(double microseconds);
std::string format_energy(double microjoules);

}  // namespace anesim

template <>
struct fmt::formatter<anesim::Bytes> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(anesim::Bytes bytes, format_context& context) {
    return fmt::format_to(context.out(), "{}", anesim::format_bytes(bytes));
  }
};
