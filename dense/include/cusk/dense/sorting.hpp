#pragma once

// Order and counting. NaN sorts last, and complex numbers by their real parts first.

#include <cstdint>
#include <optional>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/axis_options.hpp>
#include <cusk/dense/expression.hpp>

namespace cusk {

struct SortOptions {
  detail::ByName by_name{};
  AxisSelection axis = -1;  ///< `none` flattens.
};

enum class Side : std::uint8_t { left, right };

struct SearchOptions {
  detail::ByName by_name{};
  Side side = Side::left;  ///< Before equal elements, or after them.
};

struct BincountOptions {
  detail::ByName by_name{};
  std::int64_t minlength = 0;
};

/// `{low, high}`, or by default the least and the greatest value.
class HistogramRange {
 public:
  HistogramRange() = default;
  HistogramRange(double low, double high) : ends_({low, high}) {}

  const std::optional<std::pair<double, double>>& ends() const { return ends_; }

 private:
  std::optional<std::pair<double, double>> ends_;
};

struct HistogramOptions {
  detail::ByName by_name{};
  HistogramRange range{};
};

template <class T>
struct UniqueAll {
  Array<T> values{};
  Array<std::int64_t> indices{};          ///< Of each value's first place in the flattened input.
  Array<std::int64_t> inverse_indices{};  ///< Into `values`, in the input's shape.
  Array<std::int64_t> counts{};
};

template <class T>
struct Histogram {
  Array<T> hist{};
  Array<double> bin_edges{};
};

namespace detail::dense {

UntypedArray sort(const Term& x, const AxisSelection& axis);
UntypedArray argsort(const Term& x, const AxisSelection& axis);
UntypedArray searchsorted(const Term& sorted, const Term& values, Side side);
UntypedArray median(const Term& x, const ReduceOptions& options);
UntypedArray unique(const Term& x);

struct Groups {
  UntypedArray values, indices, inverse_indices, counts;
};
Groups unique_all(const Term& x);

UntypedArray bincount(const Term& x, const std::optional<Term>& weights, std::int64_t minlength);
UntypedArray bin_edges(const Term& x, const Term& bins, const HistogramOptions& options);
UntypedArray count_between(const Term& x, const UntypedArray& edges,
                           const std::optional<Term>& weights);

template <class Count, class X, class Bins>
Histogram<Count> histogram(X&& x, Bins&& bins, const std::optional<Term>& weights,
                           const HistogramOptions& options) {
  static_assert(RealArray<Bins> || is_integer(dtype<Bins>), "bins are a count, or real edges");
  const Term values = term_of(std::forward<X>(x));
  const UntypedArray edges = bin_edges(values, term_of(std::forward<Bins>(bins)), options);
  return {Array<Count>(count_between(values, edges, weights)), Array<double>(edges)};
}

}  // namespace detail::dense

/// A sorted copy. Does not wait.
template <ArrayLike X>
auto sort(X&& x, const SortOptions& options = {}) {
  using namespace detail::dense;
  return CopyOf<X>(detail::dense::sort(term_of(std::forward<X>(x)), options.axis));
}
CUSK_POSITIONAL_AXIS(sort, SortOptions)

/// The indices that sort. Equal elements keep their order.
template <ArrayLike X>
Array<std::int64_t> argsort(X&& x, const SortOptions& options = {}) {
  using namespace detail::dense;
  return Array<std::int64_t>(detail::dense::argsort(term_of(std::forward<X>(x)), options.axis));
}
CUSK_POSITIONAL_AXIS(argsort, SortOptions)

/// Where each value would go in a sorted one-dimensional array.
template <ArrayLike A, Operand Values>
Array<std::int64_t> searchsorted(A&& sorted, Values&& values, const SearchOptions& options = {}) {
  using namespace detail::dense;
  return Array<std::int64_t>(detail::dense::searchsorted(
      term_of(std::forward<A>(sorted)), term_of(std::forward<Values>(values)), options.side));
}
template <ArrayLike A, Operand Values, std::same_as<Side> Which>
Array<std::int64_t> searchsorted(A&& sorted, Values&& values, Which side) {
  return cusk::searchsorted(std::forward<A>(sorted), std::forward<Values>(values), {.side = side});
}

/// NaN if there is one, or no element.
template <ArrayLike X>
auto median(X&& x, const ReduceOptions& options = {}) {
  using namespace detail::dense;
  return ArrayOf<id_of(inexact_or_double(dtype<X>))>(
      detail::dense::median(term_of(std::forward<X>(x)), options));
}
CUSK_POSITIONAL_AXIS(median, ReduceOptions)

/// The distinct values, sorted, with at most one NaN. Waits.
template <ArrayLike X>
auto unique(X&& x) {
  using namespace detail::dense;
  return CopyOf<X>(detail::dense::unique(term_of(std::forward<X>(x))));
}

/// The same with NumPy's `return_index`, `return_inverse` and `return_counts`.
template <ArrayLike X>
auto unique_all(X&& x) {
  using namespace detail::dense;
  using Indices = Array<std::int64_t>;
  const Groups groups = detail::dense::unique_all(term_of(std::forward<X>(x)));
  return UniqueAll<typename CopyOf<X>::value_type>{
      CopyOf<X>(groups.values), Indices(groups.indices), Indices(groups.inverse_indices),
      Indices(groups.counts)};
}

/// How often each integer from zero up occurs, or the sum of its weights. Waits.
template <ArrayLike X>
Array<std::int64_t> bincount(X&& x, const BincountOptions& options = {}) {
  using namespace detail::dense;
  static_assert(!is_inexact(dtype<X>), "bincount counts integers");
  return Array<std::int64_t>(
      detail::dense::bincount(term_of(std::forward<X>(x)), std::nullopt, options.minlength));
}
template <ArrayLike X, detail::dense::RealArray Weights>
Array<double> bincount(X&& x, Weights&& weights, const BincountOptions& options = {}) {
  using namespace detail::dense;
  static_assert(!is_inexact(dtype<X>), "bincount counts integers");
  return Array<double>(detail::dense::bincount(
      term_of(std::forward<X>(x)), term_of(std::forward<Weights>(weights)), options.minlength));
}

/// `bins` is a number of equal bins, or an array of their edges. The last bin includes its right
/// edge. Waits, unless it has a number and a range.
template <detail::dense::RealArray X, Operand Bins = int>
Histogram<std::int64_t> histogram(X&& x, Bins&& bins = 10, const HistogramOptions& options = {}) {
  return detail::dense::histogram<std::int64_t>(std::forward<X>(x), std::forward<Bins>(bins),
                                                std::nullopt, options);
}
template <detail::dense::RealArray X>
Histogram<std::int64_t> histogram(X&& x, const HistogramOptions& options) {
  return cusk::histogram(std::forward<X>(x), 10, options);
}
template <detail::dense::RealArray X, Operand Bins, detail::dense::RealArray Weights>
Histogram<double> histogram(X&& x, Bins&& bins, Weights&& weights,
                            const HistogramOptions& options = {}) {
  return detail::dense::histogram<double>(std::forward<X>(x), std::forward<Bins>(bins),
                                          detail::dense::term_of(std::forward<Weights>(weights)),
                                          options);
}

}  // namespace cusk
