#pragma once

// A few eigenvalues of a large pencil A x = lambda M x, in a precision of choice.

#include <reference/sparse.hpp>

namespace reference {

enum class Precision {
  of_float,
  of_double,
  higher,  ///< 113 bits for bisection, and long double for Arnoldi's method.
};

struct WantedValues {
  enum class Kind { largest_magnitude, rightmost, leftmost, nearest };

  Kind kind;
  std::int64_t count;
  Complex sigma = 0;  ///< For `nearest`.

  /// The higher, the more a value is wanted.
  double score(Complex value) const;

  /// The wanted ones among `values`, the best first.
  Vector best_of(Vector values) const;
};

/// To five digits, by Sylvester's law of inertia, so that none can be missed. A and M are Hermitian
/// and have a narrow band. Where M's diagonal is zero, A is positive definite.
Vector eigenvalues_by_bisection(const Matrix& a, const Matrix& m, const WantedValues& wanted,
                                Precision precision);

/// By Arnoldi's method with thick restarts, on sparse LU factors. The seed decides the start, and
/// moves each entry of A by a rounding in higher precision. Empty if it does not converge.
Vector eigenvalues_by_arnoldi(const Matrix& a, const Matrix& m, const WantedValues& wanted,
                              Precision precision, std::uint64_t seed = 0);

}  // namespace reference
