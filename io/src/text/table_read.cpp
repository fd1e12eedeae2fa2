// Columns of numbers in plain text or CSV. Whatever could drop or shift a value is refused.

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "files/messages.hpp"
#include "files/progress.hpp"
#include "formats/formats.hpp"
#include "text/cells.hpp"
#include "text/scanner.hpp"
#include "transfer/conversion.hpp"

namespace cusk::detail {
namespace {

using namespace table;
using std::int64_t;

class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path) : file_(path), scanner_(limited(file_)) {
    if (!next_line()) scanner_.fail("the file has no numbers");
    if (line_.find('\0') != std::string_view::npos || line_.starts_with("\xFF\xFE")) {
      scanner_.fail(fmt::format(
          "the file is in no format that cusk reads, or is text in UTF-16, which must be saved as "
          "UTF-8; it starts with {}",
          excerpt(line_)));
    }
    const std::string header = take_header();
    separators_ = separators_of(line_, header);
    split(line_, separators_, cells_);
    width_ = cells_.size();
    fields_ = filled_fields(scanner_.whole_line());
    if (!header.empty()) take_names(header);
    // "Load, kN" may be one name.
    const bool names_two = names_.size() == 2 && header.find(", ") == std::string::npos;
    is_ambiguous_ = separators_ == "," && !names_two && labels_ == 0;
  }

  int64_t columns() const { return static_cast<int64_t>(width_ - labels_); }
  const std::vector<std::string>& names() const { return names_; }

  /// Calls `take(scanner, cell)` for each cell of one column, or of all, and returns the rows.
  template <class Take>
  int64_t read(std::optional<std::size_t> column, const Take& take) {
    int64_t rows = 0;
    do {
      split_row();
      for (std::size_t c = 0; c + labels_ < width_; ++c) {
        if (column.value_or(c) != c) continue;
        if (cells_[c + labels_].empty()) scanner_.fail("a cell is empty");
        take(scanner_, cells_[c + labels_]);
      }
      if (++rows % 65536 == 0) report_progress(file_.bytes_claimed(), file_.most_bytes());
    } while (next_line());
    if (is_ambiguous_) {
      throw io::FormatError(fmt::format(
          "{} is ambiguous: each line could be two integers, or one number with a decimal comma; "
          "use a decimal point, or name both columns in a header line such as x,y",
          file_.name()));
    }
    return rows;
  }

 private:
  static TextFile& limited(TextFile& file) {
    file.limit_inflation(int64_t{1} << 30, "1 GiB for a table");
    return file;
  }

  bool is_comment() const {
    if (!contains(line_.substr(0, 1), "#%")) return false;
    if (lower_case(line_.substr(0, 20)).find("matrixmarket") != std::string::npos) {
      scanner_.fail("a Matrix Market file must start with its banner, as %%MatrixMarket");
    }
    const bool has_label = expects_labels_ && contains(line_, ",;\t");
    return !has_label && !starts_with_error(line_, width_ > 0);
  }

  bool next_line() {
    while (scanner_.next_line()) {
      line_ = scanner_.rest_of_line();
      if (is_comment()) continue;
      line_ = trimmed(line_.substr(0, expects_labels_ ? line_.size() : line_.find(" # ")));
      // A spreadsheet writes a blank row as its separators.
      if (line_.find_first_not_of(",; \t") != std::string_view::npos) return true;
    }
    return false;
  }

  // Moves past a header, if there is one. A leading tab stands for the cell over row labels.
  std::string take_header() {
    split(line_, " \t,;", cells_);
    if (!is_header(cells_)) {
      const auto is_text = [](std::string_view word) { return !word.empty() && !is_number(word); };
      if (std::ranges::none_of(cells_, is_text)) return "";
      scanner_.fail(fmt::format(
          "{} is neither numbers nor a header, which starts with a letter and ends in no fraction",
          excerpt(line_)));
    }
    std::string header(line_);
    const bool has_tab = scanner_.whole_line().starts_with('\t');
    expects_labels_ = cells_[0].empty() || has_tab;
    if (!next_line()) scanner_.fail("the file has a header, but no numbers");
    return has_tab && !scanner_.whole_line().starts_with('\t') ? '\t' + header : header;
  }

  void take_names(std::string_view header) {
    Cells names;
    const bool has_tabs = separators_ == blanks && contains(trimmed(header), "\t");
    split(header, has_tabs ? "\t" : separators_, names);
    if (has_tabs) std::erase(names, "");
    // R's write.table quotes its labels, and has no cell over them.
    const bool has_labels =
        header.starts_with('\t') || (separators_ == blanks && line_.starts_with('"'));
    const bool lacks_one = names.size() + 1 == width_;
    if (has_labels && lacks_one) names.insert(names.begin(), "");
    if (names.size() != width_) {
      // Names that blanks separate may also have blanks in them.
      if (separators_ == blanks && !has_tabs && !lacks_one) {
        if (width_ == 1) names_ = {std::string(trimmed(header))};
        return;
      }
      scanner_.fail(fmt::format("the line has {} values, but the header names {} columns{}", width_,
                                names.size(), hint()));
    }
    labels_ = names[0].empty() && width_ > 1 ? 1 : 0;
    if (labels_ > 0 && cells_[0].empty() && !is_name(names[1])) scanner_.fail("a cell is empty");
    names_.assign(names.begin() + static_cast<int64_t>(labels_), names.end());
  }

  void split_row() {
    split(line_, separators_, cells_);
    if (cells_.size() != width_) {
      scanner_.fail(fmt::format("the line has {} values, but the first has {}{}", cells_.size(),
                                width_, hint()));
    }
    is_ambiguous_ = is_ambiguous_ && could_be_one_number(line_, cells_);
    // Tabs that only indent or align leave no gaps that move between as many fields.
    if (separators_ != blanks || fields_.find('0') == std::string::npos) return;
    const std::string fields = filled_fields(scanner_.whole_line());
    if (fields.size() == fields_.size() && fields != fields_) scanner_.fail("a cell is empty");
  }

  const char* hint() const {
    if (contains(",;", line_.substr(line_.size() - 1))) return "; a cell is empty";
    const bool has_comma = separators_ == "," || contains(line_, ",");
    return has_comma ? "; if a comma is a decimal comma, use a decimal point" : "";
  }

  TextFile file_;
  Scanner scanner_;
  std::string_view line_;
  std::string_view separators_;
  Cells cells_;
  std::string fields_;  // Of the first row.
  bool expects_labels_ = false;
  bool is_ambiguous_ = false;
  std::size_t width_ = 0;
  std::size_t labels_ = 0;  // Columns before the numbers.
  std::vector<std::string> names_;
};

class TableSource final : public Source {
 public:
  explicit TableSource(const std::filesystem::path& path) : Source(path) {
    TableReader reader(path);
    rows_ = reader.read({}, [](const Scanner&, std::string_view) {});
    columns_ = reader.columns();
    names_ = reader.names();
  }

  std::vector<io::Entry> list(const std::string& group) const override {
    if (!group.empty()) return {};
    io::Entry whole = entry("", columns_ == 1 ? Shape(rows_) : Shape(rows_, columns_));
    if (!names_.empty()) whole.storage = "columns " + listing(names_);
    return {whole};
  }

  io::Entry find(const std::string& name) const override {
    if (name.empty()) return list("")[0];
    if (std::ranges::count(names_, name) == 0) throw_not_found(file(), name, names_);
    return entry(name, rows_);
  }

 protected:
  UntypedArray read_dense(const io::Entry& entry, DType dtype, Device device) const override {
    const bool is_real = dtype.kind == DType::Kind::real || dtype.kind == DType::Kind::complex;
    const UntypedArray parsed = !is_real                 ? parse<int64_t>(entry, device)
                                : dtype.alignment() == 4 ? parse<float>(entry, device)
                                                         : parse<double>(entry, device);
    return converted_exactly(parsed, dtype, subject(entry.name));
  }

 private:
  static io::Entry entry(const std::string& name, const Shape& shape) {
    return {.name = name, .kind = io::EntryKind::array, .shape = shape, .dtype = "float64"};
  }

  template <class T>
  UntypedArray parse(const io::Entry& entry, Device device) const {
    std::optional<std::size_t> column;
    if (!entry.name.empty()) column = std::ranges::find(names_, entry.name) - names_.begin();
    std::vector<T> values;
    TableReader(file()).read(column, [&](const Scanner& scanner, std::string_view cell) {
      if constexpr (std::is_integral_v<T>) {
        values.push_back(scanner.parse_integer(cell, "the value"));
      } else {
        values.push_back(scanner.parse_real<T>(cell, "the value"));
      }
    });
    return reshape(from_host(values.data(), dtype_of<T>(), values.size(), device), entry.shape);
  }

  int64_t rows_;
  int64_t columns_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<Source> open_table(const std::filesystem::path& path) {
  return std::make_unique<TableSource>(path);
}

}  // namespace cusk::detail
