#include "factor/probe_kernels.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/scalar_math.hpp>

#include "factor/strided.hpp"

namespace cusk::detail::factor {
namespace {

template <class K>
struct AverageRows {
  Strided<K> a;
  int n;
  double share;  // Applied to each term, so that the sum cannot overflow.
  double* means;

  CUSK_HOST_DEVICE Span span(int64_t /*line*/) const { return {0, n}; }
  CUSK_HOST_DEVICE double term(int64_t line, int64_t j) const {
    return share * magnitude(a(line / n, static_cast<int>(line % n), static_cast<int>(j)));
  }
  CUSK_HOST_DEVICE void store(int64_t line, double sum) const { means[line] = sum; }
};

// Finds an element of a stack in an array that has a value for each of the stack's rows.
struct RowOf {
  int64_t rows, per_item;
  CUSK_HOST_DEVICE int64_t operator()(int64_t k) const { return k / per_item * rows + k % rows; }
};

template <class K>
struct DrawProbe {
  RowOf row_of;
  const double* weights;
  K* x;

  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const double draw = static_cast<double>(hash_of(k % row_of.per_item) >> 11) * 0x1p-52 - 1;
    x[k] = from_real<K>(draw * weights[row_of(k)]);
  }
};

template <class K>
struct ReachesLimit {
  RowOf row_of;
  const K* x;
  double limit;
  const double* scales;

  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    return !(magnitude(x[k]) < (scales != nullptr ? limit * scales[row_of(k)] : limit));
  }
};

template <class T>
RowOf rows_of(const Stack<T>& x) {
  return {x.rows(), int64_t{x.rows()} * x.columns()};
}

}  // namespace

template <class T>
Array<double> row_means(const Array<const T>& a) {
  const auto n = static_cast<int>(a.shape(-1));
  const Array<const T> matrices = a.reshape({-1, n, n});
  auto means = empty<double>({matrices.shape(0), n}, a.device());
  reduce_ranges(a.device(), means.size(),
                AverageRows<Kernel<T>>{strided(matrices), n, 1.0 / n, means.data()});
  return means;
}

template <class T>
Stack<T> weighted_probes(const Shape& batch, const Array<const double>& weights, int columns) {
  Stack<T> x{batch, empty<T>({weights.shape(0), columns, weights.shape(1)}, weights.device())};
  for_each(x.device(), x.elements.size(),
           DrawProbe<Kernel<T>>{rows_of(x), weights.data(), pointer(x.elements)});
  return x;
}

template <class T>
bool all_below(const Stack<T>& x, double limit, const Array<const double>& scales) {
  return !find_first(x.device(), x.elements.size(),
                     ReachesLimit<Kernel<T>>{rows_of(x), x.view_to_read().elements, limit,
                                             scales.size() > 0 ? scales.data() : nullptr});
}

#define CUSK_INSTANTIATE(T)                                                         \
  template Array<double> row_means(const Array<const T>&);                          \
  template Stack<T> weighted_probes(const Shape&, const Array<const double>&, int); \
  template bool all_below(const Stack<T>&, double, const Array<const double>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
