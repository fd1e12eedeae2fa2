// Taylor series in short steps, with A's mean eigenvalue taken out: A. H. Al-Mohy and N. J. Higham,
// "Computing the Action of the Matrix Exponential" (2011).

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/linalg/operator_functions.hpp>
#include <cusk/sparse.hpp>

#include "base/scalars.hpp"
#include "base/validation.hpp"
#include "base/vector_kernels.hpp"
#include "eigen/gram_schmidt.hpp"
#include "eigen/pencil.hpp"

namespace cusk::detail {
namespace {

using namespace eigen;

constexpr double largest_norm = 1e7;
constexpr int most_terms = 60;

template <class T>
class Propagator {
 public:
  explicit Propagator(const linalg::LinearOperator<T>& a)
      : a_(a), scratch_(a.device(), a.shape(0)), work_(empty<T>({3, a.shape(0)}, a.device())) {
    if (const auto matrix = a.implementation().matrix()) {
      measure(matrix->entries());
    } else {
      estimate();
    }
  }

  void require_within_reach(double time) const {
    if (time * norm_ <= largest_norm) return;
    throw ValueError(fmt::format(
        "the norm of t A is about {:.3g}, and the limit is {:g}, since the work grows with it",
        time * norm_, largest_norm));
  }

  /// v = exp(time A) v.
  void advance(const Array<T>& v, double time) {
    for (double left = time; left != 0;) {
      const double steps = std::ceil(std::abs(left) * norm_ / reach);
      const double step = steps > 1 ? left / steps : left;
      if (take_step(v, step)) {
        left = steps > 1 ? left - step : 0;
      } else {
        norm_ = 2 * std::max(norm_, reach / std::abs(step));
        require_within_reach(std::abs(time));
      }
    }
  }

 private:
  // A step's norm. The terms grow to about its exponential before they cancel.
  static constexpr double reach = sizeof(Real<T>) == 4 ? 3 : 6;

  // The mean of the 1-norm and the infinity-norm bounds the 2-norm.
  void measure(const csr::Matrix& entries) {
    const sparse::Csr<T, int64_t> a(csr::astype(entries, dtype_of<T>(), csr::int64));
    const T mean = cusk::mean(a.diagonal()).item();
    const auto rest = a - mean * sparse::eye<T, int64_t>(a.shape(0), a.device());
    shift_ = mean;
    norm_ = std::sqrt(norm(rest, 1).item()) *
            std::sqrt(norm(rest, std::numeric_limits<double>::infinity()).item());
  }

  // From below, by power steps. A step that proves too long is taken again.
  void estimate() {
    fill_at_random(work_(0));
    double size = length(work_(0));
    for (int step = 0; step < 10 && std::isnormal(size); ++step) {
      scale(1 / size, work_(0), work_(1));
      a_.apply(work_(1), work_(0));
      size = length(work_(0));
      norm_ = std::max(norm_, size);
    }
  }

  double length(const Array<T>& v) const {
    const double found = norm_of(scratch_, v);
    if (!std::isfinite(found)) throw OverflowError("exp(t A) b overflows, or a product is NaN");
    return found;
  }

  // Returns false, and leaves v, if the series needs too many terms or cancels too much.
  bool take_step(const Array<T>& v, double step) const {
    const Array<T> total = work_(0);
    const Array<T> term = work_(1);
    const Array<T> product = work_(2);
    total.assign(v);
    term.assign(v);
    const double start = length(v);
    double before = start;
    for (int j = 1; j <= most_terms; ++j) {
      a_.apply(term, product);
      if (shift_ != 0.0) add_multiple<T>(product, -shift_, term, product);
      scale(step / j, product, term);
      add_scaled(total, 1, term, total);
      const double now = length(term);
      if (now > start * std::exp(reach)) return false;
      const double tail = std::exchange(before, now) + now;
      if (tail > epsilon_of<T> * start * std::exp(reach) || tail > epsilon_of<T> * length(total)) {
        continue;
      }
      v.assign(T(0));
      add_multiple<T>(v, std::exp(step * shift_), total, v);
      return std::isfinite(length(v));
    }
    return false;
  }

  FastOperator a_;
  VectorScratch scratch_;
  Array<T> work_;
  Double<T> shift_ = 0;
  double norm_ = 0;  // Of A less the shift.
};

}  // namespace

template <class T>
Array<T> expm_multiply(const linalg::LinearOperator<T>& a, const Array<const T>& b,
                       const linalg::Times& times) {
  require_finite_square(a, "expm_multiply");
  require_within("num", times.num, 0, INT64_MAX);
  if (!std::isfinite(times.stop - times.start)) throw ValueError("a time is NaN or infinite");
  const Array<T> states = block_of<T>("b", b.untyped(), a.implementation());
  const auto all = empty<T>({times.num, a.shape(0), states.shape(0)}, a.device());
  const Shape shape = b.ndim() == 1 ? Shape(times.num, a.shape(0)) : all.shape();
  if (all.size() == 0) return all.reshape(shape);

  const std::vector<double> when =
      linspace(times.start, times.stop, times.num, {.endpoint = times.endpoint}, Device::cpu())
          .to_vector();
  Propagator<T> propagator(a);
  propagator.require_within_reach(std::max(std::abs(when.front()), std::abs(when.back())));
  // Always away from zero: a way back would amplify the rounding of what has decayed.
  std::vector<int64_t> order(when.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int64_t i) { return std::pair(when[i] < 0, std::abs(when[i])); });
  const auto v = empty<T>(a.shape(0), a.device());
  for (int64_t column = 0; column < states.shape(0); ++column) {
    double now = 0;
    for (const int64_t i : order) {
      if (now == 0 || (when[i] < 0) != (now < 0)) {
        v.assign(states(column));
        now = 0;
      }
      propagator.advance(v, when[i] - now);
      now = when[i];
      all(i, slice(), column) = v;
    }
  }
  return all.reshape(shape);
}

#define CUSK_INSTANTIATE(T)                                                                \
  template Array<T> expm_multiply(const linalg::LinearOperator<T>&, const Array<const T>&, \
                                  const linalg::Times&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
