#pragma once

#include <random>
#include <string>

#include <reference/eigenvalues.hpp>

namespace accuracy {

/// A x = lambda M x, with entries that the scalar type holds exactly.
struct EigenProblem {
  std::string description{};
  reference::Matrix a{};
  reference::Matrix m{};  ///< Has no rows if it is the identity.
  bool is_hermitian;
  reference::WantedValues wanted;
  reference::Vector start{};  ///< Empty for the default.

  /// The same pencil before its rows and columns were scaled by powers of two. That rounds nothing,
  /// so the eigenvalues are exactly the same, and the reference finds them more easily.
  reference::Matrix unscaled_a, unscaled_m;
  bool is_unscaled_hermitian;

  /// An eigenvalue below this is exactly zero, as that of a free structure may be.
  double zero_level;

  /// So many values after the wanted ones may nearly tie with them, and would then do as well.
  std::int64_t spare_values;

  /// By construction, the wanted values are no further apart.
  double widest_span;
};

struct ScalarKind {
  bool is_single;
  bool is_complex;
};

/// It has about so many rows, and at least 100.
EigenProblem draw_eigen_problem(std::mt19937_64& engine, std::int64_t rows, ScalarKind scalar);

}  // namespace accuracy
