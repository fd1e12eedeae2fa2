#pragma once

// The parts of one line of a table, and what they could mean.

#include <string>
#include <string_view>
#include <vector>

namespace cusk::detail::table {

using Cells = std::vector<std::string_view>;

inline constexpr std::string_view blanks = " \t";

inline bool contains(std::string_view text, std::string_view any_of) {
  return text.find_first_of(any_of) != std::string_view::npos;
}
std::string_view trimmed(std::string_view text);

/// The characters that separate a line of numbers. `header` may be empty.
std::string_view separators_of(std::string_view line, std::string_view header);

/// Without quotes, and without empty cells at the end.
void split(std::string_view line, std::string_view separators, Cells& cells);

/// For each stretch between tabs, whether anything is in it.
std::string filled_fields(std::string_view line);

/// A spreadsheet's "#N/A" or "#DIV/0!", in any language, which must not pass for a comment.
bool starts_with_error(std::string_view line, bool among_numbers);

/// A mistyped or missing number is none, so that it is not dropped with the header.
bool is_name(std::string_view cell);
bool is_header(const Cells& words);

/// Whether the two cells of "-1,5e3" could be one number.
bool could_be_one_number(std::string_view line, const Cells& cells);

}  // namespace cusk::detail::table
