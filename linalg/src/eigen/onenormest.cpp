// N. J. Higham and F. Tisseur, "A Block Algorithm for Matrix 1-Norm Estimation" (2000).

#include <set>

#include <cusk/dense.hpp>
#include <cusk/linalg/operator_functions.hpp>

#include "base/validation.hpp"
#include "eigen/pencil.hpp"

namespace cusk::detail {

template <class T>
double onenormest(const linalg::LinearOperator<T>& a, const linalg::OnenormestOptions& options) {
  using namespace eigen;
  using R = Real<T>;
  require_finite_square(a, "onenormest");
  require_within("t", options.t, 1, 1000);
  require_within("itmax", options.itmax, 2, INT64_MAX);
  const int64_t n = a.shape(0);
  if (n == 0) return 0;
  const FastOperator forwards(a, false);
  const FastOperator backwards(a.adjoint(), false);
  const auto signs_of = [](const Array<T>& v) -> Array<T> {
    return where(v == R(0), R(1), v / abs(v));
  };

  const int64_t width = std::min(options.t, n);
  Array<T> x = signs_of(random_block<T>(width, n, a.device(), 0));
  x(0) = T(1);
  x /= n;
  double estimate = 0;
  std::set<int64_t> visited;
  for (int64_t step = 0; x.shape(0) > 0; ++step) {
    const Array<T> y = apply_to_each(forwards, x);
    const double found = max(sum(abs(y), 1)).item();
    if (!std::isfinite(found)) throw OverflowError("a product with A overflowed or became NaN");
    if (step > 1 && found <= estimate) break;
    estimate = std::max(estimate, found);
    if (step == options.itmax) break;

    // The gradient points to the unit vectors that promise most.
    const Array<int64_t> order = argsort(-max(abs(apply_to_each(backwards, signs_of(y))), 0));
    x.assign(T(0));
    int64_t count = 0;
    for (const int64_t column : order(slice(width + std::ssize(visited))).to_vector()) {
      if (count < width && visited.insert(column).second) x(count++, column) = T(1);
    }
    x = x(slice(count));
  }
  return estimate;
}

#define CUSK_INSTANTIATE(T) \
  template double onenormest(const linalg::LinearOperator<T>&, const linalg::OnenormestOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
