#include "text/table_survey.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "files/messages.hpp"
#include "text/table_rows.hpp"

namespace cusk::detail::table {
namespace {

using std::int64_t;

// A whole number that is not negative, however it is spelled.
std::optional<int64_t> index_in(std::string_view cell) {
  if (cell.find(',') != std::string_view::npos) return index_in(with_decimal_point(cell));
  double value = -1;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  const bool is_index = end == cell.data() + cell.size() && value >= 0 && value < 0x1p53 &&
                        value == std::trunc(value);
  return is_index ? std::optional(static_cast<int64_t>(value)) : std::nullopt;
}

// The label of a spreadsheet's sums.
bool is_total(std::string_view cell) {
  if (cell.empty() || cell[0] < 'A') return false;
  constexpr std::array<std::string_view, 5> words{"total", "totals", "total:", "grand total",
                                                  "sum"};
  return std::ranges::count(words, lower_case(cell)) > 0;
}

// Whether the first line is pandas' header "0,1,2". It is also a row that a program could write.
class NumberedHeader {
 public:
  void add(const Rows& rows, std::size_t columns) {
    if (rows.count() == 1) {
      counts_ = counts_from_zero(rows.cells());
      return;
    }
    for (std::size_t c = 0; counts_ && c < columns; ++c) {
      const std::string_view cell = rows[c].substr(rows[c].starts_with('-') ? 1 : 0);
      const bool is_integer = is_plain_integer(cell);
      is_over_reals_ &= !is_integer;
      spells_whole_as_real_ |= !is_integer && !contains(cell, "eE") && index_in(cell).has_value();
    }
  }

  // A writer that spells 2 as "2.0" would not have written this row. Columns may differ in type.
  bool is_likely(int64_t columns) const {
    return counts_ && spells_whole_as_real_ && (is_over_reals_ || columns > 1);
  }

  bool is_possible(int64_t rows, int64_t columns) const {
    return counts_ && columns > 1 && rows > 1 && (is_over_reals_ || rows == columns + 1);
  }

 private:
  bool counts_ = false;
  bool is_over_reals_ = true;
  bool spells_whole_as_real_ = false;
};

// The range of the first two columns, for as long as they hold indices.
struct Indices {
  void add(const Rows& rows) {
    for (std::size_t c = 0; are_all && c < 2; ++c) {
      const std::optional<int64_t> index = index_in(rows[c]);
      are_all = index.has_value();
      last_line = rows.scanner().line_number();
      least.at(c) = std::min(least.at(c), index.value_or(0));
      most.at(c) = std::max(most.at(c), index.value_or(0));
      if (rows.count() == 1) first.at(c) = index.value_or(0);
    }
    if (are_all && rows.count() == 1) first_value = index_in(rows[2]);
  }

  // Triplets are suspected only of a matrix with several rows and columns, and no more of either
  // than entries.
  bool could_be_triplets(int64_t rows) const {
    return are_all && least[0] < most[0] && least[1] < most[1] && std::ranges::max(most) <= rows;
  }

  // Whether the first row could be Matrix Market's line of sizes, in a file that lost its banner.
  bool start_with_sizes(int64_t rows) const { return first == most && first_value == rows - 1; }

  bool are_all = false;
  int64_t last_line = 0;  // The first without indices, if there is one.
  std::array<int64_t, 2> least{INT64_MAX, INT64_MAX}, most{}, first{};
  std::optional<int64_t> first_value{};
};

class Surveyor {
 public:
  Surveyor(const std::filesystem::path& path, const Layout& layout, const io::LoadOptions& options)
      : file_(path.string()),
        layout_(layout),
        options_(options),
        columns_(static_cast<int64_t>(layout.columns())),
        rows_(path, layout, options.allow_huge),
        indices_{.are_all = columns_ == 3 || columns_ == 4},
        could_be_one_column_(layout.separators == "," && !layout.commas_separate) {
    found_.is_complex.resize(layout.columns());
  }

  Survey run() {
    const bool may_have_header = !options_.header && layout_.names.empty();
    int64_t total_line = 0;
    while (rows_.next()) {
      note_spellings();
      total_line = is_total(rows_.cells()[0]) ? rows_.scanner().line_number() : 0;
      indices_.add(rows_);
      if (may_have_header) header_.add(rows_, layout_.columns());
      if (could_be_one_column_) could_be_one_column_ = is_one_number(trimmed(rows_.lines().text()));
    }
    if (total_line > 0) {
      throw LineError(file_, total_line,
                      "the last row is a total, which would be read as values; remove it");
    }
    found_.rows = rows_.count();
    if (const auto& variable = rows_.lines().octave()) {
      take_octave(*variable);
    } else {
      require_one_meaning();
      if (options_.triplets == true) take_triplets();
    }
    return found_;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw io::FormatError(fmt::format("{} {}", file_, problem));
  }

  // Without a line above, "100,200,300" is what a program writes for three numbers.
  bool is_one_number(std::string_view line) const {
    return could_have_decimal_comma(line) ||
           (layout_.lines_above > 0 && could_have_thousands(line));
  }

  void note_spellings() {
    for (std::size_t c = 0; c < layout_.columns(); ++c) {
      std::string_view cell = rows_[c];
      if (cell.ends_with('i') || cell.ends_with('j') || cell.ends_with(')')) {
        const auto parts = complex_parts(cell);
        if (!parts) continue;
        found_.is_complex[c] = true;
        note_comma(parts->first);
        cell = parts->second;
      }
      note_comma(cell);
    }
  }

  void note_comma(std::string_view cell) {
    if (found_.has_decimal_commas || cell.find(',') == std::string_view::npos ||
        !is_numeric(cell)) {
      return;
    }
    if (found_.first_comma_line == 0) found_.first_comma_line = rows_.scanner().line_number();
    // In a file of one column, the comma could also separate.
    found_.has_decimal_commas = layout_.width > 1 && !could_have_thousands(cell);
  }

  void require_one_meaning() {
    if (header_.is_likely(columns_) || header_.is_possible(found_.rows, columns_)) {
      found_.doubt = fmt::format(
          "is ambiguous: its first line counts from 0, so it could be a row, or a header as pandas "
          "writes it; {}",
          header_advice);
      if (header_.is_likely(columns_)) fail(found_.doubt);
    }
    if (could_be_one_column_) {
      fail(fmt::format(
          "is ambiguous: each line could be several integers, or one number with a decimal comma "
          "or thousands; name the columns in a header such as x,y, {}",
          comma_advice));
    }
    if (!options_.triplets && found_.doubt.empty() && columns_ == 3 && found_.rows != 3 &&
        indices_.could_be_triplets(found_.rows)) {
      found_.doubt = fmt::format(
          "is ambiguous: it could be a dense matrix of shape ({}, 3), or triplets of row, column "
          "and value; set triplets to true or false (--triplets, --dense), and index_base "
          "(--index-base) if indices start at 0",
          found_.rows);
    }
  }

  void take_triplets() {
    if (columns_ != 3 && columns_ != 4) {
      fail(fmt::format("has {} columns, but triplets are a row, a column and a value", columns_));
    }
    if (!options_.header && layout_.names.empty() && indices_.start_with_sizes(found_.rows)) {
      fail(fmt::format(
          "is ambiguous: its first line could be an entry, or a header that gives the sizes; {}",
          header_advice));
    }
    const int base = options_.index_base;
    if (!indices_.are_all) {
      throw LineError(file_, indices_.last_line,
                      "the row and the column of a triplet must be whole and not negative");
    }
    if (std::ranges::min(indices_.least) < base) {
      fail("has the index 0, but triplets count from 1 unless index_base (--index-base) is 0");
    }
    found_.sparse_shape = Shape(indices_.most[0] + 1 - base, indices_.most[1] + 1 - base);
    found_.index_base = base;
    found_.doubt.clear();
  }

  void take_octave(const OctaveVariable& variable) {
    const int64_t rows = (variable.is_sparse ? variable.nnz : variable.rows).value_or(found_.rows);
    const int64_t columns = variable.is_sparse ? 3 : variable.columns.value_or(columns_);
    if (rows != found_.rows || columns != columns_) {
      fail(fmt::format("has {} lines of {} values, but Octave's comments declare {} of {}",
                       found_.rows, columns_, rows, columns));
    }
    if (variable.is_complex) found_.is_complex.back() = true;
    if (variable.is_sparse) {
      found_.sparse_shape = Shape(variable.rows.value_or(indices_.most[0]),
                                  variable.columns.value_or(indices_.most[1]));
    } else if (options_.triplets == true) {
      take_triplets();
    }
  }

  std::string file_;
  const Layout& layout_;
  const io::LoadOptions& options_;
  int64_t columns_;
  Rows rows_;
  NumberedHeader header_;
  Indices indices_;
  bool could_be_one_column_;
  Survey found_;
};

}  // namespace

Survey survey(const std::filesystem::path& path, const Layout& layout,
              const io::LoadOptions& options) {
  return Surveyor(path, layout, options).run();
}

}  // namespace cusk::detail::table
