#include "operator/vector_kernels.hpp"

#include <cusk/internal/reduce.hpp>
#include <cusk/internal/scalar_math.hpp>

namespace cusk::detail {
namespace {

// x + factor y, where x may be null. The factor may be out of K's range.
template <class K>
struct AddScaled {
  const K *x, *y;
  double factor;
  K* sum;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const Wide<K> scaled = factor * convert<Wide<K>>(y[i]);
    sum[i] = convert<K>(x != nullptr ? convert<Wide<K>>(x[i]) + scaled : scaled);
  }
};

template <class K>
struct MultiplyElements {
  const K *a, *b;
  K* product;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { product[i] = a[i] * b[i]; }
};

template <class K>
struct InvertNorm {
  const Real<K>* norms;
  double damp;
  K* inverses;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const double norm = std::hypot(real_part(norms[i]), damp);
    const auto inverse = static_cast<Real<K>>(1 / norm);
    inverses[i] = from_real<K>(norm == 0 ? 0 : inverse > 0 && is_finite(inverse) ? inverse : 1);
  }
};

template <class K>
struct Draw {
  K* v;
  int64_t first;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    v[i] = from_real<K>(static_cast<double>(hash_of(first + i) >> 11) * 0x1p-52 - 1);
  }
};

// Blue's method: very small and very large values are scaled into range and summed apart.
struct SumOfSquares {
  static constexpr double small_limit = 0x1p-500;
  static constexpr double large_limit = 0x1p+480;
  static constexpr double scale = 0x1p+600;

  double small = 0;
  double medium = 0;
  double large = 0;

  CUSK_HOST_DEVICE static SumOfSquares of_real(double value) {
    if (std::fabs(value) < small_limit) return {(value * scale) * (value * scale), 0, 0};
    if (std::fabs(value) > large_limit) return {0, 0, (value / scale) * (value / scale)};
    return {0, value * value, 0};
  }

  template <class K>
  CUSK_HOST_DEVICE static SumOfSquares of(K value) {
    return of_real(real_part(value)) + of_real(imaginary_part(value));
  }

  friend CUSK_HOST_DEVICE SumOfSquares operator+(SumOfSquares a, SumOfSquares b) {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }

  double root() const {
    return std::hypot(std::hypot(std::sqrt(small) / scale, std::sqrt(medium)),
                      std::sqrt(large) * scale);
  }
};

struct SystemSquares {
  SumOfSquares b;
  SumOfSquares r;
  Largest<double> rider;
  friend CUSK_HOST_DEVICE SystemSquares operator+(SystemSquares p, SystemSquares q) {
    return {p.b + q.b, p.r + q.r, p.rider + q.rider};
  }
};

template <class K>
struct Square {
  const K* v;
  CUSK_HOST_DEVICE SumOfSquares operator()(int64_t i) const { return SumOfSquares::of(v[i]); }
};

template <class K>
struct SquareSystem {
  const K *b, *x, *r;
  int64_t rows, columns;
  const double* rider;
  int rider_size;
  CUSK_HOST_DEVICE SystemSquares operator()(int64_t i) const {
    // Ahead of the branches, to be in flight together.
    const K given = i < rows ? b[i] : K{};
    const K left = i < rows ? r[i] : K{};
    const K unknown = i < columns ? x[i] : K{};
    SystemSquares squares{SumOfSquares::of(given), SumOfSquares::of(left), {}};
    // An empty column of A would keep this from showing in r.
    if (!is_finite(unknown)) squares.r.medium = NAN;
    if (i != 0) return squares;
    for (int k = 0; k < rider_size; ++k) {
      squares.rider = {std::hypot(squares.rider.value, rider[k])};
    }
    return squares;
  }
};

template <class K>
struct IsNotZero {
  const K* v;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const { return !(v[i] == K{}); }
};

}  // namespace

template <class T>
void scale(double factor, const Array<const T>& x, const Array<T>& y) {
  for_each(y.device(), y.size(), AddScaled<Kernel<T>>{nullptr, pointer(x), factor, pointer(y)});
}

template <class T>
void add_scaled(const Array<const T>& x, double factor, const Array<const T>& y,
                const Array<T>& sum) {
  for_each(y.device(), y.size(),
           AddScaled<Kernel<T>>{pointer(x), pointer(y), factor, pointer(sum)});
}

template <class T>
void multiply_elements(const Array<const T>& a, const Array<const T>& b, const Array<T>& product) {
  for_each(a.device(), a.size(),
           MultiplyElements<Kernel<T>>{pointer(a), pointer(b), pointer(product)});
}

template <class T>
void invert_norms(const Array<const Real<T>>& norms, double damp, const Array<T>& inverses) {
  for_each(norms.device(), norms.size(),
           InvertNorm<Kernel<T>>{pointer(norms), damp, pointer(inverses)});
}

template <class T>
void fill_at_random(const Array<T>& v, int64_t seed) {
  for_each(v.device(), v.size(), Draw<Kernel<T>>{pointer(v), seed << 40});
}

template <class T>
double norm_of(const VectorScratch& scratch, const Array<const T>& v) {
  const SumOfSquares own = sum_on_host(scratch, v.size(), Square<Kernel<T>>{pointer(v)});
  return scratch.space().allreduce(own).root();
}

template <class T>
SystemNorms measure_system(const VectorScratch& scratch, const Array<const T>& b,
                           const Array<const T>& x, const Array<const T>& r, const Buffer& rider) {
  const SystemSquares squares = scratch.space().allreduce(
      sum_on_host(scratch, greater(b.size(), x.size()),
                  SquareSystem<Kernel<T>>{pointer(b), pointer(x), pointer(r), b.size(), x.size(),
                                          pointer_to<double>(rider),
                                          static_cast<int>(rider.size() / sizeof(double))}));
  return {squares.b.root(), squares.r.root(), squares.rider.value};
}

template <class T>
std::optional<int64_t> find_non_finite(const Array<const T>& values) {
  return find_first(values.device(), values.size(), IsNonFinite<Kernel<T>>{pointer(values)});
}

template <class T>
bool is_zero(const Array<const T>& v) {
  const IsNotZero<Kernel<T>> is_not{pointer(v)};
  // Any other vector is likely to show it at once.
  return !find_first(v.device(), lesser<int64_t>(v.size(), 1 << 16), is_not) &&
         !find_first(v.device(), v.size(), is_not);
}

#define CUSK_INSTANTIATE(T)                                                                        \
  template void scale(double, const Array<const T>&, const Array<T>&);                             \
  template void add_scaled(const Array<const T>&, double, const Array<const T>&, const Array<T>&); \
  template void multiply_elements(const Array<const T>&, const Array<const T>&, const Array<T>&);  \
  template void invert_norms(const Array<const Real<T>>&, double, const Array<T>&);                \
  template bool is_zero(const Array<const T>&);                                                    \
  template void fill_at_random(const Array<T>&, int64_t);                                          \
  template double norm_of(const VectorScratch&, const Array<const T>&);                            \
  template SystemNorms measure_system(const VectorScratch&, const Array<const T>&,                 \
                                      const Array<const T>&, const Array<const T>&,                \
                                      const Buffer&);                                              \
  template std::optional<int64_t> find_non_finite(const Array<const T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
