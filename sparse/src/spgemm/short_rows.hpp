#pragma once

// The GPU's kernels for a ShortProduct.

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/short_product.hpp>

namespace cusk::detail::csr {

struct ShortRows {
  explicit ShortRows(const Pattern& a)
      : indptr(values_in<uint32_t>(a.indptr)), indices(values_in<uint32_t>(a.indices)) {}
  explicit ShortRows(const Matrix& a) : ShortRows(static_cast<const Pattern&>(a)) {
    values = values_in<double>(a.data);
  }
  const uint32_t *indptr = nullptr, *indices = nullptr;
  const double* values = nullptr;
};

/// A lane follows at most this many rows of B.
inline constexpr int most_cursors = 8;

struct MergeTeams {
  int lanes;
  int longest_row;  ///< Of A.
  double mean_row;
};

void count_merged(MergeTeams teams, const Pattern& a, const Pattern& b, const UntypedArray& counts);
void merge_rows(MergeTeams teams, const Matrix& a, const Matrix& b, const Matrix& product,
                bool writes_indices);

/// A length that hardly any of a few thousand rows of A B exceed. Waits.
int64_t long_sampled_row(MergeTeams teams, const Pattern& a, const Pattern& b);

/// Counts and merges at once. All rows' room must add up to less than 2^32.
Draft draft_rows(MergeTeams teams, const Matrix& a, const Matrix& b, int room,
                 const UntypedArray& counts);

/// Closes the gaps, and merges again the rows that had too little room.
void finish_draft(MergeTeams teams, const Matrix& a, const Matrix& b, const Draft& draft,
                  const Matrix& product);

/// The product's rows, whose sums are in shared memory, have at most this many entries.
inline constexpr int longest_known_row = 512;
void sum_known_rows(const Matrix& a, const Matrix& b, const Matrix& product, int longest_row);

}  // namespace cusk::detail::csr
