// A table is titles, then at most one header, then rows. docs/io.md states the rules.

#include "text/table_layout.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "files/messages.hpp"
#include "text/cells.hpp"
#include "text/table_lines.hpp"

namespace cusk::detail::table {
namespace {

constexpr std::size_t most_lines = 64;
constexpr std::size_t enough_bytes = 1 << 20;

Cells cells_of(std::string_view text, std::string_view separators) {
  Cells cells;
  split(text, separators, cells);
  return cells;
}

// One of the first lines, judged alone.
struct Line {
  Line(std::int64_t line_number, std::string_view line) : number(line_number), text(line) {
    const std::string bare = outside_quotes(trimmed(text));
    const Cells cells = cells_of(trimmed(text), contains(bare, ";")    ? ";"
                                                : contains(bare, "\t") ? "\t"
                                                : contains(bare, ",")  ? ","
                                                                       : blanks);
    const std::size_t width = filled_width(cells);
    for (std::size_t c = 0; c < width; ++c) kinds += is_numeric(cells[c]) ? 'n' : 't';
    starts_with_name = is_name(cells[0]);
    // pandas and R leave the cell over their row labels empty, and pandas may number the columns.
    const bool heads_labels = cells[0].empty() && width > 1;
    is_text = heads_labels ? counts_from_zero(cells, 1) ||
                                 (!contains(kinds, "n") && std::ranges::any_of(cells, is_name))
                           : starts_with_name && !contains(kinds, "n");
    announces_labels = is_text && (heads_labels || text.starts_with('\t'));
  }

  bool is_all_numbers() const { return !contains(kinds, "t"); }

  std::int64_t number;
  std::string text;
  std::string kinds;  // For each cell, n for a number or t for anything else.
  bool starts_with_name;
  bool is_text;  // A title or a header.
  bool announces_labels;
};

// `above` is the line above the row, or empty.
std::string_view separators_of(const Line& row, std::string_view above,
                               std::optional<bool> decimal_comma) {
  const std::string bare = outside_quotes(trimmed(row.text));
  // Semicolons come first, since they are used where the comma is the decimal mark.
  if (contains(bare, ";")) return ";";
  // Tabs that only indent or align are blanks, but a header with one for each column shows cells.
  const auto tabs = std::ranges::count(row.text, '\t');
  const auto tabs_above = std::ranges::count(above, '\t');
  const bool lacks_label = tabs_above > 0 && tabs_above + 1 == tabs && contains(bare, "\t") &&
                           row.text.find("\t\t") == std::string::npos && !row.text.ends_with('\t');
  if (tabs > 0 && (tabs == tabs_above || lacks_label) && !row.text.starts_with('\t') &&
      !contains(filled_fields(trimmed(above)), "0")) {
    return "\t";
  }
  if (!contains(bare, ",") || (decimal_comma == true && !contains(bare, "\""))) return blanks;
  if (contains(above, ",")) return ",";
  // In "1,5 2,5" and "1 2,5" it is the blank that separates.
  const auto has_blank = [](std::string_view cell) { return contains(cell, blanks); };
  const Cells cells = cells_of(bare, ",");
  return std::ranges::any_of(cells, has_blank) &&
                 std::ranges::all_of(cells_of(bare, blanks), is_numeric)
             ? blanks
             : ",";
}

class LayoutFinder {
 public:
  LayoutFinder(const std::filesystem::path& path, const io::LoadOptions& options)
      : file_(path.string()), options_(options) {
    read_start(path);
  }

  Layout find() {
    // A sparse matrix of Octave may have no entries.
    if (lines_.empty()) return {.separators = std::string(blanks), .width = 3, .names = {}};
    find_first_row();
    const Line& row = lines_[first_];
    const std::string_view above = first_ > 0 ? lines_[first_ - 1].text : std::string_view();
    if (layout_.separators.empty()) {
      layout_.separators = separators_of(row, above, options_.decimal_comma);
    }
    row_ = cells_of(row.text, layout_.separators);
    layout_.width = filled_width(row_);
    if (first_ > 0) {
      layout_.lines_above = lines_[first_ - 1].number;
      if (options_.header != false) take_header(find_header());
    }
    layout_.commas_separate = layout_.commas_separate || options_.decimal_comma.has_value();
    return layout_;
  }

 private:
  [[noreturn]] void fail(const Line& line, std::string_view problem) const {
    throw LineError(file_, line.number, problem);
  }

  void read_start(const std::filesystem::path& path) {
    Lines lines(path, options_.allow_huge);
    std::size_t bytes = 0;
    while (lines_.size() < most_lines && (bytes < enough_bytes || lines_.size() < 3) &&
           lines.next()) {
      const std::string_view text = lines.text();
      if (lines_.empty() && (contains(text, {"\0", 1}) || text.starts_with("\xFF\xFE"))) {
        lines.scanner().fail(fmt::format(
            "the file is in no format that cusk reads, or is text in UTF-16, which must be saved "
            "as UTF-8; it starts with {}",
            excerpt(text)));
      }
      if (lines_.empty() && take_separator(text)) {
        layout_.lines_above = lines.scanner().line_number();
        continue;
      }
      bytes += text.size();
      lines.has_labels |= lines_.emplace_back(lines.scanner().line_number(), text).announces_labels;
    }
    if (lines_.empty() && !(lines.octave() && lines.octave()->is_sparse)) {
      lines.scanner().fail("the file has no numbers");
    }
  }

  // Excel's "sep=;".
  bool take_separator(std::string_view text) {
    if (text.starts_with('"')) text.remove_prefix(1);
    if (lower_case(text.substr(0, 4)) != "sep=" || text.size() < 5) return false;
    layout_.separators = text[4] == ' ' ? blanks : text.substr(4, 1);
    layout_.commas_separate = true;
    return true;
  }

  std::size_t skip_text(std::size_t index) const {
    while (index < lines_.size() && lines_[index].is_text) ++index;
    return index;
  }

  void find_first_row() {
    first_ = skip_text(0);
    // Above a header, a title may hold numbers too, unless it could be a row under a header above.
    for (std::size_t next = first_; next < lines_.size() && !lines_[next].is_all_numbers();) {
      const std::size_t below = skip_text(++next);
      if (below == next || below == lines_.size()) continue;
      const std::span titles(&lines_[first_], next - first_);
      if (first_ > 0 && std::ranges::count(titles, lines_[below].kinds, &Line::kinds) > 0) break;
      first_ = next = below;
    }
    if (first_ + 1 < lines_.size() && is_header_with_numbers()) ++first_;
    if (first_ == lines_.size() || (options_.header == true && first_ == 0)) {
      fail(lines_.back(), first_ == most_lines
                              ? fmt::format("the first {} lines have no numbers", most_lines)
                              : "the file has a header, but no numbers");
    }
  }

  bool is_header_with_numbers() const {
    const Line& line = lines_[first_];
    const Line& below = lines_[first_ + 1];
    const std::string_view separators = separators_of(line, "", options_.decimal_comma);
    const Cells cells = cells_of(line.text, separators);
    if (options_.header == true && first_ == 0) return true;
    if (options_.header == true && counts_from_zero(cells)) {
      // The line above is the header, unless it is too short for one.
      return filled_width(cells_of(lines_[first_ - 1].text, separators)) + 1 < cells.size();
    }
    // pandas numbers the columns, after a tab for the row labels.
    if (line.text.starts_with('\t') && !below.text.starts_with('\t') && counts_from_zero(cells) &&
        below.kinds.size() == cells.size() + 1) {
      return true;
    }
    const bool has_header = first_ > 0 && lines_[first_ - 1].kinds.size() == below.kinds.size();
    if (!line.starts_with_name || below.kinds[0] != 'n' || has_header) return false;
    // "x,1.5" or "b = 1.5" may be the first row.
    const std::string_view last = cells[filled_width(cells) - 1];
    if (options_.header != true && contains(last, ".") && is_numeric(last)) {
      fail(line, fmt::format("{} is neither numbers nor a header, which ends in no fraction; if it "
                             "is a header or a title, set header to true (--header)",
                             excerpt(trimmed(line.text))));
    }
    return true;
  }

  Cells names_in(const Line& line) const {
    const bool is_aligned = layout_.separators == blanks && contains(trimmed(line.text), "\t");
    Cells names = cells_of(line.text, is_aligned ? "\t" : layout_.separators);
    if (is_aligned) std::erase(names, "");
    names.resize(filled_width(names));
    return names;
  }

  // The line above the rows, unless that holds units below a line with a name for each column.
  std::size_t find_header() const {
    const std::size_t last = first_ - 1;
    if (layout_.separators == blanks || layout_.width == 1) return last;
    const auto is_prose = [](const Line& line) {
      return line.text.find(", ") != std::string::npos;
    };
    for (std::size_t index = 0; index < last; ++index) {
      const Cells names = names_in(lines_[index]);
      const bool is_full = names.size() >= layout_.width && names.size() <= row_.size() &&
                           std::count(names.begin() + 1, names.end(), "") == 0;
      if (is_full && lines_[index].is_text &&
          (!is_prose(lines_[index]) || is_prose(lines_[last]))) {
        return index;
      }
    }
    return last;
  }

  void take_header(std::size_t index) {
    const Line& header = lines_[index];
    // Where rows have text, a line without numbers is a row whose values are missing.
    const std::span units(lines_.data() + index + 1, first_ - index - 1);
    if (!lines_[first_].is_all_numbers() || !std::ranges::all_of(units, &Line::is_text)) {
      layout_.lines_above = header.number;
    }
    Cells names = names_in(header);
    if (names.size() <= row_.size()) layout_.width = std::max(layout_.width, names.size());
    if (names.size() + 1 == layout_.width && lacks_name_for_labels(header, names)) {
      names.insert(names.begin(), "");
    } else if (names.size() == layout_.width) {
      // "Load, kN" may be one name.
      layout_.commas_separate |= header.text.find(", ") == std::string::npos || names[0].empty();
    } else if (layout_.width == 1 && layout_.separators == blanks &&
               !contains(trimmed(header.text), "\t")) {
      names = {trimmed(header.text)};
    } else if (names.size() == 1 ||
               (layout_.separators == blanks && !contains(trimmed(header.text), "\t"))) {
      return;  // It is a title.
    } else {
      fail(lines_[first_],
           fmt::format("the line has {} values, but the header names {} columns{}; if line {} is a "
                       "title, set header to false (--no-header)",
                       layout_.width, names.size(),
                       layout_.separators == "," ? ", as happens with a decimal comma" : "",
                       header.number));
    }
    layout_.labels = names[0].empty() && layout_.width > 1 ? 1 : 0;
    if (layout_.labels > 0 && row_[0].empty() && !is_name(names[1])) {
      fail(lines_[first_], "a cell is empty");
    }
    layout_.names.assign(names.begin() + static_cast<std::ptrdiff_t>(layout_.labels), names.end());
  }

  // R's write.table has no cell over its row labels, which are text, in quotes, or count from 1.
  bool lacks_name_for_labels(const Line& header, const Cells& names) const {
    const Line& row = lines_[first_];
    if (options_.header == true || (header.text.starts_with('\t') && !row.text.starts_with('\t'))) {
      return true;
    }
    const bool is_padded = cells_of(header.text, layout_.separators).size() > names.size();
    if (is_padded || row.number != header.number + 1) return false;
    bool counts = true;
    for (std::size_t index = first_; index < lines_.size(); ++index) {
      const std::string_view label = cells_of(lines_[index].text, layout_.separators)[0];
      if (!is_numeric(label)) return index == first_ || row.text.starts_with('"');
      if (!is_plain_integer(label)) return false;
      counts = counts && label == std::to_string(index - first_ + 1);
    }
    if (counts || row.text.starts_with('"')) return true;
    fail(header, fmt::format("the line has one name fewer than the rows have values, so it is a "
                             "title, or a header over rows that start with a label; {}",
                             header_advice));
  }

  std::string file_;
  const io::LoadOptions& options_;
  std::vector<Line> lines_;
  std::size_t first_ = 0;  // The first of them that is a row.
  Cells row_;              // Its cells.
  Layout layout_;
};

}  // namespace

Layout find_layout(const std::filesystem::path& path, const io::LoadOptions& options) {
  return LayoutFinder(path, options).find();
}

}  // namespace cusk::detail::table
