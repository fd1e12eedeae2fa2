#include "direct/host_lu.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/linalg/error.hpp>

#include "direct/balance.hpp"
#include "direct/refine.hpp"
#include "direct/superlu_memory.hpp"

namespace cusk::detail::direct {
namespace {

// The share of its column's largest at which a diagonal entry is the pivot, in symmetric mode.
// Every other pivot adds fill that was not counted, and refinement makes up for small ones.
constexpr double diagonal_threshold = 1e-6;

// SuperLU's own work arrays, which have a panel of 20 columns.
std::size_t bytes_for_rows(std::int64_t rows, std::size_t value_bytes) {
  return static_cast<std::size_t>(rows) * (20 * value_bytes + 250);
}

// L's supernodes share their row numbers, and U has one for each entry.
std::size_t bytes_for_entry(std::size_t value_bytes) { return value_bytes + 3; }

std::size_t bytes_for(std::int64_t rows, std::int64_t entries, std::size_t value_bytes) {
  return bytes_for_rows(rows, value_bytes) +
         static_cast<std::size_t>(entries) * bytes_for_entry(value_bytes);
}

std::int64_t most_entries(std::int64_t rows, std::size_t value_bytes, std::size_t memory_limit) {
  const std::size_t left = memory_limit - std::min(memory_limit, bytes_for_rows(rows, value_bytes));
  return static_cast<std::int64_t>(
      std::min<std::size_t>(left / bytes_for_entry(value_bytes), INT32_MAX));
}

void require_room(std::int64_t rows, std::int64_t entries, std::size_t value_bytes,
                  MemoryLimit limit, bool is_lower_bound = false) {
  const std::size_t needed = bytes_for(rows, entries, value_bytes);
  if (rows > most_rows_for_superlu) {
    throw OutOfMemoryError(
        fmt::format("A has {} rows, and sparse LU takes at most {}", rows, most_rows_for_superlu));
  }
  if (entries <= INT32_MAX) return limit.require(needed, is_lower_bound);
  throw OutOfMemoryError(
      fmt::format("the LU factors need {}{} bytes, which is beyond SuperLU's 32-bit indices "
                  "whatever {} is",
                  is_lower_bound ? "at least " : "", needed, limit.option));
}

template <class W>
std::pair<Columns, std::vector<W>> by_columns(const sparse::Csr<W>& a) {
  const sparse::Csr<W> columns = a.transpose();
  return {{columns.indptr().to_vector(), columns.indices().to_vector()},
          columns.data().to_vector()};
}

}  // namespace

void require_room_to_order(const csr::Pattern& a, std::size_t value_bytes, MemoryLimit limit) {
  constexpr std::size_t harmless_bytes = std::size_t{256} << 20;
  // They take about as much as factors with five times the fill.
  const std::int64_t entries = 5 * a.nnz();
  if (bytes_for(a.rows(), entries, value_bytes) <= harmless_bytes) return;
  require_room(a.rows(), entries, value_bytes, limit, true);
}

template <class W>
std::unique_ptr<Factors<W>> HostLu<W>::factor(sparse::Csr<W>& a, double tolerance) {
  if (a.shape(0) == 0) return nullptr;
  try {
    return order_and_factor(a, tolerance);
  } catch (const linalg::LinAlgError&) {
    if (pivots_ != Pivots::lenient) throw;
    a = with_shifted_diagonal(a);
    return order_and_factor(a, tolerance);
  }
}

template <class W>
std::unique_ptr<Factors<W>> HostLu<W>::order_and_factor(const sparse::Csr<W>& a, double tolerance) {
  const auto [pattern, values] = by_columns(a);
  const int n = pattern.size();
  std::vector<double> sizes(values.size());
  std::ranges::transform(values, sizes.begin(), [](W value) { return size_of(to_kernel(value)); });
  std::vector<bool> is_weak(n, pivots_ != Pivots::diagonal);
  for (int j = 0; j < n; ++j) {
    for (int k = pattern.starts[j]; k < pattern.starts[j + 1]; ++k) {
      if (pattern.rows[k] == j && sizes[k] >= weak_diagonal) is_weak[j] = false;
    }
  }
  const std::int64_t most = most_entries(n, sizeof(W), memory_limit_.bytes);
  if (pattern != ordered_pattern_ || is_weak != is_weak_) {
    // SuperLU reads past its arrays if a column runs out of rows.
    if (const auto column = find_unmatched_column(pattern)) refuse_column(*column);
    const auto unmatched_are_noise = [&] {
      return !find_asymmetry(a.untyped(), Mirror::stored, tolerance);
    };
    ordering_ = order(pattern, sizes, is_weak, unmatched_are_noise, most);
    ordered_pattern_ = pattern;
    is_weak_ = is_weak;
  }
  require_room(n, ordering_.entries, sizeof(W), memory_limit_);
  if (ordering_.is_symmetric) {
    auto factors = factor_with_superlu<W>(pattern, values, ordering_,
                                          pivots_ == Pivots::diagonal ? 0 : diagonal_threshold);
    if (pivots_ == Pivots::diagonal || try_factors(a, *factors).is_stable) return factors;
    // Small pivots have compounded. Where nothing better fits, these factors still precondition.
    Ordering pivoting = order_for_pivoting(pattern);
    if (pivoting.entries > most && pivots_ == Pivots::lenient) return factors;
    require_room(n, pivoting.entries, sizeof(W), memory_limit_);
    ordering_ = std::move(pivoting);
  }
  return factor_with_superlu<W>(pattern, values, ordering_, 1);
}

template class HostLu<double>;
template class HostLu<std::complex<double>>;

}  // namespace cusk::detail::direct
