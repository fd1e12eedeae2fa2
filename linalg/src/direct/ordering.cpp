#include "direct/ordering.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <amd.h>
#include <colamd.h>

#include <cusk/core/error.hpp>

#include "direct/fill.hpp"

namespace cusk::detail::direct {
namespace {

constexpr int unmatched = -1;

[[noreturn]] void refuse_ordering() {
  throw OutOfMemoryError("out of memory on cpu: there is no room to order the matrix's columns");
}

bool has_symmetric_pattern(const Columns& a) {
  for (int j = 0; j < a.size(); ++j) {
    for (const int i : a[j]) {
      if (!std::ranges::binary_search(a[i], j)) return false;
    }
  }
  return true;
}

// A weak diagonal entry, as of a constraint, grows once a neighbour is eliminated. So each gets a
// neighbour of its own to follow: I. S. Duff and S. Pralet, "Strategies for Scaling and Pivoting
// for Sparse Symmetric Indefinite Problems" (2005). Returns each column's follower, or nothing if
// too many find no place.
std::optional<std::vector<int>> pair_up(const Columns& a, std::span<const double> sizes,
                                        const std::vector<bool>& is_weak) {
  std::vector<int> followers(a.size(), unmatched);
  int left_over = 0;
  for (int j = 0; j < a.size(); ++j) {
    if (!is_weak[j]) continue;
    int leader = unmatched;
    double largest = 0;
    for (int k = a.starts[j]; k < a.starts[j + 1]; ++k) {
      const int i = a.rows[k];
      if (is_weak[i] || followers[i] != unmatched || sizes[k] <= largest) continue;
      leader = i;
      largest = sizes[k];
    }
    if (leader != unmatched) followers[leader] = j;
    if (leader == unmatched && ++left_over > a.size() / 1000) return std::nullopt;
  }
  return followers;
}

std::vector<int> minimum_degree(const Columns& a, const std::vector<int>& followers) {
  std::vector<int> nodes(a.size(), 0);
  for (const int follower : followers) {
    if (follower != unmatched) nodes[follower] = unmatched;
  }
  std::vector<int> leaders;
  for (int j = 0; j < a.size(); ++j) {
    if (nodes[j] != unmatched) leaders.push_back(j);
  }
  const auto each_member = [&](int node, const auto& visit) {
    visit(leaders[node]);
    if (followers[leaders[node]] != unmatched) visit(followers[leaders[node]]);
  };
  const auto count = static_cast<int>(leaders.size());
  for (int node = 0; node < count; ++node) each_member(node, [&](int j) { nodes[j] = node; });

  // AMD takes rows that are unsorted or repeat.
  Columns merged;
  merged.rows.reserve(a.rows.size() + 1);
  for (int node = 0; node < count; ++node) {
    each_member(node, [&](int j) {
      for (const int i : a[j]) merged.rows.push_back(nodes[i]);
    });
    merged.starts.push_back(static_cast<int>(merged.rows.size()));
  }
  std::vector<int> sequence(count);
  if (amd_order(count, merged.starts.data(), merged.rows.data(), sequence.data(), nullptr,
                nullptr) < AMD_OK) {
    refuse_ordering();
  }
  std::vector<int> columns;
  for (const int node : sequence) each_member(node, [&](int j) { columns.push_back(j); });
  return columns;
}

std::vector<int> column_minimum_degree(const Columns& a) {
  const std::size_t length = colamd_recommended(a.starts.back(), a.size(), a.size());
  if (length == 0 || length > INT32_MAX) refuse_ordering();
  Columns work = a;
  work.rows.resize(length);
  std::array<int, COLAMD_STATS> statistics{};
  if (colamd(a.size(), a.size(), static_cast<int>(length), work.rows.data(), work.starts.data(),
             nullptr, statistics.data()) == 0) {
    refuse_ordering();
  }
  work.starts.pop_back();
  return work.starts;
}

// Gives each column a row of its own, along augmenting paths: A. Pothen and C.-J. Fan, "Computing
// the Block Triangular Form of a Sparse Matrix" (1990). The searches of one phase share their
// marks.
class Matching {
 public:
  explicit Matching(const Columns& a)
      : a_(a), owners_(a.size(), unmatched), phases_(a.size(), 0), untried_(a.starts) {}

  std::optional<int> complete() {
    std::vector<int> open;
    for (int j = 0; j < a_.size(); ++j) {
      if (std::ranges::binary_search(a_[j], j)) {
        owners_[j] = j;
      } else {
        open.push_back(j);
      }
    }
    for (phase_ = 1; !open.empty(); ++phase_) {
      if (std::erase_if(open, [&](int j) { return augment(j); }) == 0) return open.front();
    }
    return std::nullopt;
  }

 private:
  struct Step {
    int column;
    int tried = 0;
    int row = unmatched;
  };

  int free_row(int column) {
    int& k = untried_[column];
    while (k < a_.starts[column + 1] && owners_[a_.rows[k]] != unmatched) ++k;
    return k < a_.starts[column + 1] ? a_.rows[k] : unmatched;
  }

  bool augment(int start) {
    for (std::vector<Step> path{{start}}; !path.empty();) {
      Step& last = path.back();
      const std::span<const int> rows = a_[last.column];
      if (last.row = free_row(last.column); last.row != unmatched) {
        for (const Step& step : path) owners_[step.row] = step.column;
        return true;
      }
      if (last.tried == std::ssize(rows)) {
        path.pop_back();
        continue;
      }
      // Changing the direction keeps the phases few.
      last.row = rows[phase_ % 2 == 0 ? last.tried : rows.size() - 1 - last.tried];
      ++last.tried;
      if (std::exchange(phases_[last.row], phase_) != phase_) path.push_back({owners_[last.row]});
    }
    return false;
  }

  const Columns& a_;
  std::vector<int> owners_, phases_, untried_;
  int phase_ = 0;
};

Ordering counted(const Columns& a, const std::vector<int>& columns, bool is_symmetric) {
  Ordering ordering{std::vector<int>(a.size()), is_symmetric};
  for (int k = 0; k < a.size(); ++k) ordering.places[columns[k]] = k;
  ordering.entries = count_entries(a, columns, ordering);
  return ordering;
}

// The pattern of A + A^T, with rows that are unsorted and repeat.
Columns mirrored(const Columns& a) {
  Columns both{std::vector<int>(a.size() + 1), std::vector<int>(2 * a.rows.size())};
  for (const int i : a.rows) ++both.starts[i];
  for (int j = 0; j < a.size(); ++j) both.starts[j] += static_cast<int>(a[j].size());
  std::partial_sum(both.starts.begin(), both.starts.end(), both.starts.begin());
  for (int j = 0; j < a.size(); ++j) {
    for (const int i : a[j]) {
      both.rows[--both.starts[j]] = i;
      both.rows[--both.starts[i]] = j;
    }
  }
  return both;
}

}  // namespace

Ordering order_for_pivoting(const Columns& a) {
  return counted(a, column_minimum_degree(a), false);
}

Ordering order(const Columns& a, std::span<const double> sizes, const std::vector<bool>& is_weak,
               const std::function<bool()>& unmatched_are_noise, std::int64_t most_entries) {
  const bool can_mirror = a.rows.size() <= INT32_MAX / 2;
  const bool is_symmetric = has_symmetric_pattern(a);
  if (is_symmetric || (can_mirror && unmatched_are_noise())) {
    if (const auto followers = pair_up(a, sizes, is_weak)) {
      const std::vector<int> columns = minimum_degree(a, *followers);
      return is_symmetric ? counted(a, columns, true) : counted(mirrored(a), columns, true);
    }
  }
  Ordering pivoting = order_for_pivoting(a);
  // One long row fills the factors if it becomes a pivot early, which the diagonal can prevent.
  const bool is_costly = pivoting.entries > std::min(most_entries, 50 * std::ssize(a.rows));
  if (!is_costly || !can_mirror || std::ranges::count(is_weak, true) > a.size() / 1000) {
    return pivoting;
  }
  const Columns both = mirrored(a);
  const Ordering diagonal =
      counted(both, minimum_degree(both, std::vector(a.size(), unmatched)), true);
  const std::int64_t most_for_pivoting =
      std::clamp(most_entries, diagonal.entries, 4 * diagonal.entries);
  return pivoting.entries > most_for_pivoting ? diagonal : pivoting;
}

std::optional<int> find_unmatched_column(const Columns& a) { return Matching(a).complete(); }

}  // namespace cusk::detail::direct
