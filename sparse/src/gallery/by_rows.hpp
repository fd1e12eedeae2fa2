#pragma once

// Builds a matrix from a functor `rows(row, emit)` that calls `emit(column, value)` for each entry
// of a row, in order.

#include <cusk/core/creation.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/sparse/csr.hpp>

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
  int32_t* indices;
  double* data;
  CUSK_HOST_DEVICE void operator()(int64_t column, double value) {
    *indices++ = static_cast<int32_t>(column);
    *data++ = value;
  }
};

template <class Rows>
struct CountRow {
  Rows rows;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    CountEntries counter;
    rows(row, counter);
    counts[row] = counter.count;
  }
};

template <class Rows>
struct WriteRow {
  Rows rows;
  int64_t row_count;
  const int64_t* starts;
  int32_t* indptr;
  WriteEntries first;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    indptr[row] = static_cast<int32_t>(starts[row]);
    if (row == row_count) return;
    WriteEntries writer{first.indices + starts[row], first.data + starts[row]};
    rows(row, writer);
  }
};

template <class Rows>
static sparse::Csr<double> build_by_rows(int64_t row_count, const Rows& rows, Device device) {
  const auto starts = empty<int64_t>(row_count + 1, device);
  for_each(device, row_count, CountRow<Rows>{rows, pointer(starts)});
  const int64_t nnz = counts_to_offsets(starts);
  const auto indptr = empty<int32_t>(row_count + 1, device);
  const auto indices = empty<int32_t>(nnz, device);
  const auto data = empty<double>(nnz, device);
  for_each(
      device, row_count + 1,
      WriteRow<Rows>{
          rows, row_count, pointer(starts), pointer(indptr), {pointer(indices), pointer(data)}});
  return {Unchecked{}, {row_count, row_count}, indptr, indices, data};
}

}  // namespace cusk::detail
