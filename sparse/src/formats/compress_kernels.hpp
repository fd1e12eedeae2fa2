#pragma once

// The steps between triplets and compressed rows. All arrays are contiguous.

#include <cstdint>

#include <cusk/core/array.hpp>

namespace cusk::detail {

/// The stable order of the triplets by row, then column.
template <class Index>
Array<std::int64_t> row_major_order(const Shape& shape, const Array<const Index>& row,
                                    const Array<const Index>& col);

/// For each triplet in `order`, 1 if it starts a new entry and 0 if it repeats the one before.
/// One spare element follows.
template <class Index>
Array<std::int64_t> mark_new_entries(const Array<const Index>& row, const Array<const Index>& col,
                                     const Array<std::int64_t>& order);

/// Read-only if Index is const.
template <class T, class Index>
struct Triplets {
  Array<Index> row;
  Array<Index> col;
  Array<T> data;
};

/// Sums each run of repeats. `entries_before` is the scan of mark_new_entries.
template <class T, class Index>
void sum_repeats(const Triplets<T, const Index>& given, const Array<std::int64_t>& order,
                 const Array<std::int64_t>& entries_before, const Triplets<T, Index>& merged);

template <class Index>
Array<Index> compress_rows(const Array<const Index>& sorted_row, std::int64_t rows);

template <class Index>
Array<Index> expand_rows(const Array<const Index>& indptr, std::int64_t nnz);

}  // namespace cusk::detail
