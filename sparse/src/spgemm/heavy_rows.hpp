#pragma once

// The rows of A B that are too long for a team. Their products are numbered, and taken in chunks
// that may end within a row: each chunk is written out, sorted and merged.

#include <vector>

#include <cusk/internal/csr_values.hpp>

namespace cusk::detail::csr {

class HeavyRows {
 public:
  /// `rows` rise, and each has a product.
  HeavyRows(const Pattern& a, const Pattern& b, const UntypedArray& rows, int64_t chunk);

  /// Writes the rows' numbers of entries, and returns their patterns, a few rows to a piece.
  std::vector<Pattern> count_columns(const Pattern& b, const UntypedArray& sizes) const;
  void list_columns(const std::vector<Pattern>& pieces, const Pattern& product) const;

  /// Adds to the product's values. Does not wait.
  void add_products(const Matrix& a, const Matrix& b, const Matrix& product) const;

 private:
  UntypedArray rows_;
  Traced entries_;       ///< Those rows of A.
  UntypedArray labels_;  ///< Each entry's place in `rows_`.
  UntypedArray firsts_;  ///< The number of each entry's first product.
  int64_t products_;
  int64_t chunk_;
};

}  // namespace cusk::detail::csr
