#include "base/vector_kernels.hpp"

#include <cusk/internal/dispatch.hpp>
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
  bool conjugates;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    product[i] = (conjugates ? conjugate_of(a[i]) : a[i]) * b[i];
  }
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
  Largest<double> null_space_part;
  friend CUSK_HOST_DEVICE SystemSquares operator+(SystemSquares p, SystemSquares q) {
    return {p.b + q.b, p.r + q.r, p.null_space_part + q.null_space_part};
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
  const double* weights;
  int weight_count;
  CUSK_HOST_DEVICE SystemSquares operator()(int64_t i) const {
    // Ahead of the branches, to be in flight together.
    const K given = i < rows ? b[i] : K{};
    const K left = i < rows ? r[i] : K{};
    const K unknown = i < columns ? x[i] : K{};
    SystemSquares squares{SumOfSquares::of(given), SumOfSquares::of(left), {}};
    // An empty column of A would keep this from showing in r.
    if (!is_finite(unknown)) squares.r.medium = NAN;
    if (i != 0) return squares;
    for (int k = 0; k < weight_count; ++k) {
      squares.null_space_part = {std::hypot(squares.null_space_part.value, weights[k])};
    }
    return squares;
  }
};

template <class K>
struct IsNotZero {
  const K* v;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const { return !(v[i] == K{}); }
};

void multiply_pairs(const Vector& a, const Vector& b, const Vector& product, bool conjugates) {
  with_kernel_type(a.dtype, [&]<class K>(K /*type*/) {
    for_each(a.device(), a.size(),
             MultiplyElements<K>{a.in<K>(), b.in<K>(), product.out<K>(), conjugates});
  });
}

template <class K>
struct TermOfDot {
  const K *x, *y;
  CUSK_HOST_DEVICE Wide<K> operator()(int64_t i) const { return dot_of(x[i], y[i]); }
};

}  // namespace

Vector Vector::empty(DType type, int64_t length, Device device) {
  return allocate(type, length, device);
}

Vector Vector::zeros(DType type, int64_t length, Device device) {
  Vector v = empty(type, length, device);
  v.fill(0);
  return v;
}

void Vector::fill(double value) const {
  with_scalar_type(dtype, [&]<class T>(T /*type*/) {
    const T element(static_cast<Real<T>>(value));
    detail::fill(*this, &element);
  });
}

void scale(double factor, const Vector& x, const Vector& y) {
  with_kernel_type(y.dtype, [&]<class K>(K /*type*/) {
    for_each(y.device(), y.size(), AddScaled<K>{nullptr, x.in<K>(), factor, y.out<K>()});
  });
}

void add_scaled(const Vector& x, double factor, const Vector& y, const Vector& sum) {
  with_kernel_type(y.dtype, [&]<class K>(K /*type*/) {
    for_each(y.device(), y.size(), AddScaled<K>{x.in<K>(), y.in<K>(), factor, sum.out<K>()});
  });
}

void multiply_elements(const Vector& a, const Vector& b, const Vector& product) {
  multiply_pairs(a, b, product, false);
}

void multiply_conjugates(const Vector& a, const Vector& b, const Vector& product) {
  multiply_pairs(a, b, product, true);
}

void invert_norms(const Vector& norms, double damp, const Vector& inverses) {
  with_kernel_type(inverses.dtype, [&]<class K>(K /*type*/) {
    for_each(norms.device(), norms.size(),
             InvertNorm<K>{norms.in<Real<K>>(), damp, inverses.out<K>()});
  });
}

void fill_at_random(const Vector& v, int64_t seed) {
  with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    for_each(v.device(), v.size(), Draw<K>{v.out<K>(), seed << 40});
  });
}

double norm_of(const VectorScratch& scratch, const Vector& v) {
  const SumOfSquares own = with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    return sum_on_host(scratch, v.size(), Square<K>{v.in<K>()});
  });
  return scratch.space().allreduce(own).root();
}

double size_of_dot(const VectorScratch& scratch, const Vector& x, const Vector& y) {
  return with_kernel_type(x.dtype, [&]<class K>(K /*type*/) {
    return magnitude(scratch.space().allreduce(
        sum_on_host(scratch, x.size(), TermOfDot<K>{x.in<K>(), y.in<K>()})));
  });
}

SystemNorms measure_system(const VectorScratch& scratch, const Vector& b, const Vector& x,
                           const Vector& r, const Buffer& null_space_weights) {
  const SystemSquares own = with_kernel_type(b.dtype, [&]<class K>(K /*type*/) {
    return sum_on_host(
        scratch, greater(b.size(), x.size()),
        SquareSystem<K>{b.in<K>(), x.in<K>(), r.in<K>(), b.size(), x.size(),
                        pointer_to<double>(null_space_weights),
                        static_cast<int>(null_space_weights.size() / sizeof(double))});
  });
  const SystemSquares squares = scratch.space().allreduce(own);
  return {squares.b.root(), squares.r.root(), squares.null_space_part.value};
}

double normalize(const VectorScratch& scratch, const Vector& v) {
  const double norm = norm_of(scratch, v);
  if (std::isnormal(norm)) scale(1 / norm, v, v);
  return norm;
}

double power_iteration(const VectorScratch& scratch, const Vector& v, int steps,
                       const std::function<void()>& multiply) {
  fill_at_random(v);
  double norm = normalize(scratch, v);
  for (int step = 0; step < steps && norm > 0; ++step) {
    multiply();
    norm = normalize(scratch, v);
  }
  return norm;
}

std::optional<int64_t> find_non_finite(const Vector& values) {
  return with_kernel_type(values.dtype, [&]<class K>(K /*type*/) {
    return find_first(values.device(), values.size(), IsNonFinite<K>{values.in<K>()});
  });
}

bool is_zero(const Vector& v) {
  return !with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    return find_first(v.device(), v.size(), IsNotZero<K>{v.in<K>()});
  });
}

}  // namespace cusk::detail
