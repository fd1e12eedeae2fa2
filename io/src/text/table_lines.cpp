#include "text/table_lines.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "files/messages.hpp"
#include "text/cells.hpp"

namespace cusk::detail::table {
namespace {

// Octave's types whose text is a table or triplets. A range or a diagonal matrix only looks so.
bool is_table_type(std::string_view type) {
  for (const std::string_view word : {"global ", "float ", "sparse ", "complex ", "bool "}) {
    if (type.starts_with(word)) type.remove_prefix(word.size());
  }
  return type == "matrix" || type == "bool" || type.ends_with("scalar");
}

}  // namespace

Lines::Lines(const std::filesystem::path& path, bool allow_huge)
    : file_(path, allow_huge), scanner_(file_) {}

bool Lines::next() {
  while (scanner_.next_line()) {
    const std::string_view line = scanner_.rest_of_line();
    if (is_comment(line)) {
      note_octave(line);
      continue;
    }
    in_octave_header_ = false;
    // Splitting a line takes up to this much for each of its bytes.
    const double cell_bytes = 16 * static_cast<double>(line.size());
    if (const SizeLimit& limit = file_.size_limit(); !limit.allows(cell_bytes)) {
      limit.require(cell_bytes, fmt::format("{}, line {},", file_.name(), scanner_.line_number()));
    }
    text_ = scanner_.whole_line();
    if (!has_labels && line.find('#') != std::string_view::npos) {
      text_.remove_suffix(line.size() - std::min(line.find(" # "), line.size()));
    }
    // A spreadsheet writes a blank row as its separators.
    if (text_.find_first_not_of(",; \t") != std::string_view::npos) return true;
  }
  return false;
}

bool Lines::is_comment(std::string_view line) const {
  if (line[0] != '#' && line[0] != '%') return false;
  if (lower_case(line.substr(0, 20)).find("matrixmarket") != std::string::npos) {
    scanner_.fail("a Matrix Market file must start with its banner, as %%MatrixMarket");
  }
  return !(has_labels && contains(line, ",;\t")) && !starts_with_error(line, among_numbers);
}

void Lines::note_octave(std::string_view comment) {
  const std::optional<std::string> name = std::exchange(announced_, std::nullopt);
  const std::size_t colon = comment.find(": ");
  if (colon == std::string_view::npos) return;
  const std::string_view key = trimmed(comment.substr(1, colon - 1));
  const std::string_view value = trimmed(comment.substr(colon + 1));
  if (key == "name") announced_ = value;
  if (key == "type" && name) {
    if (octave_) {
      scanner_.fail(fmt::format(
          "Octave's variable {} follows {}, but a table holds one; save each in a file of its own",
          quote(*name), quote(octave_->name)));
    }
    // People write such comments too, so a type that Octave does not have means nothing.
    constexpr std::array<std::string_view, 7> kinds{"matrix", "scalar", "bool",  "range",
                                                    "cell",   "struct", "string"};
    if (std::ranges::none_of(kinds, [&](auto kind) { return value.ends_with(kind); })) return;
    octave_ = {*name, value.find("sparse") != std::string_view::npos,
               value.find("complex") != std::string_view::npos};
    in_octave_header_ = true;
  }
  if (!octave_ || !in_octave_header_) return;
  if (key == "ndims" || (key == "type" && !is_table_type(value))) {
    scanner_.fail(fmt::format(
        "Octave has not saved {} as a table, but with {}; save it as a full or sparse matrix of "
        "doubles",
        quote(octave_->name), excerpt(trimmed(comment.substr(1)))));
  }
  for (const auto& [word, count] : {std::pair{"rows", &octave_->rows},
                                    {"columns", &octave_->columns},
                                    {"nnz", &octave_->nnz}}) {
    if (key != word) continue;
    *count = scanner_.parse_integer(value, key);
    if (*count < 0) scanner_.fail(fmt::format("{} is negative", key));
  }
}

}  // namespace cusk::detail::table
