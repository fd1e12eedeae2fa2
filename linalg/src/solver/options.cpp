#include "solver/options.hpp"

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/internal/preconditioner.hpp>
#include <cusk/linalg/named_options.hpp>

#include "base/validation.hpp"
#include "krylov/methods.hpp"
#include "solver/agreement.hpp"
#include "solver/hints.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

void validate_limits(std::optional<double> rtol, double atol, std::optional<int64_t> maxiter) {
  require_not_negative("rtol", rtol.value_or(0));
  require_not_negative("atol", atol);
  if (maxiter && *maxiter < 0) {
    throw ValueError(fmt::format("maxiter must not be negative, but is {}", *maxiter));
  }
}

void require_consistent(const linalg::SolverOptions& options) {
  const bool has_m = options.M.held != nullptr;
  if (options.precond != Precond::automatic && has_m != (options.precond == Precond::user)) {
    throw ValueError(fmt::format("precond is {}, but M is {}", to_string(options.precond),
                                 has_m ? "given too" : "not given"));
  }
  const bool names_a_kind =
      !has_m && options.precond != Precond::automatic && options.precond != Precond::none;
  if (options.method == Method::direct && (has_m || names_a_kind)) {
    throw ValueError("the method direct takes no preconditioner");
  }
  if (!is_least_squares(options.method)) {
    if (options.damp != 0) throw ValueError("damp needs the method lsqr, lsmr or least_squares");
    return;
  }
  if (!options.null_space.empty()) throw ValueError("least squares needs and takes no null_space");
  if (has_m && options.method == Method::least_squares) {
    throw ValueError("the method least_squares takes no M; name lsqr or lsmr");
  }
  if (names_a_kind && options.precond != Precond::jacobi) {
    throw ValueError(
        fmt::format("least squares takes the preconditioner jacobi or your own, not {}",
                    to_string(options.precond)));
  }
}

}  // namespace

void validate_ranges(const linalg::PrecondOptions& options) {
  require_within("block_size", options.block_size.value_or(1), 1, largest_block);
  require_within("degree", options.degree, 1, 1000);
  require_not_negative("shift", options.shift);
  require_within("sweeps", options.sweeps.value_or(1), 1, most_sweeps);
  require_within("coarsest_rows", options.coarsest_rows, 1, 2000);
  require_within("gather_rows", options.gather_rows.value_or(0), 0, 10'000'000);
  if (std::isnan(options.strength) || options.strength < 0 || options.strength > 1) {
    throw ValueError(fmt::format("strength must be from 0 to 1, but is {}", options.strength));
  }
  if (!(options.rebuild_factor >= 1)) {
    throw ValueError(
        fmt::format("rebuild_factor must be at least 1, but is {}", options.rebuild_factor));
  }
}

void validate_ranges(const linalg::SolverOptions& options) {
  validate_limits(options.rtol, options.atol, options.maxiter);
  validate_ranges(options.precond_options);
  require_within("restart", options.restart, 1, 2000);
  require_within("shadow_vectors", options.shadow_vectors, 1, most_shadow_vectors);
  require_not_negative("damp", options.damp);
}

linalg::SolverOptions with_settings_applied(linalg::SolverOptions options) {
  for (const auto& [name, value] : std::exchange(options.settings, {})) {
    linalg::set_option(options, name, value);
  }
  validate_ranges(options);
  return options;
}

linalg::SolverOptions resolved(const linalg::SolverOptions& options, const Operator& a) {
  linalg::SolverOptions result = with_settings_applied(options);
  require_agreement(a.space(), result);
  result.hints = checked_hints(result.hints, a);
  return result;
}

void require_solvable(const Operator& a, const linalg::SolverOptions& options) {
  require_consistent(options);
  if (options.method == Method::direct) require_one_process(a, "A");
  if (!a.is_square() && !is_least_squares(options.method)) {
    throw ShapeError(fmt::format(
        "the matrix must be square, but has shape {}; the methods least_squares, lsqr and lsmr "
        "take any shape",
        to_string(a.whole_shape())));
  }
  require_beside(a, options.M, "M");
}

void require_beside(const Operator& a, const AnyOperator& m, std::string_view name) {
  if (!m.held) return;
  if (m.held->dtype() != a.dtype()) {
    throw ValueError(fmt::format("{} has another scalar type than the matrix", name));
  }
  if (m.held->space().is_distributed() && m.held->space().ranks != a.space().ranks) {
    throw ValueError(
        fmt::format("{} is distributed over another communicator than the matrix", name));
  }
  require_same_device(name, m.held->device(), "the matrix", a.device());
  if (m.held->shape() != Shape(a.shape()[1], a.shape()[1])) {
    throw ShapeError(fmt::format("{} has shape {}, but the matrix has shape {}", name,
                                 to_string(m.held->shape()), to_string(a.shape())));
  }
}

Limits limits_for(const Operator& a, const linalg::SolverOptions& usual,
                  const linalg::SolveOptions& own) {
  const std::optional<double> rtol = own.rtol ? own.rtol : usual.rtol;
  const double atol = own.atol.value_or(usual.atol);
  const std::optional<int64_t> maxiter = own.maxiter ? own.maxiter : usual.maxiter;
  validate_limits(rtol, atol, maxiter);
  return {rtol.value_or(default_rtol(a.dtype())), atol,
          maxiter.value_or(10 * std::max(a.whole_shape()[0], a.whole_shape()[1])), rtol.has_value(),
          maxiter.has_value()};
}

}  // namespace cusk::detail
