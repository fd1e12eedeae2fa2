#include "accuracy/vectors.hpp"

#include <cusk/core/creation.hpp>

#include "accuracy/links.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk::detail::accuracy {
namespace {

CUSK_HOST_DEVICE double infinite_for_nan(double value) { return value >= 0 ? value : INFINITY; }
CUSK_HOST_DEVICE double ratio_of(double error, double scale) {
  return error == 0 ? 0 : infinite_for_nan(error / scale);
}

template <class K>
struct TakeMagnitude {
  const K* v;
  double* magnitudes;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { magnitudes[i] = magnitude(v[i]); }
};

struct Range {
  double least = INFINITY, largest = 0;
  friend CUSK_HOST_DEVICE Range operator+(Range a, Range b) {
    return {lesser(a.least, b.least), greater(a.largest, b.largest)};
  }
};

template <class K>
struct RangeOf {
  const K* v;
  CUSK_HOST_DEVICE Range operator()(int64_t i) const {
    const double size = magnitude(v[i]);
    return size > 0 ? Range{size, size} : Range{};
  }
};

template <class T>
Range range_of(const Array<const T>& v, const Space& space) {
  return space.allreduce(sum_on_host(v.device(), v.size(), RangeOf<Kernel<T>>{pointer(v)}));
}

struct Sizes {
  double error = 0, x = 0;
  double beside_neighbours = 0;
  double ratios = 0;  // Their sum.
  friend CUSK_HOST_DEVICE Sizes operator+(Sizes a, Sizes b) {
    return {greater(a.error, b.error), greater(a.x, b.x),
            greater(a.beside_neighbours, b.beside_neighbours), a.ratios + b.ratios};
  }
};

template <class K>
struct CompareLocally {
  Magnitudes<K> a;
  const K *z, *x;
  double factor, enough;

  CUSK_HOST_DEVICE double scale_around(int64_t i, double scale) const {
    const double diagonal = a.at(i, i);
    const Span row = a.span(i);
    for (int64_t k = row.first; k < row.last; ++k) {
      const int64_t j = a.column(k);
      if (j >= a.pattern.rows || magnitude(x[j]) <= scale) continue;
      if (is_strong(a[k] / diagonal, a.at(j, i) / a.at(j, j))) scale = magnitude(x[j]);
    }
    return scale;
  }

  CUSK_HOST_DEVICE Sizes operator()(int64_t i) const {
    const double error = infinite_for_nan(factor * magnitude(z[i]));
    const double own = magnitude(x[i]);
    if (error <= enough * own) return {error, own, 0, ratio_of(error, own)};
    return {error, own, ratio_of(error, scale_around(i, own))};
  }
};

template <class K>
struct RaiseError {
  const K* v;
  const double* divisors;
  double factor;
  double* errors;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const double error = ratio_of(factor * magnitude(v[i]), divisors != nullptr ? divisors[i] : 1);
    errors[i] = greater(errors[i], error);
  }
};

struct RatioOf {
  const double *errors, *scales;
  CUSK_HOST_DEVICE Largest<double> operator()(int64_t i) const {
    return {ratio_of(errors[i], scales[i])};
  }
};

template <class K>
struct DropNegligible {
  K* r;
  const double* scales;
  double share;
  CUSK_HOST_DEVICE int64_t operator()(int64_t i) const {
    if (r[i] == K{} || !(magnitude(r[i]) <= share * scales[i])) return 0;
    r[i] = K{};
    return 1;
  }
};

template <class K>
struct Accumulate {
  K *high, *low;
  const K* d;

  // Knuth's two-sum, which holds for each part of a complex number.
  CUSK_HOST_DEVICE static K rounding_of(K sum, K a, K b) {
    const K from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
  }
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const K sum = high[i] + d[i];
    const K rest = rounding_of(sum, high[i], d[i]) + low[i];
    const K rounded = sum + rest;
    high[i] = rounded;
    low[i] = rounding_of(rounded, sum, rest);
  }
};

template <class K>
struct ScaleDisplacement {
  const double* scales;
  K* d;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    d[i] = times(scales[i] / 4, d[i] + from_real<K>(1));
  }
};

}  // namespace

template <class T>
void take_magnitudes(const Array<const T>& v, const Array<double>& magnitudes) {
  for_each(v.device(), v.size(), TakeMagnitude<Kernel<T>>{pointer(v), pointer(magnitudes)});
}

double largest_of(const Array<const double>& v, const Space& space) {
  return range_of(v, space).largest;
}

template <class T>
double span_of(const Array<const T>& v, const Space& space, double damp) {
  const Range range = range_of(v, space);
  return range.largest > 0 ? std::hypot(range.largest, damp) / std::hypot(range.least, damp) : 1;
}

template <class T>
RelativeSize relative_size(const VectorScratch& scratch, const csr::Matrix& a,
                           const Array<const T>& z, double factor, const Array<const T>& x,
                           double enough) {
  using K = Kernel<T>;
  const Sizes sizes = scratch.space().allreduce(
      sum_on_host(scratch, x.size(),
                  CompareLocally<K>{Magnitudes<K>(a), pointer(z), pointer(x), factor, enough}));
  const double overall = ratio_of(sizes.error, sizes.x);
  // The mean shows a subsystem whose x is small, even where its error passes.
  const double mean = sizes.ratios / static_cast<double>(scratch.space().whole_rows(x.size()));
  return {overall, std::max({overall, mean, sizes.beside_neighbours})};
}

template <class T>
void raise_errors(const Array<double>& errors, double factor, const Array<const T>& v,
                  const std::optional<Array<double>>& divisors) {
  for_each(v.device(), v.size(),
           RaiseError<Kernel<T>>{pointer(v), divisors ? pointer(*divisors) : nullptr, factor,
                                 pointer(errors)});
}

double largest_ratio(const Array<const double>& errors, const Array<const double>& scales,
                     const Space& space) {
  return space.largest(
      sum_on_host(errors.device(), errors.size(), RatioOf{pointer(errors), pointer(scales)}).value);
}

template <class T>
bool drop_negligible(const Array<T>& r, const Array<const double>& scales, double share,
                     const Space& space) {
  const DropNegligible<Kernel<T>> drop{pointer(r), pointer(scales), share};
  return space.any(sum_on_host(r.device(), r.size(), drop) > 0);
}

template <class T>
void accumulate(const Array<T>& high, const Array<T>& low, const Array<const T>& d) {
  for_each(d.device(), d.size(), Accumulate<Kernel<T>>{pointer(high), pointer(low), pointer(d)});
}

template <class T>
void draw_displacement(const Array<const double>& scales, const Array<T>& d) {
  fill_at_random(d);
  for_each(d.device(), d.size(), ScaleDisplacement<Kernel<T>>{pointer(scales), pointer(d)});
}

template <class T>
Array<double> probe_row_sizes(const FastOperator<T>& a, const std::optional<Array<T>>& x) {
  // A row may cancel in one product, but hardly in all.
  constexpr int products = 4;
  const auto v = empty<T>(a.shape()[1], a.device());
  const auto product = empty<T>(a.shape()[0], a.device());
  const auto sizes = zeros<double>(product.size(), a.device());
  for (int seed = 1; seed <= products; ++seed) {
    fill_at_random(v, seed);
    if (x) multiply_elements<T>(*x, v, v);
    a.apply(v, product);
    raise_errors<T>(sizes, 1, product);
  }
  return sizes;
}

#define CUSK_INSTANTIATE(T)                                                                 \
  template void take_magnitudes(const Array<const T>&, const Array<double>&);               \
  template double span_of(const Array<const T>&, const Space&, double);                     \
  template RelativeSize relative_size(const VectorScratch&, const csr::Matrix&,             \
                                      const Array<const T>&, double, const Array<const T>&, \
                                      double);                                              \
  template void raise_errors(const Array<double>&, double, const Array<const T>&,           \
                             const std::optional<Array<double>>&);                          \
  template bool drop_negligible(const Array<T>&, const Array<const double>&, double,        \
                                const Space&);                                              \
  template void accumulate(const Array<T>&, const Array<T>&, const Array<const T>&);        \
  template void draw_displacement(const Array<const double>&, const Array<T>&);             \
  template Array<double> probe_row_sizes(const FastOperator<T>&, const std::optional<Array<T>>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::accuracy
