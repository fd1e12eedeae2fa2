#include <algorithm>
#include <bit>
#include <utility>

#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/short_product.hpp>

#include "formats/validate.hpp"
#include "spgemm/short_rows.hpp"

namespace cusk::detail::csr {
namespace {

// A merge reads each row of B over many steps, and many long ones do not stay in the cache.
// Few rows need the merge's wider teams.
[[maybe_unused]] bool gains_from_pattern(const Pattern& a, const Pattern& b) {
  const bool fills_the_gpu = a.rows() >= 16'000 || a.nnz() <= 200 * a.rows();
  return fills_the_gpu && a.nnz() >= 30 * a.rows() && b.nnz() >= 7 * b.rows();
}

[[maybe_unused]] double mean_row_of(const Pattern& a) {
  return static_cast<double>(a.nnz()) / static_cast<double>(a.rows());
}

// Counting takes most of the time of a merge, and a draft spares it for the price of a copy.
// Returns the draft's room for each row, or zero where a row has few terms for each entry.
template <class LongRow>
int64_t room_for_draft(const Pattern& a, const Pattern& b, int64_t longest_row,
                       const LongRow& long_sampled_row) {
  if (longest_row <= 8) return 0;
  const int64_t most = std::min<int64_t>(5 * a.nnz() / 2, INT32_MAX) / a.rows();
  // Among few rows, a sample would take as long as a count.
  if (a.rows() < 30'000) return std::min(most, b.columns());
  const int64_t room = long_sampled_row();
  return room <= most ? room : 0;
}

}  // namespace

std::optional<int> lanes_to_merge(int64_t rows, int64_t entries, int64_t longest_row) {
  constexpr int64_t most_lanes = 512;
  constexpr int64_t cheap_threads = int64_t{1} << 21;
  // Fewer would write too little at a time.
  constexpr int64_t least_lanes = 4;
  const auto lanes = static_cast<int64_t>(
      std::bit_ceil<uint64_t>(std::max(least_lanes, divide_up(longest_row, most_cursors))));
  if (rows == 0 || lanes > most_lanes || lanes * rows > 4 * entries + cheap_threads) {
    return std::nullopt;
  }
  return static_cast<int>(lanes);
}

ShortProduct::ShortProduct(const Matrix& a, const Matrix& b, [[maybe_unused]] bool may_draft) {
  if constexpr (cuda_built) {
    // A plan's team reads a long row of B in one piece.
    const bool suits_plan =
        a.rows() >= 1000 && b.nnz() >= 48 * b.rows() && a.nnz() >= 300 * a.rows();
    const int64_t longest = a.device().is_cuda() && !suits_plan ? longest_row(a) : INT32_MAX;
    if (const auto lanes = lanes_to_merge(a.rows(), a.nnz(), longest)) {
      lanes_ = *lanes;
      longest_row_ = static_cast<int>(longest);
      const UntypedArray counts = new_counts(a.rows(), a.device());
      const MergeTeams teams{lanes_, longest_row_, mean_row_of(a)};
      const auto sample = [&] { return long_sampled_row(teams, a, b); };
      if (const int64_t room = may_draft ? room_for_draft(a, b, longest, sample) : 0) {
        draft_ = draft_rows(teams, a, b, static_cast<int>(room), counts);
      } else {
        count_merged(teams, a, b, counts);
      }
      product_ = new_pattern({a.rows(), b.columns()}, scan(counts), int32, a.device());
      copy_indices(product_.indptr, counts);
      return;
    }
  }
  plan_ = plan_product(a, b, dtype_of<double>());
  product_ = pattern_of(*plan_);
}

Matrix ShortProduct::compute(const Matrix& a, const Matrix& b) {
  if (plan_) return csr::compute(*plan_, a, b);
  Matrix product{product_, allocate(a.data.dtype, nnz(), a.device())};
  if constexpr (cuda_built) {
    if (has_indices_ && gains_from_pattern(a, b)) {
      if (longest_result_ == 0) longest_result_ = longest_row(product_);
      if (longest_result_ <= longest_known_row) {
        sum_known_rows(a, b, product, static_cast<int>(longest_result_));
        return product;
      }
    }
    if (const auto draft = std::exchange(draft_, std::nullopt)) {
      finish_draft({lanes_, longest_row_, mean_row_of(a)}, a, b, *draft, product);
    } else {
      merge_rows({lanes_, longest_row_, mean_row_of(a)}, a, b, product, !has_indices_);
    }
  }
  has_indices_ = true;
  return product;
}

}  // namespace cusk::detail::csr
