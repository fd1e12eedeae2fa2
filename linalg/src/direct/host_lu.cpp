#include "direct/host_lu.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/core.h>

#include <cusk/linalg/error.hpp>

namespace cusk::detail::direct {
namespace {

using linalg::Trans;

// The share of its column's largest at which a diagonal entry is the pivot, in symmetric mode.
// Every other pivot adds fill that was not counted, and refinement makes up for small ones.
constexpr double diagonal_threshold = 1e-6;
constexpr double weak_diagonal = 1e-3;
constexpr int most_refinements = 10;
constexpr double epsilon = std::numeric_limits<double>::epsilon();

// SuperLU's own work arrays, which have a panel of 20 columns.
std::size_t bytes_for_rows(std::int64_t rows, std::size_t value_bytes) {
  return static_cast<std::size_t>(rows) * (20 * value_bytes + 250);
}

// L's supernodes share their row numbers, and U has one for each entry.
std::int64_t most_entries(std::int64_t rows, std::size_t value_bytes, std::size_t memory_limit) {
  const std::size_t left = memory_limit - std::min(memory_limit, bytes_for_rows(rows, value_bytes));
  return static_cast<std::int64_t>(std::min<std::size_t>(left / (value_bytes + 3), INT32_MAX));
}

template <class W>
double size_of(W value) {
  return std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
}

template <class W>
double largest_of(std::span<const W> values) {
  double largest = 0;
  for (const W value : values) {
    // Written so that a NaN stays.
    if (!(size_of(value) <= largest) && !std::isnan(largest)) largest = std::abs(value);
  }
  return largest;
}

}  // namespace

void require_room(std::int64_t rows, std::int64_t entries, std::size_t value_bytes,
                  std::size_t memory_limit) {
  const std::int64_t most = most_entries(rows, value_bytes, memory_limit);
  if (entries <= most && rows < INT32_MAX) return;
  throw OutOfMemoryError(
      most == INT32_MAX
          ? "the sparse LU factors would be beyond SuperLU's 32-bit indices"
          : fmt::format("the sparse LU factors would take more than the limit of {} bytes",
                        memory_limit));
}

template <class W>
void HostLu<W>::factor(Columns pattern, std::vector<W> values) {
  factors_.reset();
  pattern_ = std::move(pattern);
  values_ = std::move(values);
  balance();
  try {
    order_and_factor();
  } catch (const linalg::LinAlgError&) {
    if (pivots_ != Pivots::lenient) throw;
    shift_diagonal();
    order_and_factor();
  }
}

// D. Ruiz, "A Scaling Algorithm to Equilibrate Both Rows and Columns Norms in Matrices" (2001). It
// keeps symmetry, and powers of two round nothing.
template <class W>
void HostLu<W>::balance() {
  const int n = pattern_.size();
  row_scales_.assign(n, 1);
  column_scales_.assign(n, 1);
  for (int pass = 0; pass < 12; ++pass) {
    std::vector<double> rows(n);
    std::vector<double> columns(n);
    for (int j = 0; j < n; ++j) {
      for (int k = pattern_.starts[j]; k < pattern_.starts[j + 1]; ++k) {
        rows[pattern_.rows[k]] = std::max(rows[pattern_.rows[k]], size_of(values_[k]));
        columns[j] = std::max(columns[j], size_of(values_[k]));
      }
    }
    bool is_balanced = true;
    const auto take = [&](double& largest, double& scale) {
      largest = largest == 0 ? 1 : std::ldexp(1.0, -std::ilogb(largest) / 2);
      if (!std::isnormal(scale * largest)) largest = 1;
      scale *= largest;
      is_balanced = is_balanced && largest == 1;
    };
    for (int i = 0; i < n; ++i) {
      take(rows[i], row_scales_[i]);
      take(columns[i], column_scales_[i]);
    }
    if (is_balanced) return;
    for (int j = 0; j < n; ++j) {
      for (int k = pattern_.starts[j]; k < pattern_.starts[j + 1]; ++k) {
        values_[k] = values_[k] * rows[pattern_.rows[k]] * columns[j];
      }
    }
  }
}

template <class W>
void HostLu<W>::order_and_factor() {
  const int n = pattern_.size();
  if (n == 0) return;
  std::vector<double> sizes(values_.size());
  std::ranges::transform(values_, sizes.begin(), size_of<W>);
  std::vector<bool> is_weak(n, pivots_ != Pivots::diagonal);
  for (int j = 0; j < n; ++j) {
    for (int k = pattern_.starts[j]; k < pattern_.starts[j + 1]; ++k) {
      if (pattern_.rows[k] == j && sizes[k] >= weak_diagonal) is_weak[j] = false;
    }
  }
  const std::int64_t most = most_entries(n, sizeof(W), memory_limit_);
  if (pattern_ != ordered_pattern_ || is_weak != is_weak_) {
    // SuperLU reads past its arrays if a column runs out of rows.
    if (const auto column = find_unmatched_column(pattern_)) refuse_column(*column);
    ordering_ = order(pattern_, sizes, is_weak, most);
    ordered_pattern_ = pattern_;
    is_weak_ = is_weak;
  }
  require_room(n, ordering_.entries, sizeof(W), memory_limit_);
  if (ordering_.is_symmetric) {
    factors_ = factor_with_superlu<W>(pattern_, values_, ordering_,
                                      pivots_ == Pivots::diagonal ? 0 : diagonal_threshold);
    if (pivots_ == Pivots::diagonal || is_stable()) return;
    // Small pivots have compounded. Where nothing better fits, these factors still precondition.
    Ordering pivoting = order_for_pivoting(pattern_, most);
    if (pivoting.entries > most && pivots_ == Pivots::lenient) return;
    factors_.reset();
    require_room(n, pivoting.entries, sizeof(W), memory_limit_);
    ordering_ = std::move(pivoting);
  }
  factors_ = factor_with_superlu<W>(pattern_, values_, ordering_, 1);
}

// Far above rounding, so that the null space does not swamp a solve, and far below the entries.
template <class W>
void HostLu<W>::shift_diagonal() {
  constexpr double shift = 0x1p-33;
  Columns pattern;
  std::vector<W> values;
  for (int j = 0; j < pattern_.size(); ++j) {
    const std::span<const int> rows = pattern_[j];
    const auto first = values_.begin() + pattern_.starts[j];
    const auto place = std::ssize(values) + (std::ranges::lower_bound(rows, j) - rows.begin());
    pattern.rows.insert(pattern.rows.end(), rows.begin(), rows.end());
    values.insert(values.end(), first, first + std::ssize(rows));
    if (!std::ranges::binary_search(rows, j)) {
      pattern.rows.insert(pattern.rows.begin() + place, j);
      values.insert(values.begin() + place, W{});
    }
    values[place] += std::real(values[place]) > 0 ? shift : -shift;
    pattern.starts.push_back(static_cast<int>(values.size()));
  }
  pattern_ = std::move(pattern);
  values_ = std::move(values);
}

template <class W>
const Factors<W>& HostLu<W>::factors() const {
  if (!factors_) throw ValueError("the last refactoring of this matrix failed");
  return *factors_;
}

// The backward error is that of W. Oettli and W. Prager, entry by entry.
template <class W>
typename HostLu<W>::Residual HostLu<W>::residual(std::span<const W> x, std::span<const W> b,
                                                 Trans trans) const {
  using Long = std::conditional_t<is_complex<W>, std::complex<long double>, long double>;
  std::vector<Long> sums(b.begin(), b.end());
  std::vector<double> sizes(b.size());
  for (int j = 0; j < pattern_.size(); ++j) {
    for (int k = pattern_.starts[j]; k < pattern_.starts[j + 1]; ++k) {
      const int row = trans == Trans::none ? pattern_.rows[k] : j;
      const W factor = x[trans == Trans::none ? j : pattern_.rows[k]];
      W entry = values_[k];
      if constexpr (is_complex<W>) entry = trans == Trans::adjoint ? std::conj(entry) : entry;
      sums[row] -= Long(entry) * Long(factor);
      sizes[row] += size_of(entry) * size_of(factor);
    }
  }
  Residual found{std::vector<W>(sums.begin(), sums.end()), 0};
  for (std::size_t i = 0; i < b.size(); ++i) {
    const double left = size_of(found.r[i]);
    const double error = left == 0 ? 0 : left / (sizes[i] + size_of(b[i]));
    if (std::isnan(error) || error > found.backward_error) found.backward_error = error;
  }
  return found;
}

template <class W>
typename HostLu<W>::Residual HostLu<W>::solve_and_refine(std::span<W> x, std::span<const W> b,
                                                         Trans trans) const {
  factors().solve(x.data(), trans);
  double before = std::numeric_limits<double>::infinity();
  for (int step = 0;; ++step) {
    Residual left = residual(x, b, trans);
    const double error = left.backward_error;
    if (error <= 2 * epsilon || !(error < before / 2) || step == most_refinements) return left;
    before = error;
    factors().solve(left.r.data(), trans);
    std::ranges::transform(x, left.r, x.begin(), std::plus<>());
  }
}

template <class W>
bool HostLu<W>::is_stable() const {
  std::minstd_rand bits(pattern_.size());
  std::vector<W> x(pattern_.size());
  for (W& value : x) value = 1 + std::generate_canonical<double, 24>(bits);
  // In A's range, which a singular matrix needs.
  const std::vector<W> b = residual(x, std::vector<W>(x.size()), Trans::none).r;
  x = b;
  return solve_and_refine(x, b, Trans::none).backward_error <= 100 * epsilon;
}

template <class W>
double HostLu<W>::solve(std::span<W> x, Trans trans, bool refines) const {
  if (x.empty()) return 0;
  const auto scale_by = [&](const std::vector<double>& scales) {
    std::ranges::transform(x, scales, x.begin(), std::multiplies<>());
  };
  scale_by(trans == Trans::none ? row_scales_ : column_scales_);
  double share = 0;
  if (refines) {
    const std::vector<W> b(x.begin(), x.end());
    share = largest_of<W>(solve_and_refine(x, b, trans).r);
    if (share != 0) share /= largest_of<W>(b);
  } else {
    factors().solve(x.data(), trans);
  }
  scale_by(trans == Trans::none ? column_scales_ : row_scales_);
  return share;
}

template class HostLu<double>;
template class HostLu<std::complex<double>>;

}  // namespace cusk::detail::direct
