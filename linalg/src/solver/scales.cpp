// The scales of A and of its columns, which keep a method's numbers in range.

#include <algorithm>
#include <cmath>

#include "base/vector_kernels.hpp"
#include "solver/accuracy/vectors.hpp"
#include "solver/parts.hpp"

namespace cusk::detail {
namespace {

// A few power steps with A^H A, which approach the 2-norm from below.
double estimate_norm(const FastOperator& a, const FastOperator& adjoint, const Krylov& method) {
  const Vector& v = method.iterate();
  const Vector u = method.residual()(slice(a.shape()[0]));
  return power_iteration(method.scratch(), v, 3, [&] {
    a.apply(v, u);
    normalize(method.scratch(), u);
    adjoint.apply(u, v);
  });
}

}  // namespace

Parts::Scales measure_scales(const Parts& parts, double damp) {
  // CG squares nothing of A's size, and our own preconditioners take that size out.
  if (is_cg(parts.choice.method) || parts.preconditioner) return {};
  const Krylov& method = *parts.method;
  const Problem& problem = method.problem();
  Vector v = method.iterate();
  fill_at_random(v);
  const double before = norm_of(method.scratch(), v);
  if (!parts.adjoint && !problem.m.is_identity()) {
    v = method.spare(0);
    problem.m.apply(method.iterate(), v);
  }
  problem.a.apply(v, method.residual());
  const double size = norm_of(method.scratch(), method.residual()) / before;
  const double reach = is_single_precision(v.dtype) ? 0x1p120 : 0x1p1000;
  const double gain =
      std::isnormal(size) ? std::clamp(scale_towards_one(size), 1 / reach, reach) : 1;
  if (!parts.adjoint) return {gain};
  return {gain, std::hypot(estimate_norm(parts.fast, parts.adjoint->fast(), method), damp)};
}

void refresh_column_scales(Parts& parts, const Operator& a, const linalg::SolverOptions& options,
                           bool keeps_scales) {
  using linalg::Precond;
  const bool is_automatic = options.method == linalg::Method::least_squares;
  const bool is_named = parts.choice.precond == Precond::jacobi;
  if (is_named && !is_automatic && keeps_scales && parts.column_scales) return;
  const Shape& whole = a.whole_shape();
  // Scaling a wide matrix's columns would change which x has the least norm.
  const bool may_choose = options.precond == Precond::automatic &&
                          parts.choice.precond == Precond::none && !parts.penalties &&
                          (whole[0] >= whole[1] || options.damp != 0);
  const auto norms =
      is_automatic || is_named || may_choose ? parts.adjoint.value().row_norms() : std::nullopt;
  if (is_named && !norms) {
    throw ValueError("jacobi needs a matrix's entries, and this operator is a function");
  }
  bool chooses = norms && (is_automatic || !is_named);
  if (chooses) {
    parts.span_of_column_norms = accuracy::span_of(*norms, a.space(), options.damp);
    // A named method's test of the gradient overlooks small columns only beyond this span.
    chooses = is_automatic || parts.span_of_column_norms > 1 / std::sqrt(default_rtol(a.dtype()));
  }
  const bool scales = chooses || is_named;
  if (scales != parts.column_scales.has_value()) {
    parts.method.reset();
    parts.column_scales.reset();
    if (scales) parts.column_scales = parts.fast.new_operand();
  }
  parts.inverse_column_norms.reset();
  if (scales) invert_norms(norms.value(), options.damp, parts.column_scales.value());
  if (chooses) parts.inverse_column_norms = parts.column_scales.value().copy();
}

}  // namespace cusk::detail
