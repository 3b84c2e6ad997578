// Small string helpers shared by the parsers and their messages.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace anesim {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string text;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) text += separator;
    first = false;
    if constexpr (requires { std::to_string(part); }) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  }
  return text;
}

/// Appends those of `more` that `all` does not hold yet.
void append_new(std::vector<std::string>& all, std::span<const std::string> more);

/// Decimal, or hexadecimal after `0x`. Both refuse anything left over.
std::int64_t parse_integer(std::string_view text);
double parse_real(std::string_view text);

/// The candidate with the smallest edit distance.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

/// A `*` in `pattern` matches any text.
bool matches_pattern(std::string_view pattern, std::string_view name);

/// The index of `word` among `choices`; refuses it with the list otherwise.
std::size_t choose(std::string_view word, std::span<const std::string_view> choices);

/// Splits `NAME=VALUE`; `form` shows the expected form in the refusal.
std::pair<std::string, std::string> parse_assignment(std::string_view text, std::string_view form);

/// In double quotes, with quotes, backslashes and control characters escaped.
std::string quote(std::string_view text);
std::string unquote(std::string_view text);

/// Replaces control characters, so that a name from a model cannot steer a terminal.
std::string printable(std::string_view text);

/// Splits at white space outside double quotes, and drops a trailing `#` comment.
std::vector<std::string_view> split_words(std::string_view line);

/// Refuses a name that would need quoting in a flag, a YAML file or a list.
void check_plain_name(std::string_view name);

}  // namespace anesim
