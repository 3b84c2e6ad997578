#include "anesim/isa/formats/expression.hpp"

#include <cctype>
#include <charconv>

namespace anesim::isa {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  std::vector<Level> format() {
    if (text_.find("->") != std::string_view::npos) dimensions();
    const bool bracketed = accept("(");
    std::vector<Level> levels;
    do {
      skip_space();
      if (levels.size() == kMaxLevels) fail(fmt::format("at most {} levels", kMaxLevels));
      levels.push_back(level());
    } while (accept(","));
    if (bracketed && !accept(")")) fail("',' or ')'");
    skip_space();
    if (at_ < text_.size()) fail("the end of the format");
    return levels;
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    refuse("column {}: expected {}", at_ + 1, wanted);
  }

  void skip_space() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
  }

  bool accept(std::string_view symbol) {
    skip_space();
    if (!text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void require(std::string_view symbol) {
    if (!accept(symbol)) fail(fmt::format("'{}'", symbol));
  }

  /// Leaves the word unread, so that a refusal points at its start.
  std::string_view peek_word() {
    skip_space();
    const std::string_view rest = text_.substr(at_);
    return rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789"));
  }

  std::size_t one_of(std::span<const std::string_view> choices) {
    const std::string_view word = peek_word();
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end()) fail("one of: " + join(choices, ", "));
    at_ += word.size();
    return found - choices.begin();
  }

  int64_t number(int64_t most) {
    const std::string_view word = peek_word();
    int64_t value = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, value).ptr != end || value < 1 || value > most) {
      fail(fmt::format("a number from 1 to {}", most));
    }
    at_ += word.size();
    return value;
  }

  std::string_view new_dimension(std::string_view taken) {
    const std::string_view word = peek_word();
    if (word.empty() || (word[0] >= '0' && word[0] <= '9')) fail("the name of a dimension");
    if (word == taken) fail("a different name for the second dimension");
    at_ += word.size();
    return word;
  }

  void dimensions() {
    require("(");
    axes_[0] = new_dimension("");
    require(",");
    axes_[1] = new_dimension(axes_[0]);
    if (!accept(")")) fail("')', since a matrix has two dimensions");
    require("->");
  }

  void expression(Level& level) {
    const std::size_t axis = one_of(axes_);
    const auto other = std::span(axes_).subspan(1 - axis, 1);
    level.index = axis == 0 ? LevelIndex::i : LevelIndex::j;
    if (accept("+")) {
      one_of(other);
      level.index = LevelIndex::i_plus_j;
    } else if (accept("-")) {
      one_of(other);
      level.index = axis == 0 ? LevelIndex::i_minus_j : LevelIndex::j_minus_i;
    } else if (accept("/")) {
      level.part = LevelPart::quotient;
    } else if (accept("%")) {
      level.part = LevelPart::remainder;
    }
    if (level.part != LevelPart::whole) level.divisor = number(kMaxDivisor);
  }

  Level level() {
    Level level;
    expression(level);
    require(":");
    level.type = static_cast<LevelType>(one_of(kNames<LevelType>));
    if (level.type == LevelType::delta) {
      require("(");
      level.gap_bits = static_cast<int>(number(kMaxGapBits));
      require(")");
    }
    while (accept("(")) {
      do {
        (one_of(names("nonunique", "unordered")) == 0 ? level.nonunique : level.unordered) = true;
      } while (accept(","));
      require(")");
    }
    return level;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::array<std::string_view, 2> axes_{"i", "j"};
};

std::string format_level(const Level& level) {
  std::string text = fmt::format("{}: {}", level.expression(), name_of(level.type));
  if (level.type == LevelType::delta) text += fmt::format("({})", level.gap_bits);
  std::vector<std::string_view> marks;
  if (level.nonunique) marks.emplace_back("nonunique");
  if (level.unordered) marks.emplace_back("unordered");
  return marks.empty() ? text : fmt::format("{}({})", text, join(marks, ", "));
}

}  // namespace

std::vector<Level> parse_levels(std::string_view text) { return Parser(text).format(); }

std::string format_levels(std::span<const Level> levels) {
  std::vector<std::string> parts;
  for (const Level& level : levels) parts.push_back(format_level(level));
  return fmt::format("(i, j) -> ({})", join(parts, ", "));
}

}  // namespace anesim::isa
