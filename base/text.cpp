#include "anesim/base/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <numeric>

#include "anesim/base/error.hpp"

namespace anesim {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

void append_new(std::vector<std::string>& all, std::span<const std::string> more) {
  for (const std::string& text : more) {
    if (std::ranges::count(all, text) == 0) all.push_back(text);
  }
}

std::int64_t parse_integer(std::string_view text) {
  const bool hex = text.starts_with("0x");
  const std::string_view digits = text.substr(hex ? 2 : 0);
  const char* end = digits.data() + digits.size();
  std::int64_t value = 0;
  const auto [stop, status] = std::from_chars(digits.data(), end, value, hex ? 16 : 10);
  if (status == std::errc::result_out_of_range) refuse("{} exceeds 64 bits", text);
  if (status != std::errc{} || stop != end) refuse("'{}' is not a whole number", text);
  return value;
}

double parse_real(std::string_view text) {
  const std::string copy(text);
  char* stop = nullptr;
  const double value = std::strtod(copy.c_str(), &stop);
  if (copy.empty() || stop != copy.c_str() + copy.size()) refuse("'{}' is not a number", text);
  return value;
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  if (candidates.empty()) return {};
  // The edit distance takes time for each letter, and no real name is longer than this.
  constexpr std::size_t kCompared = 256;
  word = word.substr(0, kCompared);
  return *std::ranges::min_element(candidates, {}, [&](std::string_view candidate) {
    // A word that ends a candidate, as `cores` ends `engine.cores`, is the best match.
    return candidate.ends_with(word) ? 0 : edit_distance(word, candidate);
  });
}

bool matches_pattern(std::string_view pattern, std::string_view name) {
  const std::vector<std::string_view> parts = split(pattern, '*');
  if (parts.size() < 2) return name == pattern;
  if (!name.starts_with(parts.front())) return false;
  name.remove_prefix(parts.front().size());
  for (const std::string_view part : std::span(parts).subspan(1, parts.size() - 2)) {
    const std::size_t at = name.find(part);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + part.size());
  }
  return name.ends_with(parts.back());
}

std::size_t choose(std::string_view word, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end()) refuse("'{}' is not one of: {}", word, join(choices, ", "));
  return found - choices.begin();
}

std::pair<std::string, std::string> parse_assignment(std::string_view text, std::string_view form) {
  const auto equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0) refuse("'{}' is not {}", text, form);
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (is_control(c) || c == '"' || c == '\\') {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      result += c;
    }
  }
  return result + '"';
}

std::string unquote(std::string_view text) {
  if (!text.starts_with('"')) return std::string(text);
  if (text.size() < 2 || !text.ends_with('"')) refuse("{} has no closing quote", text);
  text = text.substr(1, text.size() - 2);
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      result += text[i];
      continue;
    }
    if (i + 4 > text.size() || text[i + 1] != 'x') refuse("an escape must look like \\x0a");
    result += static_cast<char>(parse_integer(fmt::format("0{}", text.substr(i + 1, 3))));
    i += 3;
  }
  return result;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, is_control, '?');
  return result;
}

std::vector<std::string_view> split_words(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty() && line.front() != '#';) {
    std::size_t end = 0;
    bool quoted = false;
    for (; end < line.size() && (quoted || (line[end] != ' ' && line[end] != '\t')); ++end) {
      if (line[end] == '"') quoted = !quoted;
    }
    words.push_back(line.substr(0, end));
    line = trim(line.substr(end));
  }
  return words;
}

void check_plain_name(std::string_view name) {
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != name.npos)
    refuse("a name is made of lower-case letters, digits, '-' and '_'");
}

}  // namespace anesim
