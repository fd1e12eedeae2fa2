#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace cusk::linalg {

enum class Method {
  automatic,
  cg,  ///< Conjugate gradients, for Hermitian positive definite matrices.
};

enum class Precond {
  automatic,  ///< Jacobi if the diagonal is positive, else none.
  none,
  jacobi,
};

/// The names of the command line: "auto", "cg", "none", "jacobi". Parsing an unknown one throws
/// ValueError, which lists the known ones.
std::string to_string(Method method);
std::string to_string(Precond precond);
std::ostream& operator<<(std::ostream& out, Method method);
std::ostream& operator<<(std::ostream& out, Precond precond);
Method parse_method(std::string_view name);
Precond parse_precond(std::string_view name);

struct Progress {
  std::int64_t iterations = 0;
  double estimated_relative_residual = 0;  ///< From the method's recurrence, so not yet checked.
};

/// A solve has converged when |b - Ax| <= max(rtol |b|, atol), in the 2-norm.
struct SolverOptions {
  Method method = Method::automatic;
  Precond precond = Precond::automatic;
  std::optional<double> rtol = std::nullopt;  ///< 1e-8, or 1e-5 in single precision.
  double atol = 0;
  std::optional<std::int64_t> maxiter = std::nullopt;  ///< Ten times the number of rows.

  /// Called between iterations, about ten times a second. Returning false cancels the solve.
  /// Otherwise it does not affect the result.
  std::function<bool(const Progress&)> callback = nullptr;
};

}  // namespace cusk::linalg
