#pragma once

#include <optional>

#include <cusk/internal/packed_state.hpp>

namespace cusk::detail {

/// A sum over rows: the block sizes that their lengths allow.
struct BlockSizes {
  uint64_t ruled_out = 0;

  CUSK_HOST_DEVICE static BlockSizes dividing(int64_t length) {
    BlockSizes sizes;
    CUSK_UNROLL
    for (uint32_t block = 2; block <= max_block; ++block) {
      if (static_cast<uint32_t>(length) % block != 0) sizes.ruled_out |= uint64_t{1} << block;
    }
    return sizes;
  }
  friend CUSK_HOST_DEVICE BlockSizes operator+(BlockSizes a, BlockSizes b) {
    return {a.ruled_out | b.ruled_out};
  }
  bool has(int block) const { return (ruled_out >> block) % 2 == 0; }
};

/// What slicing a matrix would cost, from its row lengths alone.
struct SliceSurvey {
  Array<std::uint8_t> leaders;  ///< Each slice's first longest row, as a lane.
  int64_t slots = 0;
  int64_t widest = 0;
  BlockSizes block_sizes{};
};

// These wait, unless they say otherwise.

template <class Index>
SliceSurvey survey_slices(const Array<const Index>& indptr);

template <class Index>
SlicedPattern slice_pattern(const Array<const Index>& indptr, const Array<const Index>& indices,
                            const SliceSurvey& survey);

/// Fills a new snapshot with the values of the matrix that gave it its pattern. Does not wait.
template <class T, class Index>
void fill_values(const SlicedMatrix<T>& snapshot, const sparse::Csr<T, Index>& matrix);

/// Copies the values of a matrix with the same shape and number of entries. If its pattern turns
/// out to differ, the snapshot is left in no useful state. The copy may still be under way.
template <class T, class Index>
Change refresh_values(const SlicedMatrix<T>& snapshot, const sparse::Csr<T, Index>& matrix);

template <class T, class Index>
Change refresh_values(const ColumnPanels<T, Index>& snapshot, const sparse::Csr<T, Index>& matrix);

/// The entries of the rows whose first and last column are more than `distance` apart.
template <class T, class Index>
int64_t entries_in_rows_spanning(const sparse::Csr<T, Index>& matrix, int64_t distance);

template <class T, class Index>
ColumnPanels<T, Index> split_columns(const sparse::Csr<T, Index>& matrix, int64_t panel_count);

}  // namespace cusk::detail
