#include "solver/accuracy/vectors.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/dispatch.hpp>

#include "base/vector_kernels.hpp"
#include "solver/accuracy/links.hpp"

namespace cusk::detail::accuracy {
namespace {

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

Range range_of(const Vector& v, const Space& space) {
  return space.allreduce(with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    return sum_on_host(v.device(), v.size(), RangeOf<K>{v.in<K>()});
  }));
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
  Magnitudes a;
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

void take_magnitudes(const Vector& v, const Array<double>& magnitudes) {
  with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    for_each(v.device(), v.size(), TakeMagnitude<K>{v.in<K>(), pointer(magnitudes)});
  });
}

double largest_of(const Array<const double>& v, const Space& space) {
  return range_of(v, space).largest;
}

double span_of(const Vector& v, const Space& space, double damp) {
  const Range range = range_of(v, space);
  return range.largest > 0 ? std::hypot(range.largest, damp) / std::hypot(range.least, damp) : 1;
}

RelativeSize relative_size(const VectorScratch& scratch, const csr::Matrix& a, const Vector& z,
                           double factor, const Vector& x, double enough) {
  const Sizes sizes = scratch.space().allreduce(with_kernel_type(x.dtype, [&]<class K>(K /*type*/) {
    return sum_on_host(scratch, x.size(),
                       CompareLocally<K>{Magnitudes(a), z.in<K>(), x.in<K>(), factor, enough});
  }));
  const double overall = ratio_of(sizes.error, sizes.x);
  // The mean shows a subsystem whose x is small, even where its error passes.
  const double mean = sizes.ratios / static_cast<double>(scratch.space().whole_rows(x.size()));
  return {overall, std::max({overall, mean, sizes.beside_neighbours})};
}

void raise_errors(const Array<double>& errors, double factor, const Vector& v,
                  const std::optional<Array<double>>& divisors) {
  with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    for_each(
        v.device(), v.size(),
        RaiseError<K>{v.in<K>(), divisors ? pointer(*divisors) : nullptr, factor, pointer(errors)});
  });
}

double largest_ratio(const Array<const double>& errors, const Array<const double>& scales,
                     const Space& space) {
  return space.largest(
      sum_on_host(errors.device(), errors.size(), RatioOf{pointer(errors), pointer(scales)}).value);
}

bool drop_negligible(const Vector& r, const Array<const double>& scales, double share,
                     const Space& space) {
  return space.any(with_kernel_type(r.dtype, [&]<class K>(K /*type*/) {
    return sum_on_host(r.device(), r.size(),
                       DropNegligible<K>{r.out<K>(), pointer(scales), share}) > 0;
  }));
}

void accumulate(const Vector& high, const Vector& low, const Vector& d) {
  with_kernel_type(d.dtype, [&]<class K>(K /*type*/) {
    for_each(d.device(), d.size(), Accumulate<K>{high.out<K>(), low.out<K>(), d.in<K>()});
  });
}

void draw_displacement(const Array<const double>& scales, const Vector& d) {
  fill_at_random(d);
  with_kernel_type(d.dtype, [&]<class K>(K /*type*/) {
    for_each(d.device(), d.size(), ScaleDisplacement<K>{pointer(scales), d.out<K>()});
  });
}

Array<double> probe_row_sizes(const FastOperator& a, const std::optional<Vector>& x) {
  // A row may cancel in one product, but hardly in all.
  constexpr int products = 4;
  const Vector v = a.new_operand();
  const Vector product = a.new_product();
  const auto sizes = zeros<double>(product.size(), a.device());
  for (int seed = 1; seed <= products; ++seed) {
    fill_at_random(v, seed);
    if (x) multiply_elements(*x, v, v);
    a.apply(v, product);
    raise_errors(sizes, 1, product);
  }
  return sizes;
}

}  // namespace cusk::detail::accuracy
