#pragma once

// The parts of one line of a table, and what they could mean.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cusk::detail::table {

using Cells = std::vector<std::string_view>;

inline constexpr std::string_view blanks = " \t";
inline constexpr std::string_view digits = "0123456789";

inline bool contains(std::string_view text, std::string_view any_of) {
  return text.find_first_of(any_of) != std::string_view::npos;
}
std::string_view trimmed(std::string_view text);

/// The line with what is in quotes or parentheses left out, where no separator counts.
std::string outside_quotes(std::string_view line);

/// Drops the quotes. A run of blanks is one separator, but other separators can have empty cells
/// between them.
void split(std::string_view line, std::string_view separators, Cells& cells);

/// How many cells there are before the empty ones at the end; at least one.
std::size_t filled_width(const Cells& cells);

/// A character for each stretch between tabs: 1 if anything is in it, and otherwise 0.
std::string filled_fields(std::string_view line);

/// A spreadsheet's "#N/A" or "#DIV/0!", in any language, which must not pass for a comment.
bool starts_with_error(std::string_view line, bool among_numbers);

/// The real and the imaginary part of "1+2i", "(1+2j)", "2j" or "(1,2)".
std::optional<std::pair<std::string_view, std::string_view>> complex_parts(std::string_view cell);

std::string with_decimal_point(std::string_view number);

/// Real or complex, with a decimal point or comma.
bool is_numeric(std::string_view cell);

/// Digits alone.
bool is_plain_integer(std::string_view cell);

/// Whether the commas of "1,234" or "-12,345,678.9" could mark thousands.
bool could_have_thousands(std::string_view text);

/// Whether the comma of "-1,5e3" could be a decimal comma.
bool could_have_decimal_comma(std::string_view text);

/// Whether the cell could name a column. A mistyped or missing number cannot, so that its row is
/// not dropped as a header.
bool is_name(std::string_view cell);

/// Whether the cells from `first` on are 0, 1, 2 and so on, as pandas names its columns.
bool counts_from_zero(const Cells& cells, std::size_t first = 0);

}  // namespace cusk::detail::table
