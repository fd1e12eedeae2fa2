#include "eigen/gram_schmidt.hpp"

#include "base/column_dots.hpp"

namespace cusk::detail::eigen {
namespace {

template <class K>
struct Rows {
  const K* first;
  int64_t length;
  int count;
  Wide<K>* coefficients;
};

template <class K, int Group>
struct Overlaps {
  static constexpr int group = Group;
  static constexpr int vectors = 1;

  Rows<K> rows;
  const K* w;

  CUSK_HOST_DEVICE int count() const { return rows.count; }
  CUSK_HOST_DEVICE const K* column(int c) const { return rows.first + c * rows.length; }
  CUSK_HOST_DEVICE const K* vector(int /*only*/) const { return w; }
  CUSK_HOST_DEVICE void store(int c, int /*only*/, Wide<K> sum) const {
    rows.coefficients[c] = sum;
  }
};

// Returns a term of the remainder's squared 2-norm.
template <class K>
struct Subtract {
  Rows<K> rows;
  K* w;
  double slack;
  const Wide<K>* squared;

  // Lanczos loses orthogonality to the vectors that have converged, and those come first.
  CUSK_HOST_DEVICE bool begin() {
    if (slack == 0) return true;
    for (double spare = slack * slack * real_part(*squared); rows.count > 0; --rows.count) {
      const Wide<K> overlap = rows.coefficients[rows.count - 1];
      spare -= real_dot(overlap, overlap);
      if (!(spare >= 0)) return true;
    }
    return false;
  }

  CUSK_HOST_DEVICE double operator()(int64_t i) const {
    K rest = w[i];
    const K* element = rows.first + i;
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
    for (int c = 0; c < rows.count; ++c, element += rows.length) {
      rest = rest - convert<K>(rows.coefficients[c]) * *element;
    }
    w[i] = rest;
    return real_dot(rest, rest);
  }
};

template <class K>
struct RealDot {
  const K *a, *b;
  CUSK_HOST_DEVICE double operator()(int64_t i) const { return real_dot(a[i], b[i]); }
};

template <class K>
struct StoreReal {
  Wide<K>* place;
  CUSK_HOST_DEVICE void operator()(double sum) const { *place = from_real<Wide<K>>(sum); }
};

template <class K>
struct Normalize {
  const Wide<K>* squared;
  K* w;
  double factor = 0;

  CUSK_HOST_DEVICE bool begin() {
    factor = real_part(*squared) > 0 ? 1 / std::sqrt(real_part(*squared)) : 0;
    return true;
  }
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    w[i] = convert<K>(factor * convert<Wide<K>>(w[i]));
  }
};

template <class K>
struct AddMultiple {
  const K *x, *z;
  Wide<K> factor;
  K* y;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    y[i] = convert<K>(convert<Wide<K>>(x[i]) + factor * convert<Wide<K>>(z[i]));
  }
};

}  // namespace

template <class T>
struct GramSchmidt<T>::Scratch {
  DotsScratch local, all;
  ReductionScratch norms;
};

template <class T>
GramSchmidt<T>::GramSchmidt(const Array<T>& basis, std::optional<FastOperator> mass)
    : basis_(basis),
      mass_times_row_(empty<T>(mass ? basis.shape(1) : 0, basis.device())),
      mass_(std::move(mass)),
      coefficients_(zeros<Double<T>>({basis.shape(0), 2, basis.shape(0)}, basis.device())),
      scratch_(std::make_shared<Scratch>(
          Scratch{{basis.device(), basis.shape(1), 2},
                  {basis.device(), basis.shape(1), static_cast<int>(basis.shape(0))},
                  {basis.device(), basis.shape(1)}})) {}

// Each pass reads its rows once for the overlaps, and again if it subtracts them.
template <class T>
void GramSchmidt<T>::orthonormalize(int64_t row, bool is_local, double slack) const {
  using K = Kernel<T>;
  const int64_t length = basis_.shape(1);
  const Array<T> w = basis_(row);
  const auto weighted = [&] {
    if (mass_) mass_->apply(w, mass_times_row_);
    return pointer(mass_ ? mass_times_row_ : w);
  };
  coefficients_(row) = Double<T>(0);
  Wide<K>* squared = pointer(coefficients_(row, 0)) + row;
  for (int pass = 0; pass < 2; ++pass) {
    const bool is_short = is_local && pass == 0;
    const int64_t first = is_short ? greater<int64_t>(row - 2, 0) : 0;
    const Rows<K> rows{pointer(basis_(first)), length, static_cast<int>(row - first),
                       pointer(coefficients_(row, pass)) + first};
    if (is_short) {
      dot_columns(scratch_->local, Overlaps<K, 2>{rows, weighted()});
    } else {
      dot_columns(scratch_->all, Overlaps<K, 4>{rows, weighted()});
    }
    transform_reduce(scratch_->norms, length,
                     Subtract<K>{rows, pointer(w), is_local && pass == 1 ? slack : 0, squared},
                     StoreReal<K>{squared}, reduction_tiling.heading(true));
  }
  if (mass_) {
    const K* product = weighted();
    transform_reduce(scratch_->norms, length, RealDot<K>{pointer(w), product},
                     StoreReal<K>{squared});
  }
  for_each(w.device(), length, Normalize<K>{squared, pointer(w)});
}

template <class T>
void add_multiple(const Array<T>& x, Double<T> factor, const Array<T>& z, const Array<T>& y) {
  for_each(y.device(), y.size(),
           AddMultiple<Kernel<T>>{pointer(x), pointer(z), to_kernel(factor), pointer(y)});
}

#define CUSK_INSTANTIATE(T)      \
  template class GramSchmidt<T>; \
  template void add_multiple(const Array<T>&, Double<T>, const Array<T>&, const Array<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
