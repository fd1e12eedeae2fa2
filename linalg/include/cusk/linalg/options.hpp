#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/linalg/hints.hpp>
#include <cusk/linalg/linear_operator.hpp>
#include <cusk/linalg/null_space.hpp>

namespace cusk::linalg {

enum class Method {
  automatic,  ///< By A's size, symmetry and diagonal; the report says why.
  cg,         ///< For Hermitian positive definite A and M.
  fcg,        ///< The same, where M may vary.
  minres,     ///< For Hermitian A, and positive definite M.
  gmres,
  fgmres,  ///< M may vary.
  bicgstab,
  idr,
  lsqr,  ///< These two minimize |b - Ax|^2 + damp^2 |x|^2, for A of any shape.
  lsmr,
  direct,               ///< LU factors, with iterative refinement. It takes no preconditioner.
  cg_single_reduction,  ///< CG for many ranks: it waits for their sums once a step.
  least_squares,        ///< The automatic method for A of any shape: LSMR, or else LU factors.
};

enum class Precond {
  automatic,  ///< Multigrid or a coupled kind where A suits one, else Jacobi where it can be.
  none,
  jacobi,
  block_jacobi,
  chebyshev,
  sgs,  ///< Symmetric Gauss-Seidel, in the order of a colouring.
  ilu0,
  ic0,
  fsai,         ///< A factored sparse approximate inverse.
  amg,          ///< Algebraic multigrid, by aggregation.
  user,         ///< SolverOptions::M.
  field_split,  ///< A preconditioner or a solver for each field; see SolverOptions::settings.
  schur,        ///< For a saddle point: block triangular, with an approximate Schur complement.
  cpr,          ///< For a fully implicit reservoir: multigrid on the pressure, then relaxation.
  ams,          ///< For edge elements: auxiliary spaces, from the hints gradient and coordinates.
};

enum class Smoother { chebyshev, l1_jacobi };

/// The names of the command line, such as "auto" and "block-jacobi". Parsing an unknown one throws
/// ValueError, which lists the known ones.
std::string to_string(Method method);
std::string to_string(Precond precond);
std::ostream& operator<<(std::ostream& out, Method method);
std::ostream& operator<<(std::ostream& out, Precond precond);
Method parse_method(std::string_view name);
Precond parse_precond(std::string_view name);

// It holds no handles: g++ 12 warns about those in an aggregate within another.
struct PrecondOptions {
  detail::ByName by_name{};

  /// The unknowns at each node, up to 32. By default the size of A's dense blocks, or else 4 for
  /// block Jacobi and 1 for multigrid.
  std::optional<std::int64_t> block_size = std::nullopt;

  /// Of Chebyshev, which multiplies with A one time less. An odd one stays positive definite even
  /// if the spectrum was underestimated.
  std::int64_t degree = 5;

  /// ILU(0) and IC(0) factor A + shift diag(A). For a zero there, the row's largest entry stands
  /// in.
  double shift = 0;

  // The rest is for multigrid.

  Smoother smoother = Smoother::chebyshev;

  /// Relaxations before and after each coarse correction, up to 8. By default 1 or 2, by level.
  std::optional<std::int64_t> sweeps = std::nullopt;

  /// From 0 to 1: the share of its rows' largest couplings at which an entry is strong.
  double strength = 0.4;

  std::int64_t coarsest_rows = 160;  ///< The most that are solved densely, up to 2,000.
  bool double_precision = false;     ///< Of the cycle.

  /// The next update sets up anew once a solve needs this many times the iterations, digit
  /// for digit, of the first one after the last set-up.
  double rebuild_factor = 1.5;

  /// On several ranks: a coarse level of up to so many rows moves to the first, with all below it.
  /// By default 100,000 on a GPU, and 20,000 on the CPU.
  std::optional<std::int64_t> gather_rows = std::nullopt;
};

struct Progress {
  std::int64_t iterations = 0;
  double estimated_relative_residual = 0;  ///< From the method's recurrence, so not yet checked.
};

/// A solve has converged when |b - Ax| <= max(rtol |b|, atol), in the 2-norm. With an automatic
/// method, x's estimated error must also be at most the root of that relative tolerance. Without
/// an rtol, such an x has converged even where its own rounding keeps the residual up.
struct SolverOptions {
  detail::ByName by_name{};
  Method method = Method::automatic;
  Precond precond = Precond::automatic;
  std::optional<double> rtol = std::nullopt;  ///< 1e-8, or 1e-5 in single precision.
  double atol = 0;
  std::optional<std::int64_t> maxiter = std::nullopt;  ///< Ten times A's longer side.

  /// Called between iterations, about ten times a second. Returning false cancels the solve.
  /// Otherwise it does not affect the result.
  std::function<bool(const Progress&)> callback = nullptr;

  std::int64_t restart = 30;        ///< The steps in a cycle of GMRES, up to 2,000.
  std::int64_t shadow_vectors = 4;  ///< The s of IDR(s), up to 8.
  double damp = 0;
  PrecondOptions precond_options{};

  /// Your own approximation of A's inverse: a Preconditioner, a LinearOperator or a Csr.
  detail::AnyOperator M{};  // NOLINT(readability-identifier-naming): SciPy's name

  NullSpace null_space{};

  /// For multigrid: up to 12 vectors that A maps nearly to zero, such as rigid_body_modes(). By
  /// default, a constant for each unknown of a node.
  NullSpace near_null_space{};

  /// The most bytes for LU factors, as predicted from the pattern. By default 2 GiB where the
  /// solver turns to them by itself, and otherwise all there is.
  std::optional<std::size_t> direct_memory_limit = std::nullopt;

  /// Facts about the system, such as `{{"coordinates", xyz}}`.
  Hints hints{};

  /// Options as text, by the names of set_option. They override the fields above. Dotted names
  /// reach the solvers within a field split: `{{"field.precond", "amg"}, {"field.1.method",
  /// "cg"}}`.
  std::map<std::string, std::string> settings{};
};

/// For one solve. What is left out comes from the SolverOptions.
struct SolveOptions {
  detail::ByName by_name{};
  std::optional<double> rtol = std::nullopt;
  std::optional<double> atol = std::nullopt;
  std::optional<std::int64_t> maxiter = std::nullopt;
};

struct UpdateOptions {
  detail::ByName by_name{};
  bool keep_preconditioner = false;  ///< Unless A's shape or device has changed.
};

}  // namespace cusk::linalg
