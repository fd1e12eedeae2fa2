#pragma once

// The sliced layout. Each 32 rows form a slice, as wide as its longest row, whose values are stored
// slot by slot so that a warp reads them in one piece. The entry of row `lane` in a slot lies in
//
//     column = slot.base + lane + delta
//
// and a slice stores its deltas in 0, 1, 2 or 4 bytes each. They take none where its rows share
// their diagonals, as a stencil's do. Columns are computed modulo 2^32.
//
// A matrix of dense square blocks has that pattern for its blocks. A slot then holds, for each
// column of the blocks in turn, one value for each of the slice's scalar rows.

#include <cusk/internal/launch.hpp>
#include <cusk/internal/portable.hpp>

namespace cusk::detail {

inline constexpr int slice_rows = 32;

struct alignas(16) SliceHeader {
  uint32_t first_slot;
  uint32_t first_delta;  ///< In units of slice_rows bytes.
  int32_t width;
  int32_t delta_bytes;
};

struct alignas(8) Slot {
  uint32_t base;
  uint32_t lanes;  ///< A bit for each row that has an entry here. The others must not read x.
};

/// The delta type of a slice that stores none.
struct NoDelta {};

/// One row's walk along its slots.
template <class Delta>
struct SlicedRow {
  uint32_t lane;
  int width;
  int64_t first_value;
  Slot* slots;
  Delta* deltas;

  struct Entry {
    bool present;
    uint32_t column;
  };

  CUSK_HOST_DEVICE Entry entry(int k) const {
    const Slot slot = slots[k];
    uint32_t column = slot.base + lane;
    if constexpr (!std::is_same_v<Delta, NoDelta>) {
      column += static_cast<uint32_t>(load_once(deltas + int64_t{k} * slice_rows));
    }
    return {((slot.lanes >> lane) & 1U) != 0, column};
  }

  CUSK_HOST_DEVICE int64_t value_position(int k) const {
    return first_value + int64_t{k} * slice_rows;
  }

  /// The same for an element of a block.
  CUSK_HOST_DEVICE int64_t value_position(int k, int block, int row, int column) const {
    const int64_t in_slice = (int64_t{k} * block + column) * slice_rows + lane;
    return ((first_value - lane) * block + in_slice) * block + row;
  }
};

struct SlicedPatternView {
  SliceHeader* headers;
  Slot* slots;
  std::int8_t* deltas;

  /// Returns `visitor(row)` for a SlicedRow of the right type.
  template <class Visitor>
  CUSK_HOST_DEVICE auto visit_row(int64_t row, const Visitor& visitor) const {
    const SliceHeader header = headers[static_cast<uint64_t>(row) / slice_rows];
    const auto lane = static_cast<uint32_t>(row) % slice_rows;
    if (header.delta_bytes == 0) return visitor(typed_row<NoDelta>(header, lane));
    if (header.delta_bytes == 1) return visitor(typed_row<std::int8_t>(header, lane));
    if (header.delta_bytes == 2) return visitor(typed_row<std::int16_t>(header, lane));
    return visitor(typed_row<int32_t>(header, lane));
  }

  template <class Delta>
  CUSK_HOST_DEVICE SlicedRow<Delta> typed_row(SliceHeader header, uint32_t lane) const {
    return {lane, header.width, int64_t{header.first_slot} * slice_rows + lane,
            slots + header.first_slot,
            reinterpret_cast<Delta*>(deltas + int64_t{header.first_delta} * slice_rows) + lane};
  }
};

/// A CPU's prefetcher cannot follow a row's stride, so each row fetches its share of the next
/// slice.
template <class K, class Row>
[[gnu::always_inline]] inline void prefetch_next_slice(const K* values, const Row& row) {
  constexpr std::size_t cache_line = 64;
  const auto next =
      reinterpret_cast<std::uintptr_t>(values + (row.value_position(row.width) - row.lane));
  const std::size_t share = row.width * sizeof(K);
  for (std::size_t byte = 0; byte < share; byte += cache_line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
    __builtin_prefetch(reinterpret_cast<const void*>(next + row.lane * share + byte));
  }
}

/// Stands in for a pointer to a contiguous vector.
template <class K>
struct Strided {
  const K* first;
  int64_t step;
  CUSK_HOST_DEVICE K operator[](int64_t i) const { return first[i * step]; }
};

/// It may be narrower than the matrix's, and is widened only once a batch has arrived.
template <class Vector>
using ElementOf = std::remove_cvref_t<decltype(std::declval<Vector>()[0])>;

template <class K, class Vector>
struct RowTimesVector {
  const K* values;
  Vector x;

  template <class Row>
  CUSK_HOST_DEVICE K operator()(const Row& row) const {
#ifdef __CUDA_ARCH__
    // A batch's loads are all in flight before the first is used.
    constexpr int batch = sizeof(K) > 8 ? 4 : 8;
#else
    constexpr int batch = 1;
    prefetch_next_slice(values, row);
#endif
    K sum{};
    for (int first = 0; first < row.width; first += batch) {
      K coefficients[batch];
      typename Row::Entry entries[batch];
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) {
        const bool inside = first + j < row.width;
        coefficients[j] = inside ? load_once(values + row.value_position(first + j)) : K{};
        entries[j] = inside ? row.entry(first + j) : typename Row::Entry{};
      }
      using Element = ElementOf<Vector>;
      Element factors[batch];
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) {
        factors[j] = entries[j].present ? x[entries[j].column] : Element{};
      }
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) sum = sum + coefficients[j] * factors[j];
    }
    return sum;
  }
};

template <class K, class Vector>
struct BlockRowTimesVector {
  const K* values;
  Vector x;
  int block;
  int row_in_block;

  template <class Row>
  CUSK_HOST_DEVICE K operator()(const Row& row) const {
#ifdef __CUDA_ARCH__
    constexpr int batch = sizeof(K) > 8 ? 3 : 9;
#else
    constexpr int batch = 1;
#endif
    const int column_step = slice_rows * block;
    const int slot_step = column_step * block;
    const K* start = values + row.value_position(0, block, row_in_block, 0);
    K sum{};
    for (int first = 0; first < row.width; first += batch, start += batch * slot_step) {
      int32_t columns[batch];
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) {
        const auto entry = first + j < row.width ? row.entry(first + j) : typename Row::Entry{};
        columns[j] = entry.present ? static_cast<int32_t>(entry.column) * block : -1;
      }
      for (int c = 0; c < block; ++c) {
        K coefficients[batch];
        CUSK_UNROLL
        for (int j = 0; j < batch; ++j) {
          coefficients[j] =
              first + j < row.width ? load_once(start + j * slot_step + c * column_step) : K{};
        }
        CUSK_UNROLL
        for (int j = 0; j < batch; ++j) {
          sum = sum + coefficients[j] * (columns[j] >= 0 ? x[columns[j] + c] : ElementOf<Vector>{});
        }
      }
    }
    return sum;
  }
};

/// A sliced matrix as a kernel sees it. Blocks have a type of their own, so that their code does
/// not crowd the registers of the other kernel.
template <class K>
struct SlicedView {
  SlicedPatternView pattern;
  const K* values;

  template <class Vector>
  CUSK_HOST_DEVICE K row_times(int64_t row, Vector x) const {
    return pattern.visit_row(row, RowTimesVector<K, Vector>{values, x});
  }
};

template <class K>
struct BlockSlicedView {
  SlicedPatternView pattern;
  const K* values;
  uint32_t block;

  template <class Vector>
  CUSK_HOST_DEVICE K row_times(int64_t row, Vector x) const {
    const auto narrow = static_cast<uint32_t>(row);
    return pattern.visit_row(narrow / block,
                             BlockRowTimesVector<K, Vector>{values, x, static_cast<int>(block),
                                                            static_cast<int>(narrow % block)});
  }
};

struct SlicedPattern {
  Buffer headers;
  Buffer slots;
  Buffer deltas;
  Tiling tiling;  ///< For kernels that multiply with it.

  SlicedPatternView view() const {
    return {pointer_to<SliceHeader>(headers), pointer_to<Slot>(slots),
            pointer_to<std::int8_t>(deltas)};
  }
};

template <class T>
struct SlicedMatrix {
  SlicedPattern pattern;
  Array<T> values;
  int block = 1;

  /// Calls `work` with the view that suits the matrix.
  template <class Work>
  void visit(const Work& work) const {
    if (block == 1) return work(SlicedView<Kernel<T>>{pattern.view(), pointer(values)});
    work(BlockSlicedView<Kernel<T>>{pattern.view(), pointer(values), static_cast<uint32_t>(block)});
  }
};

}  // namespace cusk::detail
