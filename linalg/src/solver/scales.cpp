#include <algorithm>
#include <cmath>

#include "operator/vector_kernels.hpp"
#include "solver/parts.hpp"

namespace cusk::detail {
namespace {

// A few power steps, which approach the 2-norm from below.
template <class T>
double estimate_norm(const FastOperator<T>& a, const FastOperator<T>& adjoint,
                     const Krylov<T>& method) {
  const Array<T>& v = method.iterate();
  const Array<T> u = method.residual()(slice(a.shape()[0]));
  const auto normalize = [&](const Array<T>& vector) {
    const double norm = norm_of<T>(method.scratch(), vector);
    if (std::isnormal(norm)) scale<T>(1 / norm, vector, vector);
    return norm;
  };
  fill_at_random(v);
  double norm = normalize(v);
  for (int step = 0; step < 3; ++step) {
    a.apply(v, u);
    normalize(u);
    adjoint.apply(u, v);
    norm = normalize(v);
  }
  return norm;
}

}  // namespace

template <class T>
typename Parts<T>::Scales measure_scales(const Parts<T>& parts, double damp) {
  // CG squares nothing of A's size, and our own preconditioners take that size out.
  if (is_cg(parts.choice.method) || parts.preconditioner || parts.inverse) return {};
  const Krylov<T>& method = *parts.method;
  const Problem<T>& problem = method.problem();
  Array<T> v = method.iterate();
  fill_at_random(v);
  const double before = norm_of<T>(method.scratch(), v);
  if (!parts.adjoint && !problem.m.is_identity()) {
    v = method.spare(0);
    if (problem.m.general) problem.m.general->apply(method.iterate(), v);
    if (problem.m.diagonal) multiply_elements<T>(*problem.m.diagonal, method.iterate(), v);
  }
  problem.a.apply(v, method.residual());
  const double size = norm_of<T>(method.scratch(), method.residual()) / before;
  constexpr double reach = sizeof(Real<T>) == 4 ? 0x1p120 : 0x1p1000;
  const double gain =
      std::isnormal(size) ? std::clamp(scale_towards_one(size), 1 / reach, reach) : 1;
  if (!parts.adjoint) return {gain};
  return {gain, std::hypot(estimate_norm(parts.fast, parts.adjoint->fast(), method), damp)};
}

#define CUSK_INSTANTIATE(T) template Parts<T>::Scales measure_scales(const Parts<T>&, double);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
