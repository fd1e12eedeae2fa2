#include "solver/diagnosis.hpp"

#include <cmath>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>

#include "base/vector_kernels.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Status;

std::optional<Diagnosis> blame_null_space(const Parts& parts) {
  if (!parts.projection) return std::nullopt;
  const Krylov& method = *parts.method;
  const auto stretch_of = [&](const Vector& v) {
    parts.fast.apply(v, method.residual());
    return norm_of(method.scratch(), method.residual()) / norm_of(method.scratch(), v);
  };
  fill_at_random(method.iterate());
  const double allowed = 1000 * epsilon_for(parts.fast.dtype()) * stretch_of(method.iterate());
  for (int c = 0; c < parts.projection->count(); ++c) {
    if (stretch_of(parts.projection->vector(c)) > allowed) {
      return Diagnosis{
          Status::stagnated,
          fmt::format("A does not map vector {} of null_space to zero; leave it out", c)};
    }
  }
  return std::nullopt;
}

std::string explain_indefiniteness(const Operator& a, const Choice& choice, Stop stop) {
  const std::string method = to_string(choice.method);
  const auto matrix = is_cg(choice.method) ? a.matrix() : nullptr;
  if (const auto row =
          matrix ? survey_diagonal(matrix->entries(), a.space()).not_positive : std::nullopt) {
    return fmt::format(
        "A is not positive definite, as {0} needs: A[{1}, {1}] is not positive; try minres", method,
        *row);
  }
  if (stop == Stop::indefinite_preconditioner) {
    return fmt::format(
        "the preconditioner is not positive definite, as {} needs; try another one, or gmres",
        method);
  }
  return fmt::format(
      "A is not positive definite, as {} needs: it is singular or has a negative eigenvalue; give "
      "its null_space, or try minres",
      method);
}

Diagnosis reached_limit(const Symptoms& symptoms) {
  return {Status::iteration_limit,
          fmt::format("the limit of {} iterations was reached; raise maxiter, or try a stronger "
                      "preconditioner",
                      symptoms.iterations)};
}

// A function that is linear but for rounding gives A x as the sum of its products with two shares
// of x.
std::optional<Diagnosis> blame_noise(const Parts& parts, const Vector& x, double residual) {
  const Krylov& method = *parts.method;
  const Vector& share = method.iterate();
  const Vector mismatch = parts.fast.new_product();
  const Vector product = parts.fast.new_product();
  const auto norm = [&](const Vector& v) { return norm_of(method.scratch(), v); };
  parts.fast.apply(x, mismatch);
  const double whole = norm(mismatch);
  fill_at_random(share);
  multiply_elements(x, share, share);
  for (int half = 0; half < 2; ++half) {
    parts.fast.apply(share, product);
    add_scaled(mismatch, -1, product, mismatch);
    add_scaled(x, -1, share, share);
  }
  const double noise = norm(mismatch);
  if (!(noise > 100 * epsilon_for(parts.fast.dtype()) * norm(product)) || noise < residual / 100) {
    return std::nullopt;
  }
  return Diagnosis{
      Status::stagnated,
      fmt::format("the function's products have noise of about {:.1g} of their size, as "
                  "finite differences do, and the residual cannot fall below that; "
                  "make the function more exact, or set rtol above it",
                  std::min(noise, 10 * residual) / whole)};
}

Diagnosis explain_stop(const Symptoms& symptoms, Method method) {
  const bool is_gmres = method == Method::gmres || method == Method::fgmres;
  if (symptoms.stop == Stop::none && !symptoms.looked_singular) return reached_limit(symptoms);
  if (symptoms.looked_singular && symptoms.stop != Stop::not_finite) {
    return {Status::inconsistent,
            "there is no solution: A is singular to this precision, and b is not in its range; "
            "check b, give the null_space, or try the method least_squares"};
  }
  if (symptoms.stop == Stop::not_finite) {
    return {Status::not_finite,
            "a value overflowed or became NaN; check that A is not singular, and the scale of A, b "
            "and the preconditioner"};
  }
  if (method == Method::direct && symptoms.stop != Stop::target_reached) {
    return {Status::stagnated,
            "refinement no longer gains, because A is singular or too ill-conditioned for this "
            "precision; raise rtol, give the null_space, or try the method least_squares"};
  }
  if (symptoms.stop == Stop::breakdown) {
    return {Status::breakdown,
            is_gmres ? "A or the preconditioner is singular to this precision; check b, give the "
                       "null_space, or try the method least_squares"
                     : "the method broke down or diverged; try gmres"};
  }
  if (symptoms.stop == Stop::restart && symptoms.was_on_track) {
    return {
        Status::stagnated,
        "a whole cycle made no progress; raise restart, try a stronger preconditioner, or check "
        "that A is not singular"};
  }
  if (symptoms.stop == Stop::stalled) {
    return {Status::stagnated,
            "the residual has long stopped falling; try a stronger preconditioner, check that A is "
            "not singular, or give maxiter to go on regardless"};
  }
  return {Status::stagnated,
          "rounding keeps the true residual above the tolerance, because A is too ill-conditioned "
          "for this precision; raise rtol"};
}

Diagnosis find_cause(const Operator& a, const Parts& parts, const Vector& x,
                     const Symptoms& symptoms) {
  if (symptoms.was_cancelled) return {Status::cancelled, "the callback cancelled the solve"};
  if (symptoms.is_accurate) {
    return {Status::stagnated,
            "x is accurate, but rounding it to this precision leaves a residual above the "
            "tolerance; raise rtol, or with an automatic method leave it out"};
  }
  if (symptoms.result.converged && symptoms.is_at_limit) return reached_limit(symptoms);
  if (symptoms.result.converged) {
    return {Status::inaccurate,
            "the residual is small, but x's error may not be, because A is singular or too "
            "ill-conditioned for this precision and preconditioner; give its null_space, or take a "
            "higher precision"};
  }
  const Method method = parts.choice.method;
  // In exact arithmetic a method needs no more iterations than there are rows.
  if (symptoms.stop == Stop::none && symptoms.iterations < a.whole_shape()[0] &&
      !symptoms.result.inconsistent) {
    return reached_limit(symptoms);
  }
  if (const auto asymmetry =
          needs_hermitian(method) ? explain_asymmetry(a, to_string(method)) : std::nullopt) {
    const Status otherwise = is_cg(method) ? Status::not_positive_definite : Status::breakdown;
    return {symptoms.stop == Stop::none ? Status::iteration_limit : otherwise,
            *asymmetry + "; try gmres"};
  }
  if (auto diagnosis = blame_null_space(parts)) return *std::move(diagnosis);
  if (symptoms.result.projected_is_solved) {
    return {Status::inconsistent,
            "b has a part in the null space, which no x can match; x solves the rest, so project "
            "that part out of b if it is an error"};
  }
  if (symptoms.stop == Stop::indefinite_matrix ||
      symptoms.stop == Stop::indefinite_preconditioner) {
    return {Status::not_positive_definite, explain_indefiniteness(a, parts.choice, symptoms.stop)};
  }
  if (a.is_function()) {
    if (auto diagnosis = blame_noise(parts, x, symptoms.result.residual)) {
      return *std::move(diagnosis);
    }
  }
  return explain_stop(symptoms, method);
}

}  // namespace

std::string explain_non_finite_input(const Operator& a, const Vector& b, const Vector& x) {
  const auto matrix = a.matrix();
  if (const auto entry = matrix ? matrix->find_non_finite() : std::nullopt) {
    return fmt::format("A[{}, {}] is NaN or infinite", entry->row, entry->column);
  }
  const Space& space = a.space();
  if (const auto i = space.earliest(find_non_finite(b), space.first_row)) {
    return fmt::format("b[{}] is NaN or infinite", *i);
  }
  if (const auto i = space.earliest(find_non_finite(x), space.first_column)) {
    return fmt::format("x[{}] of the starting guess is NaN or infinite", *i);
  }
  return "b - Ax is NaN or overflows at the starting guess";
}

Diagnosis diagnose(const Setup& setup, const Parts& parts, const Vector& x,
                   const Symptoms& symptoms) {
  Diagnosis found = find_cause(setup.a(), parts, x, symptoms);
  if (setup.has_old_preconditioner() && found.status != Status::cancelled) {
    found.reason =
        "the preconditioner was kept from an earlier matrix, so first update without keeping it; "
        "if that does not help, " +
        found.reason;
  }
  if (symptoms.result.others) {
    found.reason = fmt::format("beside the penalty rows it is {:.3g}, and {}",
                               *symptoms.result.others, found.reason);
  }
  return found;
}

}  // namespace cusk::detail
