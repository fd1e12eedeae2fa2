// What follows from a matrix's singular values, once the small ones count as zero.

#include <cusk/dense.hpp>
#include <cusk/linalg/spectra.hpp>

#include "factor/stack.hpp"
#include "solver/validation.hpp"

namespace cusk {
namespace detail::factor {
namespace {

template <class R>
Array<bool> significant(const Array<R>& s, int64_t longer_side,
                        const linalg::RankOptions& options) {
  require_not_negative("atol", options.atol);
  require_not_negative("rtol", options.rtol.value_or(0));
  const double usual = static_cast<double>(longer_side) * std::numeric_limits<R>::epsilon();
  const double rtol = options.rtol.value_or(options.atol == 0 ? usual : 0);
  return s > options.atol + rtol * s(ellipsis, slice(1));
}

// V S^+ y, where y has a row for each singular value.
template <class T>
Array<T> finish_solving(const linalg::Svd<T>& parts, const Array<const T>& y,
                        const linalg::RankOptions& options) {
  const auto& [u, s, vh] = parts;
  const Array<bool> counts = significant(s, greater(u.shape(-2), vh.shape(-1)), options);
  return matmul(conj(swapaxes(vh(ellipsis, slice(s.shape(-1)), slice()), -1, -2)),
                where(counts(ellipsis, newaxis), y / s(ellipsis, newaxis), Real<T>(0)));
}

template <class T>
Array<T> adjoint_of_u(const linalg::Svd<T>& parts) {
  return conj(swapaxes(parts.u(ellipsis, slice(parts.s.shape(-1))), -1, -2));
}

// A column in small units would pass for the rounding of the others. Where the columns are
// independent once they have equal norms, x is unique, and the scaled problem gives it.
template <class T>
void solve_with_scaled_columns(const Array<const T>& a, const Array<const T>& b, const Array<T>& x,
                               const Array<int64_t>& rank) {
  using R = Real<T>;
  if (a.size() == 0 || a.shape(-2) < a.shape(-1)) return;
  const Array<R> norms = norm(a, {.axis = -2, .keepdims = true});
  const Array<bool> is_uneven = max(norms, {-2, -1}) > 16 * min(norms, {-2, -1});
  if (!any(is_uneven).item()) return;
  const Array<R> divisors = where(norms > 0 && isfinite(norms), norms, R(1));
  const linalg::Svd<T> parts = svd<T>(eval(a / divisors), {.full_matrices = false});
  const Array<bool> takes = is_uneven && all(significant(parts.s, a.shape(-2), {}), -1);
  x.assign(where(takes(ellipsis, newaxis, newaxis), parts.solve(b) / swapaxes(divisors, -1, -2), x));
  rank.assign(where(takes, a.shape(-1), rank));
  const auto found = Stack<T>::of(x);
  if (const auto item = found.find_non_finite_item()) throw_overflow(found.batch, *item);
}

}  // namespace

template <class T>
linalg::Lstsq<T> lstsq(const Array<const T>& a, const Array<const T>& b,
                       const linalg::RankOptions& options) {
  require_matrices("a", a.shape());
  const RightSides<T> sides(a.shape(), a.device(), b);
  const linalg::Svd<T> parts = svd(a, {.full_matrices = false});
  const Array<T> x = parts.solve(sides.matrices(), options);
  const Array<int64_t> rank =
      count_nonzero(significant(parts.s, greater(a.shape(-2), a.shape(-1)), options), -1);
  if (options.atol == 0 && !options.rtol) solve_with_scaled_columns(a, sides.matrices(), x, rank);
  const Array<Real<T>> residuals = square(norm(sides.matrices() - matmul(a, x), {.axis = -2}));
  return {sides.shaped(x), sides.shaped(residuals),
rank,          parts.s};
}

template <class T>
Array<T> pinv(const Array<const T>& a, const linalg::RankOptions& options) {
  const linalg::Svd<T> parts = svd(a, {.full_matrices = false});
  Array<T> inverse = finish_solving<T>(parts, adjoint_of_u(parts), options);
  Stack<T>::of(inverse).require_in_range("the elements of the pseudo-inverse of");
  return inverse;
}

template <class T>
Array<int64_t> matrix_rank(const Array<const T>& a, const linalg::RankOptions& options) {
  const Array<Real<T>> s = svdvals(a);
  return count_nonzero(significant(s, greater(a.shape(-2), a.shape(-1)), options), -1);
}

}  // namespace detail::factor

template <class T>
Array<T> linalg::Svd<T>::solve(const Array<const T>& b, const RankOptions& options) const {
  using namespace detail::factor;
  require_matrices("u", u.shape());
  const RightSides<T> sides(joined(batch_of(u.shape(), 1), {vh.shape(-1)}), u.device(), b);
  const Array<T> y = matmul(adjoint_of_u(*this), sides.stacked().matrices());
  return sides.checked(Stack<T>::of(finish_solving<T>(*this, y, options)));
}

#define CUSK_INSTANTIATE(T)                                                               \
  template struct linalg::Svd<T>;                                                         \
  namespace detail::factor {                                                              \
  template linalg::Lstsq<T> lstsq(const Array<const T>&, const Array<const T>&,           \
                                  const linalg::RankOptions&);                            \
  template Array<T> pinv(const Array<const T>&, const linalg::RankOptions&);              \
  template Array<int64_t> matrix_rank(const Array<const T>&, const linalg::RankOptions&); \
  }
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
