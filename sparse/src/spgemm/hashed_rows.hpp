#pragma once

// The rows of A B that fit a hash table.

#include <cusk/internal/csr_values.hpp>

namespace cusk::detail::csr {

/// Rows whose tables have 2^bits slots.
struct Bin {
  UntypedArray rows;
  int bits;
  int width;  ///< The lanes that suit one row of B: a power of two, up to a warp.
};

/// Writes each row's number of entries, or -1 if they overflow its table.
void count_columns(const Bin& bin, const Pattern& a, const Pattern& b, const UntypedArray& sizes);

// For these, no table gets full.
void list_columns(const Bin& bin, const Pattern& a, const Pattern& b, const Pattern& product);
void sum_products(const Bin& bin, const Matrix& a, const Matrix& b, const Matrix& product);

}  // namespace cusk::detail::csr
