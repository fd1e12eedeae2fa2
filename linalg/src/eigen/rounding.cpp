#include "eigen/rounding.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <cusk/internal/reduction_scratch.hpp>

#include "krylov/iteration.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk::detail::eigen {

// The median in a sample of the rows, on a random vector. In a thin plate most rows are penalty
// rows, so all beyond a wide gap are left out.
template <class T>
double usual_row(const FastOperator<T>& a) {
  constexpr double wide_gap = 1e3;
  const Array<T> product = apply_to_each(a, random_block<T>(1, a.shape()[1], a.device(), 0));
  std::vector<double> sizes;
  for (const T value : product(0, slice(none, none, (a.shape()[0] / 1024) | 1)).to_vector()) {
    if (std::isnormal(std::abs(value))) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  const auto gap =
      std::adjacent_find(sizes.begin() + std::ssize(sizes) / 20, sizes.end(),
                         [](double low, double high) { return high > wide_gap * low; });
  return sizes[(gap - sizes.begin()) / 2];
}

// Random factors undo the cancellation in the product, as rounding does.
template <class T>
double rounding_in_product(const FastOperator<T>& a, const Array<T>& x) {
  const Array<T> scrambled = random_block<T>(x.shape(0), x.shape(1), x.device(), 0);
  multiply_elements<T>(x, scrambled, scrambled);
  const Array<T> product = apply_to_each(a, scrambled);
  return roundings * epsilon_of<T> * norm_of<T>(VectorScratch(x.device(), product.size()), product);
}

void complete(linalg::EigenReport& report, const std::vector<std::complex<double>>& values,
              const std::vector<double>& residuals) {
  report.residuals = residuals;
  int swamped = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (residuals[i] > std::abs(values[i]) / 10) ++swamped;
  }
  report.note =
      swamped == 0 || !report.converged()
          ? ""
          : fmt::format("{} of the values cannot be told from zero in this precision", swamped);
}

#define CUSK_INSTANTIATE(T)                          \
  template double usual_row(const FastOperator<T>&); \
  template double rounding_in_product(const FastOperator<T>&, const Array<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
