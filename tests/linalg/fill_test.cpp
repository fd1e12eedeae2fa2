// The predicted size of sparse factors, against an elimination on a dense pattern.

#include "direct/fill.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "support/matrices.hpp"

namespace {

using namespace cusk::detail::direct;
using Table = std::vector<std::vector<int>>;

std::int64_t entries_after_elimination(Table meets) {
  const std::size_t n = meets.size();
  auto entries = static_cast<std::int64_t>(n);
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = k + 1; i < n; ++i) {
      if (meets[i][k] == 0) continue;
      entries += 2;
      for (std::size_t j = k + 1; j < i; ++j) meets[i][j] |= meets[j][k];
    }
  }
  return entries;
}

TEST(Fill, IsCountedExactly) {
  support::Random random;
  for (int round = 0; round < 200; ++round) {
    const auto n = static_cast<int>(random.integer(1, 60));
    const bool is_symmetric = round % 2 == 0;
    Table stored(n, std::vector<int>(n));
    for (std::int64_t left = random.integer(0, 2 * std::int64_t{n}); left > 0; --left) {
      const std::int64_t i = random.integer(0, n - 1);
      const std::int64_t j = random.integer(0, n - 1);
      stored[i][j] = 1;
      if (is_symmetric) stored[j][i] = 1;
    }
    Columns a;
    Table meets = is_symmetric ? stored : Table(n, std::vector<int>(n));
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) {
        if (stored[i][j] == 0) continue;
        a.rows.push_back(i);
        if (!is_symmetric) {
          std::ranges::transform(meets[j], stored[i], meets[j].begin(), std::bit_or());
        }
      }
      a.starts.push_back(static_cast<int>(a.rows.size()));
    }
    std::vector<int> sequence(n);
    std::iota(sequence.begin(), sequence.end(), 0);
    EXPECT_EQ(count_entries(a, sequence, {sequence, is_symmetric}),
              entries_after_elimination(meets))
        << round;
  }
}

}  // namespace
