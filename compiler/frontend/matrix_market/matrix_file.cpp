#include "anesim/compiler/frontend/matrix_market/matrix_file.hpp"

#include <charconv>
#include <cmath>

#include "anesim/base/encoding.hpp"
#include "anesim/base/enum.hpp"
#include "anesim/base/gzip.hpp"
#include "anesim/base/limits.hpp"
#include "anesim/base/progress.hpp"

namespace anesim::compiler {
namespace {

constexpr std::string_view kBanner = "%matrixmarket";

/// Some writers start the banner with one percent sign and not two.
bool is_banner(std::string_view line) {
  const std::string start = lower_case(trim(line).substr(0, kBanner.size() + 1));
  return start.find(kBanner) <= 1;
}

std::string shown(std::string_view word) {
  constexpr std::size_t kShown = 40;
  return printable(word.substr(0, kShown));
}

class MatrixReader {
 public:
  explicit MatrixReader(std::string_view text) : rest_(text) {}

  SparseMatrix read() && {
    try {
      read_banner();
      read_size();
      read_entries();
    } catch (const Error& error) {
      refuse("line {}: {}", line_number_, error.what());
    }
    return {rows_, columns_, std::move(entries_)};
  }

 private:
  /// Moves to the next line that is neither blank nor, unless they count, a comment.
  bool next_line(bool comments_count = false) {
    while (!rest_.empty()) {
      const std::size_t end = std::min(rest_.find('\n'), rest_.size());
      line_ = trim(rest_.substr(0, end));
      rest_.remove_prefix(std::min(end + 1, rest_.size()));
      ++line_number_;
      if (!line_.empty() && (comments_count || line_[0] != '%')) return true;
    }
    line_number_ = std::max<int64_t>(line_number_, 1);
    return false;
  }

  std::string_view word(std::string_view what) {
    if (line_.empty() || line_[0] == '%') refuse("it has no {}", what);
    const auto is_gap = [](char c) { return c == ' ' || c == '\t'; };
    const std::string_view found(line_.begin(), std::ranges::find_if(line_, is_gap));
    line_ = {std::find_if_not(found.end(), line_.end(), is_gap), line_.end()};
    return found;
  }

  void end_line() const {
    if (!line_.empty() && line_[0] != '%') refuse("'{}' is left over at its end", shown(line_));
  }

  template <class Number>
  static bool parse(std::string_view text, Number& number) {
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  }

  int64_t integer(std::string_view what, int64_t least, int64_t most) {
    const std::string_view text = word(what);
    int64_t number = 0;
    if (!parse(text, number)) refuse("its {} '{}' is not a whole number", what, shown(text));
    if (number < least || number > most)
      refuse("its {} {} is outside {} to {}", what, number, least, most);
    return number;
  }

  double value() {
    const std::string_view text = word("value");
    double number = 0;
    if (!parse(text, number)) {
      // Fortran writes the exponent of a double after a D.
      std::string spelt = lower_case(text);
      std::ranges::replace(spelt, 'd', 'e');
      if (!parse(spelt, number)) refuse("its value '{}' is not a number in fp64", shown(text));
    }
    if (!std::isfinite(number)) refuse("its value '{}' is not finite", shown(text));
    if (is_integer_ && number != std::trunc(number))
      refuse("its value '{}' is not an integer, as the banner says", shown(text));
    return number;
  }

  void read_banner() {
    if (!next_line(true) || !is_banner(line_))
      refuse("a Matrix Market file starts like '%%MatrixMarket matrix coordinate real general'");
    line_.remove_prefix(line_.find_first_not_of('%'));
    word("banner");
    const auto choice = [&](std::string_view what, auto choices) {
      const std::string text = lower_case(shown(word(what)));
      if (text == "complex" || text == "hermitian")
        refuse("the matrix is complex, and the engine computes with real numbers only");
      return choices[within(what, [&] { return choose(text, choices); })];
    };
    choice("object", names("matrix"));
    is_array_ = choice("format", names("coordinate", "array")) == "array";
    const std::string_view field =
        choice("field", names("real", "double", "integer", "unsigned-integer", "pattern"));
    is_pattern_ = field == "pattern";
    is_integer_ = field.ends_with("integer");
    const std::string_view symmetry =
        choice("symmetry", names("general", "symmetric", "skew-symmetric"));
    if (symmetry != "general") mirror_ = symmetry == "symmetric" ? 1 : -1;
    if (is_array_ && is_pattern_) refuse("an array has values, so it cannot be a pattern");
    end_line();
  }

  void read_size() {
    if (!next_line()) refuse("the file ends before it gives the matrix's size");
    rows_ = integer("number of rows", 1, kLargestAxis);
    columns_ = integer("number of columns", 1, kLargestAxis);
    if (mirror_ != 0 && rows_ != columns_)
      refuse("a symmetric matrix is square, and this is {}x{}", rows_, columns_);
    // A skew-symmetric array leaves out its diagonal as well as its upper triangle.
    count_ = !is_array_     ? integer("number of entries", 0, INT64_MAX)
             : mirror_ == 0 ? rows_ * columns_
                            : rows_ * (rows_ + mirror_) / 2;
    if (count_ > kMostMatrixEntries)
      refuse("it has {} entries, and the limit is {}", count_, kMostMatrixEntries);
    end_line();
  }

  int64_t first_row_of(int64_t column) const {
    return mirror_ == 0 ? 0 : column + (mirror_ < 0 ? 1 : 0);
  }

  void add(int64_t row, int64_t column, double number) {
    if (number == 0) return;
    if (row == column && mirror_ < 0)
      refuse("a skew-symmetric matrix has only zeros on its diagonal");
    const auto i = static_cast<std::int32_t>(row);
    const auto j = static_cast<std::int32_t>(column);
    entries_.push_back({i, j, number});
    if (mirror_ != 0 && i != j) entries_.push_back({j, i, mirror_ * number});
  }

  void read_entries() {
    // The count is not trusted with memory beyond what the file could fill.
    if (!is_array_)
      entries_.reserve(std::min(count_, std::ssize(rest_) / 4) * (mirror_ != 0 ? 2 : 1));
    Phase phase("entries read", count_);
    int64_t column = 0;
    int64_t row = first_row_of(0);
    for (int64_t i = 0; i < count_; ++i) {
      if (i % (1 << 16) == 0) phase.reach(i);
      if (!next_line()) refuse("the file ends after {} of its {} entries", i, count_);
      if (!is_array_) {
        row = integer("row", 1, rows_) - 1;
        column = integer("column", 1, columns_) - 1;
      }
      add(row, column, is_pattern_ ? 1 : value());
      end_line();
      // An array goes down each column in turn.
      if (is_array_ && ++row == rows_) row = first_row_of(++column);
    }
    if (next_line()) refuse("the file has more than the {} entries that it declares", count_);
  }

  std::string_view rest_;
  std::string_view line_;  ///< What is left of the current line.
  int64_t line_number_ = 0;
  bool is_array_ = false;
  bool is_pattern_ = false;
  bool is_integer_ = false;
  int mirror_ = 0;  ///< The factor from an entry to its mirror image, or 0 if the file lists both.
  int64_t rows_ = 0;
  int64_t columns_ = 0;
  int64_t count_ = 0;
  std::vector<MatrixEntry> entries_;
};

}  // namespace

bool is_matrix_market(const std::filesystem::path& path, std::string_view bytes) {
  const std::string name = lower_case(path.filename().string());
  constexpr std::size_t kSearched = 64;
  return name.ends_with(".mtx") || name.ends_with(".mtx.gz") ||
         lower_case(bytes.substr(0, kSearched)).find(kBanner) != std::string::npos;
}

SparseMatrix parse_matrix_market(std::string_view bytes) {
  const std::string text = is_gzip(bytes) ? decode_text(gunzip(bytes)) : decode_text(bytes);
  return MatrixReader(text).read();
}

}  // namespace anesim::compiler
