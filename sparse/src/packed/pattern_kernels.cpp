// Builds a SlicedPattern. A slice's leader, its first longest row, gives the slots their bases.

#include <algorithm>

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/scan_sort.hpp>

#include "packed/pack_kernels.hpp"

namespace cusk::detail {
namespace {

struct Widths {
  int64_t total = 0;
  int64_t widest = 0;
  BlockSizes block_sizes{};
  friend CUSK_HOST_DEVICE Widths operator+(Widths a, Widths b) {
    return {a.total + b.total, greater(a.widest, b.widest), a.block_sizes + b.block_sizes};
  }
};

template <class Index>
struct ChooseLeader {
  const Index* indptr;
  int64_t rows;
  std::uint8_t* leaders;
  CUSK_HOST_DEVICE Widths operator()(int64_t slice) const {
    const Index* starts = indptr + slice * slice_rows;
    const auto lanes = lesser<int64_t>(slice_rows, rows - slice * slice_rows);
    int64_t width = 0;
    int leader = 0;
    BlockSizes block_sizes;
    int64_t previous = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const int64_t length = starts[lane + 1] - starts[lane];
      if (length == previous) continue;
      previous = length;
      if (length > width) leader = lane;
      width = greater(width, length);
      block_sizes = block_sizes + BlockSizes::dividing(length);
    }
    leaders[slice] = static_cast<std::uint8_t>(leader);
    return {width, width, block_sizes};
  }
};

// A row's columns less its lane, which rows on the same diagonals have in common.
template <class Index>
struct RowOffsets {
  const Index* columns;
  int length;
  int lane;
  CUSK_HOST_DEVICE int64_t operator[](int k) const { return int64_t{columns[k]} - lane; }
};

template <class Index>
struct Rows {
  const Index* indptr;
  const Index* indices;
  const std::uint8_t* leaders;

  CUSK_HOST_DEVICE RowOffsets<Index> offsets(int64_t row) const {
    return {indices + indptr[row], static_cast<int>(indptr[row + 1] - indptr[row]),
            static_cast<int>(row % slice_rows)};
  }
  CUSK_HOST_DEVICE RowOffsets<Index> leader_of(int64_t slice) const {
    return offsets(slice * slice_rows + leaders[slice]);
  }
};

// What the rows of a slice need, as bits.
constexpr uint32_t off_the_leaders_diagonals = 1;
constexpr uint32_t past_one_byte = 2;
constexpr uint32_t past_two_bytes = 4;

CUSK_HOST_DEVICE int delta_bytes_for(uint32_t needs) {
  if ((needs & off_the_leaders_diagonals) == 0) return 0;
  if ((needs & past_two_bytes) != 0) return 4;
  return (needs & past_one_byte) != 0 ? 2 : 1;
}

template <class Index>
struct CompareWithLeader {
  Rows<Index> rows;
  uint32_t* slice_needs;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const RowOffsets<Index> own = rows.offsets(row);
    const RowOffsets<Index> leader = rows.leader_of(row / slice_rows);
    uint32_t needs = 0;
    bool differs = false;
    for (int k = 0; k < own.length; ++k) {
      const int64_t delta = own[k] - leader[k];
      differs = differs || delta != 0;
      if (delta < INT8_MIN || delta > INT8_MAX) needs |= past_one_byte;
      if (delta < INT16_MIN || delta > INT16_MAX) needs |= past_two_bytes;
    }
    if (!differs) return;
    // A row at a grid's edge lacks some of the diagonals, and can still share the others.
    int matched = 0;
    for (int k = 0; k < leader.length && matched < own.length; ++k) {
      if (leader[k] == own[matched]) ++matched;
    }
    if (matched < own.length) needs |= off_the_leaders_diagonals;
    set_bits(slice_needs[row / slice_rows], needs);
  }
};

// One scan places the slots, in the low half of a word, and the deltas, in the high half.
template <class Index>
struct MeasureSlice {
  Rows<Index> rows;
  const uint32_t* slice_needs;
  int64_t* sizes;
  CUSK_HOST_DEVICE void operator()(int64_t slice) const {
    const int64_t width = rows.leader_of(slice).length;
    sizes[slice] = width + ((width * delta_bytes_for(slice_needs[slice])) << 32);
  }
};

// An item for each lane of each slice, also past the last row.
template <class Index>
struct WriteHeaderAndSlots {
  Rows<Index> rows;
  const uint32_t* slice_needs;
  const int64_t* starts;
  SlicedPatternView pattern;
  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t slice = item / slice_rows;
    const auto lane = static_cast<int>(item % slice_rows);
    const RowOffsets<Index> leader = rows.leader_of(slice);
    const SliceHeader header{static_cast<uint32_t>(starts[slice]),
                             static_cast<uint32_t>(starts[slice] >> 32), leader.length,
                             delta_bytes_for(slice_needs[slice])};
    if (lane == 0) pattern.headers[slice] = header;
    for (int k = lane; k < leader.length; k += slice_rows) {
      pattern.slots[int64_t{header.first_slot} + k] = {static_cast<uint32_t>(leader[k]), ~0U};
    }
  }
};

template <class Index>
struct PlaceInSlots {
  RowOffsets<Index> own;

  CUSK_HOST_DEVICE void operator()(const SlicedRow<NoDelta>& row) const {
    if (own.length == row.width) return;
    int placed = 0;
    for (int k = 0; k < row.width; ++k) {
      if (placed < own.length && static_cast<uint32_t>(own[placed]) == row.slots[k].base) {
        ++placed;
      } else {
        clear_bits(row.slots[k].lanes, 1U << row.lane);
      }
    }
  }

  template <class Delta>
  CUSK_HOST_DEVICE void operator()(const SlicedRow<Delta>& row) const {
    for (int k = 0; k < row.width; ++k) {
      const uint32_t delta = k < own.length ? static_cast<uint32_t>(own[k]) - row.slots[k].base : 0;
      row.deltas[int64_t{k} * slice_rows] = static_cast<Delta>(delta);
      if (k >= own.length) clear_bits(row.slots[k].lanes, 1U << row.lane);
    }
  }
};

template <class Index>
struct PlaceRow {
  Rows<Index> rows;
  SlicedPatternView pattern;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    pattern.visit_row(row, PlaceInSlots<Index>{rows.offsets(row)});
  }
};

}  // namespace

// Rows that need wide deltas read x at scattered places. A block that fills a multiprocessor keeps
// it on neighbouring rows, whose part of x then stays in its L1 cache.
Tiling product_tiling(int64_t slices, int64_t slots, int64_t delta_units) {
  constexpr int64_t entries_per_thread = 64;
  const bool scattered = 2 * delta_units > 3 * slots;
  const int64_t rows_per_thread = entries_per_thread * slices / greater<int64_t>(slots, 1);
  return {scattered ? 1024 : 512, static_cast<int>(std::clamp<int64_t>(rows_per_thread, 1, 8))};
}

template <class Index>
SliceSurvey survey_slices(const Array<const Index>& indptr) {
  const int64_t rows = indptr.size() - 1;
  const auto leaders = empty<std::uint8_t>(divide_up(rows, slice_rows), indptr.device());
  const Widths widths = sum_on_host(indptr.device(), leaders.size(),
                                    ChooseLeader<Index>{pointer(indptr), rows, pointer(leaders)});
  return {leaders, widths.total, widths.widest, widths.block_sizes};
}

template <class Index>
SlicedPattern slice_pattern(const Array<const Index>& indptr, const Array<const Index>& indices,
                            const SliceSurvey& survey) {
  const Device device = indptr.device();
  const int64_t row_count = indptr.size() - 1;
  const int64_t slices = survey.leaders.size();
  const Rows<Index> rows{pointer(indptr), pointer(indices), pointer(survey.leaders)};

  const auto needs = zeros<uint32_t>(slices, device);
  for_each(device, row_count, CompareWithLeader<Index>{rows, pointer(needs)});
  const auto starts = empty<int64_t>(slices + 1, device);
  for_each(device, slices, MeasureSlice<Index>{rows, pointer(needs), pointer(starts)});
  const int64_t delta_units = counts_to_offsets(starts) >> 32;

  SlicedPattern pattern{.headers = Buffer(sizeof(SliceHeader) * slices, device),
                        .slots = Buffer(sizeof(Slot) * survey.slots, device),
                        .deltas = Buffer(slice_rows * delta_units, device),
                        .tiling = product_tiling(slices, survey.slots, delta_units)};
  for_each(device, slices * slice_rows,
           WriteHeaderAndSlots<Index>{rows, pointer(needs), pointer(starts), pattern.view()});
  for_each(device, row_count, PlaceRow<Index>{rows, pattern.view()});
  return pattern;
}

#define CUSK_INSTANTIATE(Index)                                                              \
  template SliceSurvey survey_slices(const Array<const Index>&);                             \
  template SlicedPattern slice_pattern(const Array<const Index>&, const Array<const Index>&, \
                                       const SliceSurvey&);
CUSK_INSTANTIATE(int32_t)
CUSK_INSTANTIATE(int64_t)

}  // namespace cusk::detail
