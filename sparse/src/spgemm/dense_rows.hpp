#pragma once

// A B on the CPU, where B has few columns: a row has a slot for each of them, and needs no hashing
// (Gustavson, 1978). Sums have the order of the hashed rows, and so their bits.

#include <cusk/internal/csr_values.hpp>

namespace cusk::detail::csr {

/// Whether enough threads can have such a row, in less memory than the factors take.
bool suits_dense_rows(const Pattern& a, const Pattern& b);

/// Writes each row's number of entries.
void count_dense_rows(const Pattern& a, const Pattern& b, const UntypedArray& sizes);

void list_dense_rows(const Pattern& a, const Pattern& b, const Pattern& product);
void sum_dense_rows(const Matrix& a, const Matrix& b, const Matrix& product);

}  // namespace cusk::detail::csr
