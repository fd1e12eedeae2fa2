#include "matrix_market/batch.hpp"

#include <fmt/core.h>

#include <cusk/internal/csr_view.hpp>

namespace cusk::detail {
namespace {

using io::MmField;
using io::MmSymmetry;

template <class R>
R read_exact_integer(Scanner& scanner) {
  const int64_t value = scanner.integer("the value");
  const auto converted = static_cast<R>(value);
  if (static_cast<long double>(converted) != static_cast<long double>(value)) {
    scanner.fail(fmt::format("the integer {} has no exact value in the type asked for", value));
  }
  return converted;
}

template <class T>
T read_value(Scanner& scanner, MmField field) {
  using R = Real<T>;
  if (field == MmField::pattern) return T(1);
  if constexpr (is_complex<T>) {
    if (field == MmField::complex) return scanner.complex<R>();
  }
  if constexpr (!std::is_integral_v<T>) {
    if (field == MmField::real) return scanner.real<R>("the value");
  }
  return read_exact_integer<R>(scanner);
}

int64_t read_index(Scanner& scanner, std::string_view what, int64_t count) {
  const int64_t index = scanner.integer(what);
  if (index < 1 || index > count) {
    scanner.fail(fmt::format("{} is {}, but must be from 1 to {}", what, index, count));
  }
  return index - 1;
}

std::string_view entry_description(MmField field) {
  if (field == MmField::pattern) return "the indices of a pattern";
  return field == MmField::complex ? "a complex value" : "a value that is not complex";
}

template <class T>
void add(Batch<T>& batch, int64_t row, int64_t column, T value) {
  batch.rows.push_back(row);
  batch.columns.push_back(column);
  batch.values.push_back(value);
}

template <class T>
void add_mirror_image(Batch<T>& batch, MmSymmetry symmetry, const Scanner& scanner) {
  const int64_t row = batch.rows.back();
  const int64_t column = batch.columns.back();
  if (row != column) {
    int64_t& first_line = row < column ? batch.first_upper_line : batch.first_lower_line;
    if (first_line == 0) first_line = scanner.line_number();
    add(batch, column, row, mirrored(symmetry, batch.values.back()));
  } else if (symmetry == MmSymmetry::skew_symmetric && batch.values.back() != T(0)) {
    scanner.fail("a skew-symmetric matrix has only zeros on its diagonal");
  } else if (symmetry == MmSymmetry::hermitian && !is_real_up_to_rounding(batch.values.back())) {
    scanner.fail(complex_diagonal(row));
  }
}

template <class T>
void read_entries(Batch<T>& batch, const io::MmInfo& info, Scanner& scanner) {
  const std::string_view entry = entry_description(info.field);
  const bool is_matrix = info.shape.size() == 2;
  const int64_t rows = info.shape[0];
  const int64_t columns = info.shape[-1];
  for (; scanner.next_data_line(); ++batch.entries) {
    if (info.format == io::MmFormat::array) {
      batch.values.push_back(read_value<T>(scanner, info.field));
    } else {
      const int64_t row = read_index(scanner, "the row", rows);
      const int64_t column = is_matrix ? read_index(scanner, "the column", columns) : 0;
      add(batch, row, column, read_value<T>(scanner, info.field));
      if (info.symmetry != MmSymmetry::general) add_mirror_image(batch, info.symmetry, scanner);
    }
    scanner.end_line(entry);
  }
}

}  // namespace

template <class T>
void Batch<T>::parse(const io::MmInfo& info, std::string_view text) {
  static_cast<BatchSummary&>(*this) = {};
  rows.clear();
  columns.clear();
  values.clear();
  Scanner scanner("", text);
  try {
    read_entries(*this, info, scanner);
  } catch (const LineError& found) {
    error = found;
  }
  lines = scanner.line_number();
}

#define CUSK_INSTANTIATE(T) template struct Batch<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)
CUSK_INSTANTIATE(int32_t)
CUSK_INSTANTIATE(int64_t)

}  // namespace cusk::detail
