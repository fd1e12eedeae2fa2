// J. Demmel and K. Veselic, "Jacobi's Method is More Accurate than QR" (1992).

#include "eigen/graded.hpp"

#include <cusk/dense.hpp>
#include <cusk/linalg/factorizations.hpp>

#include "eigen/blocks.hpp"
#include "factor/rotations.hpp"

namespace cusk::detail::eigen {

template <class W>
linalg::Eigh<W> graded_eigh(const Array<W>& g, const Array<W>& b) {
  const Array<double> sizes = abs(real(diagonal(g)) / real(diagonal(b)));
  if (max(sizes).item() <= 1e6 * min(sizes).item()) {
    return linalg::eigh(0.5 * (g + adjoint_of(g)), b);
  }

  // With the sizes rising, no large vector is mixed into a small one. The lower triangle then also
  // has each entry from the smaller of its two products, which has less rounding.
  const Array<int64_t> order = argsort(sizes);
  const auto ordered = [&](const Array<W>& a) -> Array<W> {
    const Array<W> all = take(take(a, order, 0), order, 1);
    return tril(all) + adjoint_of(tril(all, -1));
  };
  const int n = static_cast<int>(g.shape(0));
  const Array<W> whitened = linalg::solve_triangular(linalg::cholesky(ordered(b)),
                                                     eye<W>(n, Device::cpu()), {.lower = true});
  const Array<W> standard = matmul(whitened, matmul(ordered(g), adjoint_of(whitened)));

  // The rotations take column-major matrices.
  const Array<W> a = eval(tril(standard) + adjoint_of(tril(standard, -1))).transpose().copy();
  const Array<W> z = eval(conj(whitened)).copy();
  using K = Kernel<W>;
  factor::sweep(n, factor::RotateHermitian<K>{{pointer(a), n, n}, {pointer(z), n, n}, 0, {}});
  return {real(diagonal(a)), take(z.transpose(), argsort(order), 0)};
}

template linalg::Eigh<double> graded_eigh(const Array<double>&, const Array<double>&);
template linalg::Eigh<std::complex<double>> graded_eigh(const Array<std::complex<double>>&,
                                                        const Array<std::complex<double>>&);

}  // namespace cusk::detail::eigen
