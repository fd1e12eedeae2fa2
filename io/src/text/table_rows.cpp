#include "text/table_rows.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "files/messages.hpp"
#include "files/progress.hpp"

namespace cusk::detail::table {

Rows::Rows(const std::filesystem::path& path, const Layout& layout, bool allow_huge)
    : layout_(layout), lines_(path, allow_huge) {
  while (scanner().line_number() < layout.lines_above && lines_.next()) continue;
  lines_.has_labels = layout.labels > 0;
}

bool Rows::next() {
  if (!lines_.next()) return false;
  lines_.among_numbers = true;
  split(lines_.text(), layout_.separators, cells_);
  if (cells_.size() != layout_.width) require_width();
  if (layout_.separators == blanks) require_same_gaps();
  if (++count_ % 65536 == 0) {
    report_progress(lines_.file().bytes_claimed(), lines_.file().most_bytes());
  }
  return true;
}

std::string_view Rows::filled(std::size_t column) const {
  if (!(*this)[column].empty()) return (*this)[column];
  if (layout_.names.empty()) scanner().fail("a cell is empty");
  scanner().fail(fmt::format("a cell is empty: the line has {} values, but the header names {}",
                             std::ssize(cells_) - std::ranges::count(cells_, ""), layout_.width));
}

void Rows::require_width() {
  const std::size_t width = filled_width(cells_);
  if (cells_.size() > layout_.width && width <= layout_.width) return;
  // More tabs than columns align the values.
  if (layout_.separators == "\t" && width > layout_.width) {
    if (std::erase(cells_, ""); cells_.size() == layout_.width) return;
  }
  const std::string_view line = trimmed(lines_.text());
  const bool has_comma = layout_.separators == "," || contains(line, ",");
  const bool may_be_decimal = has_comma && !layout_.commas_separate && layout_.separators != ";";
  scanner().fail(fmt::format("the line has {} values, but the first has {}: {}{}{}", width,
                             layout_.width, excerpt(line),
                             may_be_decimal ? "; if a comma is a decimal comma, " : "",
                             may_be_decimal ? comma_advice : ""));
}

// Among blanks, two tabs in a row either align the values or enclose an empty cell. It is a cell if
// a row has as many tabs as the first, but its values between other ones.
void Rows::require_same_gaps() {
  if (count_ == 0) fields_ = filled_fields(lines_.text());
  if (fields_.find('0') == std::string::npos) return;
  const std::string fields = filled_fields(lines_.text());
  if (fields.size() == fields_.size() && fields != fields_) scanner().fail("a cell is empty");
}

}  // namespace cusk::detail::table
