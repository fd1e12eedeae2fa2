#include "eigen/polish.hpp"

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/sparse.hpp>

#include "base/vector_kernels.hpp"
#include "eigen/shifted_inverse.hpp"

namespace cusk::detail::eigen {
namespace {

using C = std::complex<double>;

// A distance from the pair's value that is far below any tolerance, but above rounding.
double offset_from(const Pencil<C>& pencil, const Pairs<C>& one) {
  return 1e-12 * (std::abs(one.values[0]) + pencil.least_row());
}

// Takes a few steps. Returns whether the one pair then passes.
template <class Step>
bool iterate(const Pencil<C>& pencil, Pairs<C>& one, const Step& step) {
  for (int steps = 0; steps < 3 && !one.have_converged[0]; ++steps) {
    step();
    one.vectors /= pencil.weighted_norm(one.vectors);
    pencil.judge_residuals(one);
  }
  return one.have_converged[0];
}

// The shift is just beside the value, so that the copies of a repeated one stay apart. The value
// moves to that of least residual, but only within its estimated error.
bool mend_by_inverse_iteration(const Pencil<C>& pencil, Pairs<C>& one, std::size_t memory_limit) {
  const Eigenvalue given = one.values[0];
  const ShiftedInverse<C> inverse(pencil, given + offset_from(pencil, one), direct::Pivots::stable,
                                  memory_limit);
  return iterate(pencil, one, [&] {
    inverse.solve(pencil.mass_times(one.vectors)(0).copy(), one.vectors(0));
    const auto [r, mx] = pencil.residual(one.vectors, given);
    const Eigenvalue move = gram(mx, r).item() / gram(mx, mx).item();
    one.values[0] = std::abs(move) <= one.errors[0] ? given + move : given;
  });
}

// Far from normal, the inverse of B = A - value M may overflow. That of B^H B + d^2 cannot, and it
// leads to the vector of least residual. It is applied as a part of [d B; B^H -d]'s inverse.
bool mend_by_least_residual(const Pencil<C>& pencil, Pairs<C>& one, std::size_t memory_limit) {
  const int64_t n = pencil.size();
  const sparse::Csr<C, int64_t> b(
      csr::astype(shifted_matrix(pencil, one.values[0]), dtype_of<C>(), dtype_of<int64_t>()));
  const double d = offset_from(pencil, one) * (pencil.masses ? usual_size(*pencil.masses) : 1);
  const auto damping = d * sparse::eye<C, int64_t>(n, pencil.device());
  const csr::Matrix augmented =
      csr::bmat({{damping.untyped(), b.untyped()}, {b.adjoint().untyped(), (-damping).untyped()}});
  const auto both = empty<C>(2 * n, pencil.device());
  const SparseInverse<C> inverse(*sparse_operator(augmented), direct::Pivots::stable, memory_limit);
  return iterate(pencil, one, [&] {
    inverse.solve(concatenate<C>({zeros<C>(n, pencil.device()), one.vectors(0)}), both,
                  linalg::Trans::none, true);
    one.vectors(0) = both(slice(n, none));
  });
}

}  // namespace

template <class T>
void polish(const Pencil<T>& pencil, Pairs<T>& pairs, std::size_t memory_limit) {
  pencil.judge_residuals(pairs);
  if (pairs.all_have_converged()) return;
  const Pencil<C> in_complex = pencil.template transformed<C>(widened<C, T>);
  Pairs<C> all = converted<C>(pairs);
  for (int64_t i = 0; i < all.size(); ++i) {
    for (const auto mend : {mend_by_inverse_iteration, mend_by_least_residual}) {
      if (all.have_converged[i]) break;
      Pairs<C> one = all.selected({i});
      // Magnified rounding may have left nothing of the true vector.
      if (mend == mend_by_least_residual) fill_at_random(one.vectors, i);
      try {
        if (!mend(in_complex, one, memory_limit)) continue;
      } catch (const linalg::LinAlgError&) {
        continue;
      } catch (const OutOfMemoryError&) {
        continue;
      }
      all.vectors(i) = one.vectors(0);
      all.errors[i] += std::abs(one.values[0] - all.values[i]);
      all.values[i] = one.values[0];
      all.residuals[i] = one.residuals[0];
      all.have_converged[i] = true;
    }
  }
  pairs = converted<T>(all);
  if (pencil.is_hermitian) pairs.imaginary_parts.reset();
}

template void polish(const Pencil<double>&, Pairs<double>&, std::size_t);
template void polish(const Pencil<std::complex<double>>&, Pairs<std::complex<double>>&,
                     std::size_t);

}  // namespace cusk::detail::eigen
