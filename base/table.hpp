// Aligned text tables for the terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace anesim {

using TableRow = std::vector<std::string>;

/// `alignment` has an `l` or an `r` for each column.
std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment);

/// The first row is the header.
std::string format_markdown_table(const std::vector<TableRow>& rows);

/// One line of CSV. Text that a spreadsheet would take for a formula gets an apostrophe before it.
std::string format_csv_row(const TableRow& row);

/// Keeps the end of `text`, which is where layer names differ.
std::string shorten(std::string_view text, std::size_t width);

}  // namespace anesim
