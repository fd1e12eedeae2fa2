#include "krylov/condition.hpp"

#include <algorithm>
#include <array>

namespace cusk::detail {

// The matrix is L D L^T, with D = 1 / alpha and L's squares beta. Counting the negative pivots of
// L D L^T - shift in that form keeps even tiny eigenvalues accurate (Dhillon and Parlett's dstqds).
std::optional<double> estimate_condition(const std::vector<LogEntry>& log) {
  if (log.empty()) return std::nullopt;
  std::vector<std::array<double, 2>> rows;
  rows.reserve(log.size());
  double largest_diagonal = 0;
  double from_above = 0;
  for (std::size_t k = 0; k < log.size(); ++k) {
    const double pivot = log[0].alpha / log[k].alpha;
    const double coupling = k + 1 < log.size() ? pivot * log[k + 1].beta : 0;
    if (!(pivot > 0) || !(coupling >= 0)) return std::nullopt;
    rows.push_back({pivot, coupling});
    largest_diagonal = std::max(largest_diagonal, pivot + std::exchange(from_above, coupling));
  }

  // Both ends are bisected side by side, in the logarithm.
  std::array<double, 2> low{1e-36, largest_diagonal};
  std::array<double, 2> high{1, 3 * largest_diagonal};
  for (int step = 0; step < 20; ++step) {
    const std::array<double, 2> shift{std::sqrt(low[0] * high[0]), std::sqrt(low[1] * high[1])};
    std::array<double, 2> rest{-shift[0], -shift[1]};
    std::array<std::size_t, 2> below{};
    for (const auto& [pivot, coupling] : rows) {
      for (std::size_t end = 0; end < 2; ++end) {
        const double shifted = pivot + rest[end] == 0 ? -1e-100 : pivot + rest[end];
        below[end] += shifted < 0 ? 1 : 0;
        rest[end] = coupling * rest[end] / shifted - shift[end];
      }
    }
    (below[0] > 0 ? high : low)[0] = shift[0];
    (below[1] == rows.size() ? high : low)[1] = shift[1];
  }
  return low[1] / high[0];
}

}  // namespace cusk::detail
