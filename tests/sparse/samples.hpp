#pragma once

// Matrices of small integers, whose sums and products are exact in every precision.

#include <map>
#include <string>

#include <reference/sparse_algebra.hpp>

#include "support/matrices.hpp"

namespace support {

using cusk::sparse::Csr;
using reference::Indices;
using std::int32_t;
using std::int64_t;

/// Every scalar, and each index width with a real and a complex one.
using Matrices = testing::Types<Csr<float>, Csr<double, int64_t>, Csr<std::complex<float>, int64_t>,
                                Csr<std::complex<double>>>;

Vector small_integers(int64_t count, Random& random);
Indices random_indices(int64_t count, int64_t low, int64_t high, Random& random);

/// Up to `count` entries, some of them stored zeros.
Matrix scattered(int64_t rows, int64_t columns, int64_t count, Random& random);

/// Full in its diagonal, its second row and its third column.
Matrix arrow(int64_t n, Random& random);

struct Placed {
  Matrix block;
  int64_t row, column;
};

Matrix laid_out(int64_t rows, int64_t columns, const std::vector<Placed>& blocks);

/// Patterns with long rows, empty rows, no entries and no rows.
const std::map<std::string, Matrix>& samples();

template <class M>
M load(const Matrix& a) {
  return to_device<typename M::value_type, typename M::index_type>(a);
}

/// Calls `check(matrix, its values on the host, random)` for each sample.
template <class M, class Check>
void for_each_sample(const Check& check) {
  for (const auto& [name, sample] : samples()) {
    SCOPED_TRACE(name);
    Random random;
    const M a = load<M>(sample);
    check(a, to_reference(a), random);
  }
}

}  // namespace support

#define EXPECT_MATRIX(actual, ...) \
  EXPECT_TRUE(support::same_matrix(support::to_reference(actual), __VA_ARGS__))
