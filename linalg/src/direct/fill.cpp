// Row k of a Cholesky factor is the union of paths in the elimination tree, from the earlier
// columns that meet column k: J. W. H. Liu, "The Role of Elimination Trees in Sparse
// Factorization" (1990). Pivoting in any order stays within the factor of A^T A, where it is enough
// to start from each row's first column.

#include "direct/fill.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cusk::detail::direct {
namespace {

constexpr int nobody = -1;

// `starts` has the node at which each row's paths begin.
std::vector<int> elimination_tree(const Columns& a, const std::vector<int>& columns,
                                  const std::vector<int>& starts) {
  std::vector<int> parents(a.size(), nobody);
  std::vector<int> ancestors(a.size(), nobody);
  for (int k = 0; k < a.size(); ++k) {
    for (const int i : a[columns[k]]) {
      for (int j = starts[i]; j != nobody && j < k;) {
        if (ancestors[j] == nobody) parents[j] = k;
        j = std::exchange(ancestors[j], k);
      }
    }
  }
  return parents;
}

// The tree, cut into chains that each follow the largest subtree. A path meets at most log n.
struct Chains {
  explicit Chains(const std::vector<int>& parents) : depths(parents.size()), tops(parents.size()) {
    const auto n = static_cast<int>(parents.size());
    std::vector<int> sizes(n, 1);
    std::vector<int> largest_child(n, nobody);
    for (int j = 0; j < n; ++j) {
      if (parents[j] == nobody) continue;
      sizes[parents[j]] += sizes[j];
      int& largest = largest_child[parents[j]];
      if (largest == nobody || sizes[j] > sizes[largest]) largest = j;
    }
    std::iota(tops.begin(), tops.end(), 0);
    for (int j = n - 1; j >= 0; --j) {
      if (parents[j] == nobody) continue;
      depths[j] = depths[parents[j]] + 1;
      if (largest_child[parents[j]] == j) tops[j] = tops[parents[j]];
    }
  }

  std::vector<int> depths, tops;
};

}  // namespace

std::int64_t count_entries(const Columns& a, const std::vector<int>& columns,
                           const Ordering& ordering) {
  const int n = a.size();
  std::vector<int> starts = ordering.is_symmetric ? ordering.places : std::vector<int>(n, n);
  for (int k = 0; k < n && !ordering.is_symmetric; ++k) {
    for (const int i : a[columns[k]]) starts[i] = std::min(starts[i], k);
  }
  const std::vector<int> parents = elimination_tree(a, columns, starts);
  const auto [depths, tops] = Chains(parents);

  // For each chain: the last row whose paths met it, and how far down they cover it.
  std::vector<int> seen_in(n, nobody);
  std::vector<int> covered(n);
  std::int64_t below_diagonal = 0;
  for (int k = 0; k < n; ++k) {
    seen_in[tops[k]] = k;
    covered[tops[k]] = depths[k];
    for (const int i : a[columns[k]]) {
      for (int j = starts[i]; j < k; j = parents[tops[j]]) {
        const int top = tops[j];
        const bool was_seen = std::exchange(seen_in[top], k) == k;
        const int before = was_seen ? covered[top] : depths[top] - 1;
        covered[top] = std::max(before, depths[j]);
        below_diagonal += covered[top] - before;
        if (was_seen) break;
      }
    }
  }
  return n + 2 * below_diagonal;
}

}  // namespace cusk::detail::direct
