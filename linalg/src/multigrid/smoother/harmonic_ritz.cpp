#include "multigrid/smoother/harmonic_ritz.hpp"

#include <algorithm>
#include <cmath>

#include "factor/lapacke.hpp"

namespace cusk::detail::amg {

std::vector<std::complex<double>> inverse_harmonic_ritz_values(
    const std::vector<std::complex<double>>& hessenberg, int steps) {
  using Value = std::complex<double>;
  const auto h = [&](int row, int column) { return hessenberg[column * (steps + 1) + row]; };
  // The roots solve H^H H y = root S^H y, where S is H without its last row.
  const auto size = static_cast<std::size_t>(steps);
  std::vector<Value> normal(size * size);
  std::vector<Value> square(size * size);
  for (int i = 0; i < steps; ++i) {
    for (int j = 0; j < steps; ++j) {
      for (int k = 0; k <= steps; ++k) normal[j * size + i] += std::conj(h(k, i)) * h(k, j);
      square[j * size + i] = std::conj(h(j, i));
    }
  }
  std::vector<Value> numerators(size);
  std::vector<Value> weights(size);
  const int info =
      factor::call_lapack(LAPACKE_zggev, 'N', 'N', steps, normal.data(), steps, square.data(),
                          steps, numerators.data(), weights.data(), nullptr, 1, nullptr, 1);
  for (std::size_t n = 0; n < size; ++n) {
    weights[n] /= numerators[n];
    if (info != 0 || !std::isfinite(std::abs(weights[n]))) weights[n] = 0;
  }
  // Leja's order: next comes the root at which the polynomial so far is largest.
  for (auto next = weights.begin(); next != weights.end(); ++next) {
    std::iter_swap(next, std::ranges::max_element(next, weights.end(), {}, [&](Value weight) {
                     double size_there = 1 / std::abs(weight);
                     for (auto done = weights.begin(); done != next; ++done) {
                       size_there *= std::abs(1.0 - *done / weight);
                     }
                     return size_there;
                   }));
  }
  return weights;
}

}  // namespace cusk::detail::amg
