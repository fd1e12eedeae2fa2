#pragma once

#include <optional>
#include <variant>
#include <vector>

#include <cusk/internal/sliced.hpp>
#include <cusk/sparse/packed.hpp>

namespace cusk::detail {

/// For rows too uneven to slice: a copy in CSR. If the rows range over more of x than a cache
/// holds, it is split into matrices of the same shape that each keep one range of columns.
template <class T, class Index>
struct ColumnPanels {
  int64_t columns_per_panel = 0;
  std::vector<sparse::Csr<T, Index>> panels;
};

template <class T>
struct PackedState {
  Shape shape;
  int64_t nnz;
  Device device;
  std::variant<SlicedMatrix<T>, ColumnPanels<T, int32_t>, ColumnPanels<T, int64_t>> storage;
};

inline constexpr int max_block = 8;

/// Whether a row of this width, which one thread walks, takes longer than the rest of the matrix.
bool is_too_wide(int64_t widest, int64_t entries);

/// For kernels that multiply with a sliced matrix. Its deltas count in units of slice_rows bytes.
Tiling product_tiling(int64_t slices, int64_t slots, int64_t delta_units);

/// The pattern of the blocks, if the matrix consists of dense, aligned square blocks of this size.
/// Waits.
std::optional<csr::Pattern> block_pattern(const csr::Pattern& a, int block);

/// The largest size up to max_block for which it has that pattern, or else 1. Waits.
int natural_block_size(const csr::Pattern& a);

/// From least to most.
enum class Change { none, values, pattern };

/// Brings the snapshot up to date and says what had changed. After a change of pattern the
/// snapshot's memory is new. Waits for the comparison, but not for the copy.
template <class T, class Index>
Change refresh(const sparse::Packed<T>& packed, const sparse::Csr<T, Index>& matrix);

}  // namespace cusk::detail
