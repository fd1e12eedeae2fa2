#pragma once

// Builds a matrix from a functor `rows(row, emit)` that calls `emit(column, value)` for each entry
// of a row, in order.

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/gallery_share.hpp>
#include <cusk/internal/scan_sort.hpp>

namespace cusk::detail {

/// SplitMix64 of i + 1, as a double in [0, 1).
CUSK_HOST_DEVICE double unit_hash(int64_t i) {
  uint64_t z = (static_cast<uint64_t>(i) + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return static_cast<double>((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

struct GridPoint {
  int64_t i;
  int64_t j;
  int64_t k;

  friend CUSK_HOST_DEVICE GridPoint operator+(GridPoint a, GridPoint b) {
    return {a.i + b.i, a.j + b.j, a.k + b.k};
  }
  friend CUSK_HOST_DEVICE GridPoint operator-(GridPoint a, GridPoint b) {
    return {a.i - b.i, a.j - b.j, a.k - b.k};
  }
};

inline constexpr int neighbourhood = 27;
inline constexpr int centre = 13;

/// The offset of a point of the 3 x 3 x 3 neighbourhood, and back.
CUSK_HOST_DEVICE GridPoint neighbour_offset(int number) {
  return {number / 9 - 1, number / 3 % 3 - 1, number % 3 - 1};
}
CUSK_HOST_DEVICE int neighbour_number(GridPoint offset) {
  return centre + static_cast<int>(9 * offset.i + 3 * offset.j + offset.k);
}

/// layers x n x n points, numbered with the last axis fastest.
struct Box {
  int64_t layers;
  int64_t n;

  CUSK_HOST_DEVICE int64_t size() const { return layers * n * n; }
  CUSK_HOST_DEVICE GridPoint point(int64_t number) const {
    return {number / (n * n), number / n % n, number % n};
  }
  CUSK_HOST_DEVICE int64_t number(GridPoint p) const { return (p.i * n + p.j) * n + p.k; }
  CUSK_HOST_DEVICE bool contains(GridPoint p) const {
    return p.i >= 0 && p.i < layers && p.j >= 0 && p.j < n && p.k >= 0 && p.k < n;
  }
};

struct CountEntries {
  int64_t count = 0;
  CUSK_HOST_DEVICE void operator()(int64_t /*column*/, double /*value*/) { ++count; }
};

struct WriteEntries {
  csr::Indices indices;
  double* data;
  int64_t position = 0;
  CUSK_HOST_DEVICE void operator()(int64_t column, double value) {
    indices.set(position, column);
    data[position++] = value;
  }
};

template <class Rows>
struct CountRow {
  Rows rows;
  int64_t first_row;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    CountEntries counter;
    rows(first_row + row, counter);
    counts[row] = counter.count;
  }
};

template <class Rows>
struct WriteRow {
  Rows rows;
  int64_t first_row;
  const int64_t* starts;
  WriteEntries entries;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    WriteEntries writer{entries.indices, entries.data, starts[row]};
    rows(first_row + row, writer);
  }
};

template <class Rows>
static csr::Matrix build_by_rows(int64_t all_rows, const Rows& rows, const GalleryShare& share) {
  const Device device = share.device;
  const auto [first, count] = share.part_of(all_rows);
  const auto starts = empty<int64_t>(count + 1, device);
  for_each(device, count, CountRow<Rows>{rows, first, pointer(starts)});
  const int64_t nnz = counts_to_offsets(starts);
  const DType index_type = csr::index_type_for(greater(all_rows, nnz));
  const UntypedArray indices = allocate(index_type, nnz, device);
  const auto data = empty<double>(nnz, device);
  for_each(device, count,
           WriteRow<Rows>{rows, first, pointer(starts), {csr::to_write(indices), pointer(data)}});
  return {csr::Pattern{{count, all_rows}, csr::converted(starts.untyped(), index_type), indices},
          data.untyped()};
}

}  // namespace cusk::detail
