#include "direct/refine.hpp"

#include <limits>

#include <cusk/core/creation.hpp>
#include <cusk/internal/compensated.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/products.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/scalar_math.hpp>

#include "base/vector_kernels.hpp"
#include "direct/balance.hpp"

namespace cusk::detail::direct {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double rounding = 100 * epsilon;

struct Patience {
  int steps;
  int stalls;  ///< Steps that may fail to halve an error above rounding.
};

// A solve has more than the trial had, so factors that barely passed do not fail on another b.
constexpr Patience of_trial{.steps = 10, .stalls = 0};
constexpr Patience of_solve{.steps = 20, .stalls = 1};

template <class K>
struct RowSum {
  Doubled<K> product;
  double size;
  friend CUSK_HOST_DEVICE RowSum operator+(RowSum a, RowSum b) {
    return {a.product + b.product, a.size + b.size};
  }
};

// The backward error is that of W. Oettli and W. Prager, entry by entry.
template <class K>
struct FindResidual {
  CsrView<K, int32_t> a;
  const K *x, *b;
  K* r;
  double* errors;

  CUSK_HOST_DEVICE Span span(int64_t row) const { return {a.indptr[row], a.indptr[row + 1]}; }
  CUSK_HOST_DEVICE RowSum<K> term(int64_t /*row*/, int64_t k) const {
    const K factor = x[a.indices[k]];
    return {product_as<Doubled<K>>(a.data[k], factor), size_of(a.data[k]) * size_of(factor)};
  }
  CUSK_HOST_DEVICE void store(int64_t row, RowSum<K> sum) const {
    r[row] = rounded_difference(b[row], sum.product);
    const double left = size_of(r[row]);
    errors[row] = left == 0 ? 0 : left / (sum.size + size_of(b[row]));
  }
};

// The largest of each. A NaN counts as larger than any number.
struct Fit {
  double backward_error = 0;
  double r = 0;
  double b = 0;

  CUSK_HOST_DEVICE static double worse(double p, double q) {
    return p > q || std::isnan(p) ? p : q;
  }
  friend CUSK_HOST_DEVICE Fit operator+(Fit p, Fit q) {
    return {worse(p.backward_error, q.backward_error), worse(p.r, q.r), worse(p.b, q.b)};
  }
};

template <class K>
struct MeasureFit {
  FindResidual<K> found;
  CUSK_HOST_DEVICE Fit operator()(int64_t i) const {
    return {found.errors[i], size_of(found.r[i]), size_of(found.b[i])};
  }
};

template <class K>
struct DrawFromOneToTwo {
  K* x;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    x[i] = from_real<K>(1 + static_cast<double>(hash_of(i) >> 40) * 0x1p-24);
  }
};

struct Refined {
  double first_error;
  Fit fit;
};

template <class W>
Refined refine(const sparse::Csr<W>& a, const Factors<W>& factors, bool is_adjoint,
               const Array<W>& x, Patience patience) {
  const Device device = x.device();
  const Array<W> b = x.copy();
  const auto r = empty<W>(x.size(), device);
  const auto errors = empty<double>(x.size(), device);
  factors.solve(x, is_adjoint);
  double before = std::numeric_limits<double>::infinity();
  double first_error = 0;
  for (int step = 0;; ++step) {
    const FindResidual<Kernel<W>> find{view_of(a), pointer(x), pointer(b), pointer(r),
                                       pointer(errors)};
    reduce_ranges(device, x.size(), find);
    const Fit fit = sum_on_host(device, x.size(), MeasureFit<Kernel<W>>{find});
    const double error = fit.backward_error;
    if (step == 0) first_error = error;
    const bool goes_on = error < before / 2 || (error > rounding && patience.stalls-- > 0);
    if (error <= 2 * epsilon || !goes_on || step == patience.steps) return {first_error, fit};
    before = error;
    factors.solve(r, is_adjoint);
    add_scaled(x, 1, r, x);
  }
}

template <class W>
Array<W> trial_vector(const sparse::Csr<W>& a) {
  auto v = empty<W>(a.shape(0), a.device());
  for_each(v.device(), v.size(), DrawFromOneToTwo<Kernel<W>>{pointer(v)});
  return v;
}

}  // namespace

template <class W>
double solve_and_refine(const sparse::Csr<W>& a, const Factors<W>& factors, bool is_adjoint,
                        const Array<W>& x) {
  const Fit fit = refine(a, factors, is_adjoint, x, of_solve).fit;
  return fit.r == 0 ? 0 : fit.r / fit.b;
}

template <class W>
Trial try_factors(const sparse::Csr<W>& a, const Factors<W>& factors) {
  const Array<W> x = trial_vector(a);
  // In A's range to the last bit, which a singular matrix needs.
  const auto b = zeros<W>(x.size(), x.device());
  const auto minus_product = empty<W>(x.size(), x.device());
  residual(a, Array<const W>(x), Array<const W>(b), minus_product);
  const Refined trial = refine(a, factors, false, minus_product, of_trial);
  // Refinement can rescue factors with no correct digit, but they also serve without it.
  return {trial.first_error <= 1e-4 && trial.fit.backward_error <= rounding, trial.first_error};
}

template <class W>
bool is_stable_and_regular(const sparse::Csr<W>& a, const Factors<W>& factors) {
  return refine(a, factors, false, trial_vector(a), of_trial).fit.backward_error <= rounding;
}

#define CUSK_INSTANTIATE(W)                                                        \
  template double solve_and_refine(const sparse::Csr<W>&, const Factors<W>&, bool, \
                                   const Array<W>&);                               \
  template Trial try_factors(const sparse::Csr<W>&, const Factors<W>&);            \
  template bool is_stable_and_regular(const sparse::Csr<W>&, const Factors<W>&);
CUSK_INSTANTIATE(double)
CUSK_INSTANTIATE(std::complex<double>)

}  // namespace cusk::detail::direct
