#include "eigen/rounding.hpp"

#include <algorithm>
#include <cmath>

#include <cusk/dense.hpp>
#include <cusk/internal/reduction_scratch.hpp>

#include "base/scalars.hpp"
#include "base/vector_kernels.hpp"

namespace cusk::detail::eigen {

template <class T>
Array<double> row_sizes(const linalg::LinearOperator<T>& a) {
  const Array<T> probes = random_block<T>(4, a.shape(1), a.device(), 0);
  const Array<T> products = apply_to_each(FastOperator(a, false), probes);
  Array<double> probed = astype<double>(max(abs(products), 0) / max(abs(probes), 0));
  const auto matrix = a.implementation().matrix();
  if (!matrix) return probed;
  const Array<T> diagonal(csr::diagonal(matrix->entries(), 0));
  return where(abs(diagonal) > 0, astype<double>(abs(diagonal)), probed);
}

// The median in a sample. In a thin plate most rows are penalty rows, so all beyond a wide gap are
// left out.
template <class T>
double usual_size(const Array<T>& v) {
  constexpr double wide_gap = 1e3;
  std::vector<double> sizes;
  for (const T value : v(slice(none, none, (v.size() / 1024) | 1)).to_vector()) {
    if (std::isnormal(std::abs(value))) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  const auto gap =
      std::adjacent_find(sizes.begin() + std::ssize(sizes) / 20, sizes.end(),
                         [](double low, double high) { return high > wide_gap * low; });
  return sizes[(gap - sizes.begin()) / 2];
}

template <class T>
double usual_row(const FastOperator& a) {
  return usual_size(apply_to_each(a, random_block<T>(1, a.shape()[1], a.device(), 0))(0));
}

// Random factors undo the cancellation in the product, as rounding does.
template <class T>
double rounding_in_product(const FastOperator& a, const Array<T>& x) {
  const Array<T> scrambled = random_block<T>(x.shape(0), x.shape(1), x.device(), 0);
  multiply_elements(x, scrambled, scrambled);
  const Array<T> product = apply_to_each(a, scrambled);
  return roundings * epsilon_of<T> * norm_of(VectorScratch(x.device(), product.size()), product);
}

template <class T>
FastOperator with_exact_sums(const linalg::LinearOperator<T>& a) {
  const auto apply = [a](const Array<const T>& x, const Array<T>& y) {
    a.implementation().residual(x, zeros<T>(y.size(), y.device()), y);
    scale(-1, y, y);
  };
  return FastOperator::of<T>(a.shape(), a.device(), apply);
}

#define CUSK_INSTANTIATE(T)                                                  \
  template Array<double> row_sizes(const linalg::LinearOperator<T>&);        \
  template double usual_size(const Array<T>&);                               \
  template double usual_row<T>(const FastOperator&);                         \
  template double rounding_in_product(const FastOperator&, const Array<T>&); \
  template FastOperator with_exact_sums(const linalg::LinearOperator<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
