#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <string>

#include <cusk/io/matrix_market.hpp>

#include "text/scanner.hpp"

namespace cusk::detail {

/// Reads the banner and the line of sizes.
io::MmInfo read_header(Scanner& scanner);

/// The banner, the comment and the line of sizes.
std::string format_header(const io::MmInfo& info, std::string_view comment);

/// The banner's word.
std::string_view keyword(io::MmField field);
std::string_view keyword(io::MmSymmetry symmetry);

/// Why the parts of a header do not go together; empty if they do.
std::string find_conflict(const io::MmInfo& info);

/// Sums of conjugate products can leave a trace of an imaginary part on the diagonal.
template <class T>
bool is_real_up_to_rounding(T value) {
  if constexpr (is_complex<T>) {
    constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
    return !(std::abs(value.imag()) > rounding * std::abs(value.real()));
  }
  return true;
}

/// What is wrong with a Hermitian file whose diagonal is not real in that row, counted from 0.
std::string complex_diagonal(std::int64_t row);

/// The first row of a column that a file holds.
inline std::int64_t first_stored_row(io::MmSymmetry symmetry, std::int64_t column) {
  if (symmetry == io::MmSymmetry::general) return 0;
  return symmetry == io::MmSymmetry::skew_symmetric ? column + 1 : column;
}

/// The entry across the diagonal from `value`.
template <class T>
T mirrored(io::MmSymmetry symmetry, T value) {
  if (symmetry == io::MmSymmetry::skew_symmetric) {
    if constexpr (std::is_integral_v<T>) {
      if (value == std::numeric_limits<T>::min()) {
        throw OverflowError(std::to_string(value) + " has no negative of its integer type");
      }
    }
    return -value;
  }
  if constexpr (is_complex<T>) {
    if (symmetry == io::MmSymmetry::hermitian) return std::conj(value);
  }
  return value;
}

}  // namespace cusk::detail
