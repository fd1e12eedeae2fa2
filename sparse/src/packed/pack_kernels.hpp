#pragma once

#include <optional>

#include <cusk/internal/packed_state.hpp>

namespace cusk::detail {

/// What slicing a matrix would cost, from its row lengths alone.
struct SliceSurvey {
  Array<std::uint8_t> leaders;  ///< Each slice's first longest row, as a lane.
  int64_t slots = 0;
  int64_t widest = 0;
  uint64_t non_divisors = 0;  ///< A bit for each block size that fails to divide a row's length.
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
/// out to differ, the snapshot is left in no useful state.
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
