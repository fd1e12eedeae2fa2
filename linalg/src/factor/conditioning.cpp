// With column scales v, and rows scaled to equal sums, the condition number in the maximum norm is
// the largest element of |inv(A)| |A| v / v: R. D. Skeel, "Scaling for Numerical Stability in
// Gaussian Elimination" (1979). The best v is that product's dominant eigenvector: F. L. Bauer,
// "Optimally Scaled Matrices" (1963).

#include "factor/conditioning.hpp"

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/sparse/matmul.hpp>
#include <cusk/sparse/reductions.hpp>

#include "factor/pivoting.hpp"
#include "factor/probe_kernels.hpp"

namespace cusk::detail::factor {
namespace {

using linalg::Trans;

constexpr double infinity = std::numeric_limits<double>::infinity();

Array<double> largest_of_each(const Array<double>& v) {
  return max(v, {.axis = 1, .keepdims = true});
}

// Scaling columns that are closer than this would change little.
Array<bool> are_uneven(const Array<double>& column_maxima) {
  return max(column_maxima, 1) > 16.0 * min(column_maxima, 1);
}

// Whether the norms of diag(1 / v) inv(A) diag(w) may come near the limit. An empty v stands for
// 1 / n. A random vector shows less than a share s of a row's 2-norm with a chance of about s, so a
// norm at the limit is missed once in 2^24.
template <class T>
bool may_be_too_large(const Shape& batch, const SolveWith<T>& solve, const Array<double>& v,
                      const Array<double>& w) {
  constexpr int probes = sizeof(Real<T>) == 8 ? 1 : 4;
  const auto n = static_cast<double>(w.shape(1));
  const double limit = std::ldexp(double{largest_condition<T>}, -24 / probes) / std::sqrt(n);
  const Stack<T> x = weighted_probes<T>(batch, w, probes);
  solve(x, Trans::none);
  return !all_below(x, v.size() > 0 ? limit : limit / n, v);
}

// The matrices diag(1 / v) inv(A) diag(w), where v and w are contiguous.
template <class T>
class ScaledInverse {
 public:
  ScaledInverse(const Shape& batch, const SolveWith<T>& solve, Array<double> v, Array<double> w)
      : batch_(batch), solve_(solve), v_(std::move(v)), w_(std::move(w)) {}

  /// The same, with v and w as far from overflow as from underflow.
  ScaledInverse centred() const {
    const Array<double> factor = 1.0 / (sqrt(largest_of_each(v_)) * sqrt(largest_of_each(w_)));
    return {batch_, solve_, v_ * factor, w_ * factor};
  }

  /// Lower bounds of the norms, and seldom below a third of them: W. W. Hager, "Condition
  /// Estimates" (1984). Infinity where a solve overflows.
  Array<double> norms() const {
    const Array<int64_t> places = arange<int64_t>(n(), v_.device());
    Array<double> sizes = probe(1) / v_;
    Array<double> estimate = max(sizes, 1);
    for (int step = 0; step < 2; ++step) {
      const Array<int64_t> row = argmax(sizes, {.axis = 1, .keepdims = true});
      const Array<T> y = solved(where(places == row, 1.0 / v_, 0.0), Trans::adjoint);
      estimate = maximum(estimate, sum(abs(y) * w_, 1));
      if (step > 0) break;
      sizes = abs(solved(w_ * where(y == Real<T>(0), Real<T>(1), y / abs(y)), Trans::none)) / v_;
    }
    return where(isnan(estimate), infinity, estimate);
  }

  /// A step of the power iteration.
  Array<double> better_scales() const {
    const Array<double> next = probe(4);
    const Array<double> v = where(isfinite(next), maximum(next, v_), v_);
    return v / largest_of_each(v) / n();
  }

 private:
  int64_t n() const { return v_.shape(1); }

  // The largest |inv(A) diag(w) p| over some random vectors p.
  Array<double> probe(int probes) const {
    const Stack<T> x = weighted_probes<T>(batch_, w_, probes);
    solve_(x, Trans::none);
    return max(astype<double>(abs(x.elements)), 1);
  }

  template <class Side>
  Array<T> solved(Side&& b, Trans trans) const {
    Array<T> x = empty<T>(v_.shape(), v_.device());
    x.assign(std::forward<Side>(b));
    solve_({batch_, x.reshape({-1, 1, n()})}, trans);
    return x;
  }

  const Shape& batch_;
  const SolveWith<T>& solve_;
  Array<double> v_, w_;
};

template <class T>
void require_below_limit(std::string_view name, const Shape& batch, const Array<double>& conditions,
                         std::string_view advice) {
  const int64_t item = argmax(conditions >= largest_condition<T>).item();
  const double condition = conditions(item).item();
  if (condition < largest_condition<T>) return;
  throw linalg::LinAlgError(
      fmt::format("{} is singular to this precision: its reciprocal condition number is {:.2g}; {}",
                  name_item(name, batch, item), 1 / condition, advice));
}

}  // namespace

template <class T>
Magnitudes dense_magnitudes(const Array<const T>& a, bool is_about_to_change) {
  const Shape batch = batch_of(a.shape());
  const int64_t n = a.shape(-1);
  if (a.size() == 0) return {batch, {}};
  const auto maxima_of = [n](const Array<const T>& m) -> Array<double> {
    return max(astype<double>(abs(m)), -2).reshape({-1, n});
  };
  const Array<double> means = row_means(a);
  if (is_about_to_change && !any(are_uneven(maxima_of(a))).item()) return {batch, means};
  const Array<const T> kept = is_about_to_change ? Array<const T>(a.copy()) : a;
  return {batch, means,
          [=](const Array<double>& v) -> Array<double> {
            return sum(abs(kept) * v.reshape(joined(batch, {1, n})), -1).reshape({-1, n});
          },
          [=] { return maxima_of(kept); }};
}

template <class T>
Magnitudes sparse_magnitudes(const csr::Matrix& a) {
  if (a.rows() == 0) return {};
  const Array<double> sizes = astype<double>(abs(Array<const T>(a.data)));
  const csr::Matrix magnitudes{csr::Pattern(a), sizes.untyped()};
  const auto times = [magnitudes](const Array<double>& v) {
    const Array<double> product = magnitudes.index_type().bytes == 4
                                      ? matmul(sparse::Csr<double>(magnitudes), v(0))
                                      : matmul(sparse::Csr<double, int64_t>(magnitudes), v(0));
    return product(newaxis);
  };
  return {{},
          times(full<double>({1, a.rows()}, 1.0 / static_cast<double>(a.rows()), a.device())),
          times,
          [magnitudes] {
            return Array<double>(csr::norm(magnitudes, {.ord = infinity, .axis = 0}))(newaxis);
          }};
}

template <class T>
Magnitudes tridiagonal_magnitudes(const Array<const T>& below, const Array<const T>& diagonal,
                                  const Array<const T>& above) {
  const int64_t n = diagonal.shape(-1);
  const int64_t count = diagonal.size() / n;
  const auto sizes = [count](const Array<const T>& part) -> Array<double> {
    return astype<double>(abs(part.reshape({count, part.shape(-1)})));
  };
  const auto head = [](const Array<double>& v) { return v(slice(), slice(-1)); };
  const auto tail = [](const Array<double>& v) { return v(slice(), slice(1, none)); };
  const auto times = [=](const Array<double>& v) {
    Array<double> product = sizes(diagonal) * v;
    tail(product) += sizes(below) * head(v);
    head(product) += sizes(above) * tail(v);
    return product;
  };
  return {batch_of(diagonal.shape(), 1),
          times(full<double>({count, n}, 1.0 / static_cast<double>(n), diagonal.device())), times,
          [=] {
            Array<double> maxima = sizes(diagonal);
            head(maxima) = maximum(head(maxima), sizes(below));
            tail(maxima) = maximum(tail(maxima), sizes(above));
            return maxima;
          }};
}

template <class T>
void require_well_conditioned(std::string_view name, const Magnitudes& a,
                              const SolveWith<T>& solve) {
  const Array<double>& means = a.row_means;
  if (means.size() == 0) return;
  const auto n = static_cast<double>(means.shape(1));
  if (!may_be_too_large<T>(a.batch, solve, {}, means)) return;
  const auto unscaled = full<double>(means.shape(), 1 / n, means.device());
  Array<double> conditions = ScaledInverse<T>(a.batch, solve, unscaled, means).centred().norms();
  if (a.times && any(conditions >= largest_condition<T>).item()) {
    const Array<double> maxima = a.column_maxima();
    const Array<bool> is_uneven = are_uneven(maxima);
    Array<double> v = min(maxima, {.axis = 1, .keepdims = true}) / maxima / n;
    for (int step = 0; step < 4 && any(is_uneven && conditions >= largest_condition<T>).item();
         ++step) {
      const ScaledInverse<T> scaled = ScaledInverse<T>(a.batch, solve, v, a.times(v)).centred();
      conditions = where(is_uneven, minimum(conditions, scaled.norms()), conditions);
      v = scaled.better_scales();
    }
  }
  require_below_limit<T>(name, a.batch, conditions, "allow_ill_conditioned solves it anyway");
}

template <class T>
void require_independent_columns(const Stack<T>& r, const SolveWith<T>& solve) {
  if (r.elements.size() == 0) return;
  // Householder's reflections leave a few roundings of a column's norm where R should be zero.
  const Array<double> roundings = full<double>({r.count(), r.rows()}, 8, r.device());
  const Array<double> scales = 1.0 / astype<double>(norm(r.elements, {.axis = 2}));
  if (!may_be_too_large(r.batch, solve, scales, roundings)) return;
  const ScaledInverse<T> inverse(r.batch, solve, scales, roundings);
  require_below_limit<T>("a", r.batch, inverse.centred().norms(), "try lstsq");
}

#define CUSK_INSTANTIATE(T)                                                                \
  template Magnitudes dense_magnitudes(const Array<const T>&, bool);                       \
  template Magnitudes sparse_magnitudes<T>(const csr::Matrix&);                            \
  template Magnitudes tridiagonal_magnitudes(const Array<const T>&, const Array<const T>&, \
                                             const Array<const T>&);                       \
  template void require_well_conditioned(std::string_view, const Magnitudes&,              \
                                         const SolveWith<T>&);                             \
  template void require_independent_columns(const Stack<T>&, const SolveWith<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
