#pragma once

#include "text/cells.hpp"
#include "text/table_layout.hpp"
#include "text/table_lines.hpp"

namespace cusk::detail::table {

/// One pass over the rows of a table. Whatever could drop or shift a value is refused.
class Rows {
 public:
  Rows(const std::filesystem::path& path, const Layout& layout, bool allow_huge);

  /// Returns false at the end of the file.
  bool next();

  /// A cell of the row, which may be empty. The label does not count as a column.
  std::string_view operator[](std::size_t column) const { return cells_[layout_.labels + column]; }

  /// The same, but an empty one throws FormatError.
  std::string_view filled(std::size_t column) const;

  const Cells& cells() const { return cells_; }
  const Lines& lines() const { return lines_; }
  const Scanner& scanner() const { return lines_.scanner(); }

  /// The rows so far, with the current one.
  std::int64_t count() const { return count_; }

 private:
  void require_width();
  void require_same_gaps();

  const Layout& layout_;
  Lines lines_;
  Cells cells_;
  std::string fields_;  // Of the first row.
  std::int64_t count_ = 0;
};

/// How an error tells the caller to settle what a comma means.
inline constexpr const char* comma_advice =
    "use a decimal point, or set decimal_comma to true or false (--decimal-comma, --decimal-point)";

}  // namespace cusk::detail::table
