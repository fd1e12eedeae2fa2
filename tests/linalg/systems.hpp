#pragma once

#include <reference/linalg.hpp>

#include <cusk/linalg.hpp>

#include "support/matrices.hpp"

namespace support {

/// A system on the device, with x at zero. Its checks use the values as rounded to T.
template <class T, class Index = std::int32_t>
struct System {
  System(const Matrix& matrix, const Vector& rhs)
      : a(to_device<T, Index>(matrix)), b(to_device<T>(rhs)), x(cusk::zeros<T>(matrix.columns)) {}
  explicit System(const Matrix& matrix) : System(matrix, Random().vector(matrix.rows)) {}

  cusk::linalg::Report solve(const cusk::linalg::SolverOptions& options = {}) const {
    return cusk::linalg::Solver<T>(a, options).solve(b, x);
  }

  double true_residual() const {
    return reference::relative_residual(to_reference(a), to_reference(x), to_reference(b));
  }

  cusk::sparse::Csr<T, Index> a;
  cusk::Array<T> b;
  cusk::Array<T> x;
};

/// D^H A D for a diagonal D of varied sizes, and of varied phases if T is complex. It keeps a
/// matrix Hermitian positive definite, and gives Jacobi something to do.
template <class T>
Matrix rescaled(Matrix a) {
  const auto factor = [](std::int64_t i) {
    return std::polar(1 + 0.25 * static_cast<double>(i % 7),
                      cusk::detail::is_complex<T> ? static_cast<double>(i % 5) : 0);
  };
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      a.data[k] *= std::conj(factor(i)) * factor(a.indices[k]);
    }
  }
  return a;
}

inline Matrix scaled(Matrix a, double factor) {
  for (Complex& value : a.data) value *= factor;
  return a;
}

/// Diagonally dominant, with a dense first row and column: too uneven to slice.
inline Matrix arrow(std::int64_t n) {
  std::vector<Triplet> triplets{{0, 0, 3}};
  const double coupling = 1 / static_cast<double>(n);
  for (std::int64_t i = 1; i < n; ++i) {
    triplets.insert(
        triplets.end(),
        {{0, i, coupling}, {i, 0, coupling}, {i, i, 1 + static_cast<double>(i % 50) / 7}});
  }
  return reference::from_triplets(n, n, triplets);
}

}  // namespace support
