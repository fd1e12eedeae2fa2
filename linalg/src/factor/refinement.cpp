#include "factor/refinement.hpp"

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>

#include "factor/pivoting.hpp"

namespace cusk::detail::factor {

bool has_uneven_rows(const Magnitudes& a) {
  return a.row_means.size() > 0 &&
         any(max(a.row_means, 1) > double{uneven_rows} * min(a.row_means, 1)).item();
}

template <class T>
void refine_solution(const Array<const T>& a, const LuFactors<T>& factors, linalg::Trans trans,
                     const Array<const T>& b, const Array<T>& x) {
  using R = Real<T>;
  constexpr int most_steps = 10;
  if (x.size() == 0) return;
  const Array<const T> turned = trans == linalg::Trans::none ? a : swapaxes(a, -1, -2);
  const Array<const T> matrix =
      trans == linalg::Trans::adjoint ? Array<const T>(eval(conj(turned))) : turned;
  const Array<R> sizes = abs(matrix);
  const R rounding = 4 * std::sqrt(static_cast<R>(a.shape(-1))) * std::numeric_limits<R>::epsilon();
  Array<T> correction;
  for (int step = 0; step < most_steps; ++step) {
    const Array<T> residual = b - matmul(matrix, x);
    if (all(abs(residual) <= rounding * (matmul(sizes, eval(abs(x))) + abs(b))).item()) return;
    const auto stack = Stack<T>::of(residual);
    factors.solve(stack, trans);
    correction = stack.matrices();
    x += correction;
  }
  // A zero in x never meets that test, so the correction decides: in x's units, and in a's.
  const Array<R> columns = max(sizes, -2)(ellipsis, newaxis);
  const Array<bool> is_small =
      max(abs(correction), -2) <= R(0.01) * max(abs(x), -2) &&
      max(abs(correction) * columns, -2) <= R(0.01) * max(abs(x) * columns, -2);
  if (all(is_small).item()) return;
  throw linalg::LinAlgError(
      "a's rows differ so much in size that its LU factors give no accurate solution; scale the "
      "rows, or use spsolve");
}

#define CUSK_INSTANTIATE(T)                                                                \
  template void refine_solution(const Array<const T>&, const LuFactors<T>&, linalg::Trans, \
                                const Array<const T>&, const Array<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
