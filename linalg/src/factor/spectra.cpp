#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/spectra.hpp>

#include "base/vector_kernels.hpp"
#include "factor/factors.hpp"

namespace cusk::detail::factor {
namespace {

// `values` has a row for each item.
template <class V>
void require_found(std::string_view what, const Shape& batch, const Array<const int>& info,
                   const Array<V>& values) {
  if (const auto failure = first_failure(info)) {
    throw linalg::LinAlgError(fmt::format("the iteration for the {} of {} did not converge", what,
                                          name_item("a", batch, failure->item)));
  }
  if (const auto at = find_non_finite(values)) {
    throw OverflowError(fmt::format("the {} of {} overflow", what,
                                    name_item("a", batch, *at / (values.size() / info.size()))));
  }
}

template <class T>
linalg::Svd<T> decompose(const Array<const T>& a, int64_t u_columns, bool wants_vectors) {
  const bool is_wide = a.shape(-2) < a.shape(-1);
  const Stack<T> tall = [&] {
    const auto given = Stack<T>::of(a);
    given.require_finite("a");
    return is_wide ? given.adjoint() : given;
  }();
  const int n = tall.columns();
  const auto s = empty<Real<T>>({tall.count(), n}, a.device());
  const auto u = Stack<T>::empty(tall.batch, tall.rows(), u_columns, a.device());
  const auto vh = Stack<T>::empty(tall.batch, n, wants_vectors ? n : 0, a.device());
  if (tall.elements.size() > 0) {
    const auto info = zeros<int>(tall.count(), a.device());
    routines_for(tall, Work::rotations)->svd(tall, s, u, vh, info);
    require_found("singular values", tall.batch, info, s);
  } else {
    reduce_to(Part::identity, u);
  }
  return {(is_wide ? vh.adjoint() : u).result(), s.reshape(joined(tall.batch, {n})),
          (is_wide ? u.adjoint() : vh).result()};
}

// With b = L L^H, that is L^-1 a L^-H.
template <class T>
Stack<T> standard_form(const Stack<T>& a, const Stack<T>& l) {
  const Stack<T> half = a.broadcast_to(common_batch(a.matrices().shape(), l.matrices().shape()));
  substitute(l, {.lower = true}, half);
  Stack<T> whole = half.adjoint();
  substitute(l, {.lower = true}, whole);
  whole.require_in_range("the eigenvalues of");
  reduce_to(Part::hermitian_from_lower, whole);
  return whole;
}

// The values are only accurate to a rounding of the largest, which a tiny mass makes huge. Each
// ratio of the diagonals is a Rayleigh quotient, so some value is no larger than the least of them.
template <class T>
void require_small_values_kept(const Array<const T>& a, const Array<const T>& b) {
  if (a.size() == 0 || b.size() == 0) return;
  constexpr Real<T> rounding = std::numeric_limits<Real<T>>::epsilon();
  const Array<Real<T>> masses = abs(diagonal(b, 0, -2, -1));
  const Array<bool> is_uneven = min(masses, -1) < std::sqrt(rounding) * max(masses, -1);
  if (!any(is_uneven).item()) return;
  const Array<Real<T>> ratios = abs(diagonal(a, 0, -2, -1)) / masses;
  const Array<Real<T>> least = min(where(ratios > 0, ratios, Real<T>(INFINITY)), -1);
  if (any(is_uneven && std::pow(rounding, Real<T>(0.75)) * max(ratios, -1) > least).item()) {
    throw LinAlgError(
        "b's diagonal spans so many decades that rounding would swamp the small eigenvalues; use "
        "eigsh with sigma");
  }
}

}  // namespace

template <class T>
linalg::Svd<T> svd(const Array<const T>& a, const linalg::SvdOptions& options) {
  require_matrices("a", a.shape());
  const auto [shorter, longer] = std::minmax({a.shape(-2), a.shape(-1)});
  return decompose(a, options.full_matrices ? longer : shorter, true);
}

template <class T>
Array<Real<T>> svdvals(const Array<const T>& a) {
  require_matrices("a", a.shape());
  return decompose(a, 0, false).s;
}

template <class T>
linalg::Eigh<T> eigh(const Array<const T>& a, const std::optional<Array<const T>>& b,
                     const linalg::EighOptions& options, bool wants_vectors) {
  Stack<T> work = hermitian_stack<T>({a, false}, options.lower, false, "a");
  std::optional<Stack<T>> l;
  if (b) {
    if (b->ndim() < 2 || b->shape(-1) != a.shape(-1)) {
      throw ShapeError(fmt::format("b has shape {}, but a has shape {}", to_string(b->shape()),
                                   to_string(a.shape())));
    }
    require_same_device("b", b->device(), "a", a.device());
    l = cholesky_factor<T>({*b, false}, {.upper = !options.lower}, "b");
    work = standard_form(work, *l);
    require_small_values_kept(a, *b);
  }
  const auto values = empty<Real<T>>({work.count(), work.rows()}, a.device());
  if (values.size() > 0) {
    const auto info = zeros<int>(work.count(), a.device());
    routines_for(work, Work::rotations)->eigh(work, values, wants_vectors, info);
    require_found("eigenvalues", work.batch, info, values);
  }
  if (l && wants_vectors) substitute(*l, {.lower = true, .trans = linalg::Trans::adjoint}, work);
  return {values.reshape(joined(work.batch, {work.rows()})),
          wants_vectors ? work.result() : Array<T>()};
}

template <class T>
linalg::Eig<Real<T>> eig(const Array<const T>& a, bool wants_vectors) {
  using C = std::complex<Real<T>>;
  require_square("a", a.shape());
  const auto work = Stack<T>::of(a);
  work.require_finite("a");
  const Shape& batch = work.batch;
  const int n = work.rows();
  const int length = wants_vectors ? n : 0;
  const auto values = Stack<T>::empty(batch, n, is_complex<T> ? 1 : 2, a.device());
  const auto vectors = Stack<T>::empty(batch, length, n, a.device());
  if (work.elements.size() > 0) {
    const auto info = zeros<int>(work.count(), a.device());
    vendor<T>(a.device())->eig(work, values, vectors, info);
    require_found("eigenvalues", batch, info, values.elements);
  }
  if constexpr (is_complex<T>) {
    return {values.elements.reshape(joined(batch, {n})), vectors.result()};
  } else {
    const auto w = Stack<C>::empty(batch, n, 1, a.device());
    const auto v = Stack<C>::empty(batch, length, n, a.device());
    unpack_pairs(values, vectors, w, v);
    return {w.elements.reshape(joined(batch, {n})), v.result()};
  }
}

#define CUSK_INSTANTIATE(T)                                                                  \
  template linalg::Svd<T> svd(const Array<const T>&, const linalg::SvdOptions&);             \
  template Array<Real<T>> svdvals(const Array<const T>&);                                    \
  template linalg::Eigh<T> eigh(const Array<const T>&, const std::optional<Array<const T>>&, \
                                const linalg::EighOptions&, bool);                           \
  template linalg::Eig<Real<T>> eig(const Array<const T>&, bool);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
