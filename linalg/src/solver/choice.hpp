#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <cusk/linalg/options.hpp>

#include "precond/inspection.hpp"

namespace cusk::detail {

template <class T>
inline constexpr double default_rtol = std::is_same_v<Real<T>, float> ? 1e-5 : 1e-8;

/// Ten times the longer side of A.
inline std::int64_t default_maxiter(const Shape& shape) {
  return 10 * std::max(shape[0], shape[1]);
}

inline bool is_least_squares(linalg::Method method) {
  return method == linalg::Method::lsqr || method == linalg::Method::lsmr ||
         method == linalg::Method::least_squares;
}
inline bool is_cg(linalg::Method method) {
  return method == linalg::Method::cg || method == linalg::Method::fcg ||
         method == linalg::Method::cg_single_reduction;
}
inline bool needs_hermitian(linalg::Method method) {
  return is_cg(method) || method == linalg::Method::minres;
}

/// Whether the preconditioner too is the solver's to choose, and to replace.
inline bool may_switch(const linalg::SolverOptions& options) {
  return options.method == linalg::Method::automatic &&
         options.precond == linalg::Precond::automatic && options.M.held.index() == 0;
}

/// What the default solver may try. `small_direct` takes factors only if they are cheap.
enum class Rung : std::uint8_t { usual, minres, stronger, direct, small_direct };

/// Neither is automatic.
struct Choice {
  linalg::Method method;
  linalg::Precond precond;
  bool is_negative = false;  ///< CG's matrix and preconditioner.

  /// The constant is a null vector, and so either found or confirmed.
  bool has_constant_null_space = false;

  std::string reason{};
  Rung rung = Rung::usual;

  bool makes_the_same(const Choice& other) const {
    return method == other.method && precond == other.precond && is_negative == other.is_negative &&
           has_constant_null_space == other.has_constant_null_space && rung == other.rung;
  }
};

/// The most bytes for the choice's factors, if there is a limit.
std::optional<std::size_t> memory_limit_for(const Choice& choice,
                                            const linalg::SolverOptions& options);

/// Null if there is none.
template <class T>
const linalg::LinearOperator<T>* users_preconditioner(const linalg::SolverOptions& options) {
  return std::get_if<linalg::LinearOperator<T>>(&options.M.held);
}

/// Nothing if there is none. Throws if it does not suit A.
template <class T>
std::optional<linalg::LinearOperator<T>> operator_beside(const linalg::LinearOperator<T>& a,
                                                         const AnyOperator& given,
                                                         std::string_view name);

/// Throws for options that are wrong, or do not suit each other or A.
template <class T>
void require_solvable(const linalg::LinearOperator<T>& a, const linalg::SolverOptions& options);

/// Settles what the options leave open. `matrix` is null for a function and for least squares.
/// Waits.
template <class T>
Choice choose(const linalg::SolverOptions& options, const Inspection<T>* matrix,
              bool multigrid_has_failed = false);

/// The choice on another rung. Without one, that is the direct method for a small or
/// hopeless-looking matrix.
template <class T>
Choice choose_on(std::optional<Rung> rung, Choice usual, const linalg::SolverOptions& options,
                 const Inspection<T>* matrix);

}  // namespace cusk::detail
