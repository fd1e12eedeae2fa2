// What follows from a matrix's singular values, once the small ones count as zero.

#include <cusk/dense.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/spectra.hpp>

#include "base/validation.hpp"
#include "factor/stack.hpp"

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

// A view of the matrix that an item of the batch has, once `all` is broadcast to that.
template <class T>
Array<T> item_of(const Array<T>& all, const Shape& batch, int64_t item) {
  const Array<T> part = all.broadcast_to(joined(batch, {all.shape(-2), all.shape(-1)}));
  UntypedArray view = part.untyped();
  for (int axis = batch.size(); axis-- > 0; item /= batch[axis]) {
    view.offset += item % batch[axis] * view.strides[axis];
  }
  view.shape = {all.shape(-2), all.shape(-1)};
  view.strides = {part.strides()[-2], part.strides()[-1]};
  return Array<T>(view);
}

// Of all that differ from x by a null vector, the one of least norm. The columns of `row_space`
// span the adjoint's range, and its rows have about the sizes `norms`.
template <class T>
Array<T> without_null_part(const Array<T>& x, const Array<T>& row_space,
                           const Array<Real<T>>& norms) {
  // Householder's reflections keep small rows accurate only if those, and small columns, come last.
  const Array<int64_t> order = argsort(-norms);
  const Array<T> q = linalg::qr(take(take(row_space, order, {.axis = 0}),
                                     argsort(-norm(row_space, {.axis = 0})), {.axis = 1}))
                         .q;
  const Array<T> least = matmul(q, matmul(conj(q.transpose()), take(x, order, {.axis = 0})));
  return take(least, argsort(order), {.axis = 0});
}

// A column in small units would pass for the rounding of the others. So where the columns' norms
// differ, the rank is judged once they are equal.
template <class T>
void solve_with_scaled_columns(const Array<const T>& a, const Array<const T>& b, const Array<T>& x,
                               const Array<int64_t>& rank) {
  using R = Real<T>;
  if (a.size() == 0) return;
  const int64_t m = a.shape(-2);
  const int64_t n = a.shape(-1);
  const Array<R> norms = norm(a, {.axis = -2, .keepdims = true});
  const Array<bool> is_uneven = max(norms, {-2, -1}) > 16 * min(norms, {-2, -1});
  const bool is_wide = m < n;
  if (!any(is_uneven && (rank < m || !is_wide)).item()) return;
  const Array<R> divisors = where(norms > 0 && isfinite(norms), norms, R(1));
  const linalg::Svd<T> parts = svd<T>(eval(a / divisors), {.full_matrices = false});
  const Array<int64_t> scaled_rank = count_nonzero(significant(parts.s, greater(m, n), {}), -1);
  const Array<bool> takes = is_uneven && (scaled_rank == n || scaled_rank > rank);
  x.assign(
      where(takes(ellipsis, newaxis, newaxis), parts.solve(b) / swapaxes(divisors, -1, -2), x));
  rank.assign(where(takes, scaled_rank, rank));
  const auto found = Stack<T>::of(x);
  if (const auto item = found.find_non_finite_item()) throw_overflow(found.batch, *item);

  // Below full rank, the scaled problem has made the wrong norm least.
  const Shape& batch = found.batch;
  const Array<bool> is_deficient = takes && rank < n;
  for (const int64_t item : flatnonzero(is_deficient.broadcast_to(batch)).to_vector()) {
    const Array<const T> matrix = item_of<const T>(a, batch, item);
    const Array<R> sizes = item_of(norms, batch, item)(0);
    const int64_t kept = item_of(rank(ellipsis, newaxis, newaxis), batch, item).item();
    const Array<T> v = conj(item_of(parts.vh, batch, item)(slice(kept)).transpose());
    // Rounding in a large column would swamp the small ones.
    const Array<T> row_space =
        where(abs(v) > 8 * std::numeric_limits<R>::epsilon(), v, T(0)) * sizes(slice(), newaxis);
    const Array<T> own = item_of(x, batch, item);
    const Array<T> least = without_null_part(own, row_space, sizes);
    // With norms more than 1 / epsilon apart, rounding can make a null vector of one that is none.
    constexpr R rounding = std::numeric_limits<R>::epsilon();
    const Array<T> step = least - own;
    const Array<R> change = norm(matmul(matrix, step), {.axis = 0}) +
                            rounding * norm(step * sizes(slice(), newaxis), {.axis = 0});
    own.assign(
        where(change <= std::sqrt(rounding) * norm(matmul(matrix, own), {.axis = 0}), least, own));
  }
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
  return {sides.shaped(x), sides.shaped(residuals), rank, parts.s};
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
