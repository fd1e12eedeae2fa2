#include "matrix_market/header.hpp"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "files/messages.hpp"

namespace cusk::detail {
namespace {

using io::MmField;
using io::MmFormat;
using io::MmSymmetry;

// In the order of the enumerators.
constexpr std::array<std::string_view, 2> objects{"matrix", "vector"};
constexpr std::array<std::string_view, 2> formats{"coordinate", "array"};
constexpr std::array<std::string_view, 4> fields{"real", "integer", "complex", "pattern"};
constexpr std::array<std::string_view, 4> symmetries{"general", "symmetric", "skew-symmetric",
                                                     "hermitian"};

template <class Enum, class Keywords>
Enum read_keyword(Scanner& scanner, std::string_view what, const Keywords& keywords) {
  const std::string_view given = scanner.word(what);
  std::string name = lower_case(given);
  // Not in the standard, but written by SciPy and others.
  if (name == "double") name = "real";
  if (name == "unsigned-integer") name = "integer";
  const auto found = std::find(keywords.begin(), keywords.end(), name);
  if (found == keywords.end()) {
    scanner.fail(fmt::format("{} is {}, but must be one of {}", what, excerpt(given),
                             fmt::join(keywords, ", ")));
  }
  return static_cast<Enum>(found - keywords.begin());
}

void read_signature(Scanner& scanner) {
  if (!scanner.next_line()) scanner.fail("the file is empty");
  const std::string_view line = scanner.rest_of_line();
  const std::string signature = lower_case(scanner.word("the banner").substr(0, 16));
  if (signature == "%%matrixmarket" || signature == "%matrixmarket") return;
  scanner.fail(fmt::format(
      "the banner must start with %%MatrixMarket, in text that is not UTF-16, but the line is {}",
      excerpt(line)));
}

std::int64_t read_count(Scanner& scanner, std::string_view what) {
  const std::int64_t count = scanner.integer(what);
  if (count < 0) scanner.fail(fmt::format("{} is negative: {}", what, count));
  return count;
}

std::int64_t entries_of_array(const Scanner& scanner, const io::MmInfo& info) {
  const std::int64_t rows = info.shape[0];
  std::int64_t all = 0;
  if (__builtin_mul_overflow(rows, info.shape.size() == 2 ? info.shape[1] : 1, &all)) {
    scanner.fail(fmt::format("an array of shape {} is too large", to_string(info.shape)));
  }
  if (info.symmetry == MmSymmetry::general) return all;
  return (all - rows) / 2 + (info.symmetry == MmSymmetry::skew_symmetric ? 0 : rows);
}

}  // namespace

std::string_view keyword(MmField field) { return fields.at(static_cast<std::size_t>(field)); }

std::string_view keyword(MmSymmetry symmetry) {
  return symmetries.at(static_cast<std::size_t>(symmetry));
}

std::string find_conflict(const io::MmInfo& info) {
  if (info.field == MmField::pattern && info.format == MmFormat::array) {
    return "an array cannot be a pattern";
  }
  if (info.symmetry != MmSymmetry::general &&
      (info.shape.size() != 2 || info.shape[0] != info.shape[1])) {
    return fmt::format("a {} matrix must be square, but the shape is {}", keyword(info.symmetry),
                       to_string(info.shape));
  }
  return "";
}

std::string complex_diagonal(std::int64_t row) {
  return fmt::format(
      "a hermitian matrix has a real diagonal, but the value in row {0} and column {0} has an "
      "imaginary part; if the matrix is complex symmetric, its banner must say symmetric",
      row + 1);
}

io::MmInfo read_header(Scanner& scanner) {
  read_signature(scanner);
  const bool is_vector = read_keyword<int>(scanner, "the banner's object", objects) == 1;
  io::MmInfo info;
  info.format = read_keyword<MmFormat>(scanner, "the banner's format", formats);
  info.field = read_keyword<MmField>(scanner, "the banner's field", fields);
  info.symmetry = read_keyword<MmSymmetry>(scanner, "the banner's symmetry", symmetries);
  scanner.end_line("the banner's symmetry");

  if (!scanner.next_data_line()) scanner.fail("the file ends before its line of sizes");
  info.shape.push_back(read_count(scanner, "the number of rows"));
  if (!is_vector) info.shape.push_back(read_count(scanner, "the number of columns"));
  if (const std::string conflict = find_conflict(info); !conflict.empty()) scanner.fail(conflict);
  info.entries = info.format == MmFormat::coordinate ? read_count(scanner, "the number of entries")
                                                     : entries_of_array(scanner, info);
  scanner.end_line("the sizes");
  return info;
}

std::string format_header(const io::MmInfo& info, std::string_view comment) {
  std::string text =
      fmt::format("%%MatrixMarket {} {} {} {}\n", objects.at(info.shape.size() == 1 ? 1 : 0),
                  formats.at(static_cast<std::size_t>(info.format)), keyword(info.field),
                  keyword(info.symmetry));
  while (!comment.empty()) {
    const std::string_view line = comment.substr(0, comment.find_first_of("\r\n"));
    text += fmt::format("%{}\n", line);
    comment.remove_prefix(std::min(comment.size(), line.size() + 1));
  }
  text += fmt::format("{}", fmt::join(info.shape, " "));
  return text + (info.format == MmFormat::coordinate ? fmt::format(" {}\n", info.entries) : "\n");
}

}  // namespace cusk::detail
