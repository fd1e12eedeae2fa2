// Chebyshev's iteration from zero, on A scaled by its diagonal (Y. Saad, "Iterative Methods for
// Sparse Linear Systems", chapter 12). The top of the spectrum comes from power steps, and both
// ends are held to Gershgorin's bounds.

#include <algorithm>
#include <vector>

#include <cusk/internal/csr_values.hpp>

#include "operator/fused_product.hpp"
#include "operator/vector_kernels.hpp"
#include "precond/approximation.hpp"
#include "precond/diagonal.hpp"

namespace cusk::detail {
namespace {

constexpr int power_steps = 15;
constexpr double power_margin = 1.15;

template <class K>
struct GershgorinRadius {
  csr::PatternView a;
  const K *values, *inverse_diagonal;

  CUSK_HOST_DEVICE Largest<double> operator()(int64_t row) const {
    // One thread would be slow on a longer row, and the bound of little use.
    if (a.length(row) > 4096) return {INFINITY};
    double sum = 0;
    for (int64_t k = a.indptr[row]; k < a.indptr[row + 1]; ++k) {
      if (a.indices[k] != row) sum += magnitude(values[k]);
    }
    return {sum * magnitude(inverse_diagonal[row])};
  }
};

// next = y + momentum (y - last) + length D (r - A y), written over last. The first step has no y,
// and the second no last.
template <class K>
struct TakeStep {
  const double* momentum_and_length;
  const K *inverse_diagonal, *r, *y;
  K* last;
  bool has_last;

  struct Operands {
    K known, weight;
  };
  CUSK_HOST_DEVICE Operands load(int64_t i) const {
    const K weight = times(momentum_and_length[1], inverse_diagonal[i]);
    const K moved = y[i] + times(momentum_and_length[0], y[i] - (has_last ? last[i] : K{}));
    return {moved + weight * r[i], weight};
  }
  CUSK_HOST_DEVICE void operator()(int64_t i, K product, Operands own) const {
    last[i] = own.known - own.weight * product;
  }
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    last[i] = times(momentum_and_length[1], inverse_diagonal[i]) * r[i];
  }
};

std::vector<double> coefficients_for(double low, double high, int64_t degree) {
  const double center = (high + low) / 2;
  const double half_width = (high - low) / 2;
  std::vector<double> coefficients{0, 1 / center};
  double rho = half_width / center;
  for (int64_t k = 1; k < degree; ++k) {
    const double next = 1 / (2 * center / half_width - rho);
    coefficients.insert(coefficients.end(), {next * rho, 2 * next / half_width});
    rho = next;
  }
  return coefficients;
}

template <class T>
class Chebyshev final : public Approximation<T> {
 public:
  Chebyshev(const SparseOperator<T>& a, int64_t degree)
      : a_(a),
        degree_(degree),
        inverse_diagonal_(empty<T>(a.shape()[0], a.device())),
        other_(empty<T>(a.shape()[0], a.device())),
        room_(empty<T>(a.shape()[0], a.device())),
        coefficients_(empty<double>(2 * degree, a.device())),
        scratch_(a.device(), a.shape()[0]) {}

  bool refresh(const Inspection<T>& matrix) override {
    if (a_.refresh(matrix.matrix()) == Change::pattern) return false;
    const csr::Matrix a = matrix.entries();
    invert_diagonal(a, inverse_diagonal_, linalg::Precond::chebyshev);
    const double radius =
        sum_on_host(scratch_, a.rows(),
                    GershgorinRadius<K>{csr::view_of(a), csr::values_in<K>(a.data),
                                        pointer(inverse_diagonal_)})
            .value;
    // The eigenvalues' mean is one.
    const double high = std::min(1 + radius, power_margin * std::max(1.0, largest_eigenvalue()));
    // A polynomial of this degree can do little further down, and Krylov's method does the rest.
    const double reach = high / static_cast<double>(1 + degree_ * degree_);
    const double low = std::clamp(1 - radius, reach, 0.99 * high);
    coefficients_.assign(asarray(coefficients_for(low, high, degree_), Device::cpu()));
    return true;
  }

  // Each step after the first moves A and 5 vectors.
  void apply(const Array<const T>& r, const Array<T>& result) const override {
    for (int64_t k = 0; k < degree_; ++k) {
      const bool into_result = (degree_ - k) % 2 == 1;
      const Array<T>& y = into_result ? other_ : result;
      const TakeStep<K> step{pointer(coefficients_) + 2 * k,
                             pointer(inverse_diagonal_),
                             pointer(r),
                             pointer(y),
                             pointer(into_result ? result : other_),
                             k > 1};
      const auto launch_rows = [&](const auto& functor, Tiling tiling) {
        for_each(r.device(), r.size(), functor, tiling.heading(k % 2 == 1));
      };
      if (k == 0) {
        launch_rows(step, {});
      } else {
        with_product(a_, y, room_, step, launch_rows);
      }
    }
  }

 private:
  using K = Kernel<T>;

  double largest_eigenvalue() const {
    fill_at_random(other_);
    double norm = norm_of<T>(scratch_, other_);
    for (int step = 0; step < power_steps && norm > 0; ++step) {
      scale<T>(1 / norm, other_, room_);
      a_.apply(room_, other_);
      multiply_elements<T>(inverse_diagonal_, other_, other_);
      norm = norm_of<T>(scratch_, other_);
    }
    return norm;
  }

  FastOperator<T> a_;
  int64_t degree_;
  Array<T> inverse_diagonal_, other_, room_;
  Array<double> coefficients_;  // On the device, so that a recorded loop sees new ones.
  VectorScratch scratch_;
};

}  // namespace

template <class T>
ApproximationPointer<T> make_chebyshev(const SparseOperator<T>& a, int64_t degree) {
  return std::make_unique<Chebyshev<T>>(a, degree);
}

#define CUSK_INSTANTIATE(T) \
  template ApproximationPointer<T> make_chebyshev(const SparseOperator<T>&, int64_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
