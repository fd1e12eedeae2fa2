#include "formats/compress_kernels.hpp"

#include <bit>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/internal/segments.hpp>

namespace cusk::detail {
namespace {

// The key is the row above the column, or the column alone.
template <class Index>
struct WriteSortKey {
  const Index* row;
  const Index* col;
  int column_bits;
  uint64_t* keys;
  int64_t* order;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const uint64_t high = row == nullptr ? 0 : static_cast<uint64_t>(row[k]) << column_bits;
    keys[k] = high | static_cast<uint64_t>(col[k]);
    order[k] = k;
  }
};

template <class Index>
struct GatherRowKey {
  const Index* row;
  const int64_t* order;
  uint64_t* keys;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    keys[k] = static_cast<uint64_t>(row[order[k]]);
  }
};

template <class Index>
struct MarkNewEntry {
  const Index* row;
  const Index* col;
  const int64_t* order;
  int64_t* marks;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const bool repeats =
        k > 0 && col[order[k]] == col[order[k - 1]] && row[order[k]] == row[order[k - 1]];
    marks[k] = repeats ? 0 : 1;
  }
};

template <class K, class Index>
struct TripletPointers {
  Index* row;
  Index* col;
  K* data;
};

template <class T, class Index>
TripletPointers<Kernel<T>, Index> pointers_of(const Triplets<T, Index>& triplets) {
  return {pointer(triplets.row), pointer(triplets.col), pointer(triplets.data)};
}

template <class K, class Index>
struct SumRunOfRepeats {
  TripletPointers<K, const Index> given;
  TripletPointers<K, Index> merged;
  const int64_t* order;
  const int64_t* entries_before;
  int64_t count;

  CUSK_HOST_DEVICE bool starts_entry(int64_t k) const {
    return entries_before[k + 1] != entries_before[k];
  }

  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (!starts_entry(k)) return;
    const int64_t entry = entries_before[k];
    merged.row[entry] = given.row[order[k]];
    merged.col[entry] = given.col[order[k]];
    auto sum = convert<Wide<K>>(given.data[order[k]]);
    for (++k; k < count && !starts_entry(k); ++k) {
      sum = sum + convert<Wide<K>>(given.data[order[k]]);
    }
    merged.data[entry] = convert<K>(sum);
  }
};

int bits_for(int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(greater<int64_t>(count - 1, 0))));
}

}  // namespace

template <class Index>
Array<int64_t> row_major_order(const Shape& shape, const Array<const Index>& row,
                               const Array<const Index>& col) {
  const Device device = row.device();
  auto keys = empty<uint64_t>(row.shape(), device);
  auto order = empty<int64_t>(row.shape(), device);
  const int row_bits = bits_for(shape[0]);
  const int column_bits = bits_for(shape[1]);
  const bool one_key = row_bits + column_bits <= 64;
  for_each(device, row.size(),
           WriteSortKey<Index>{one_key ? pointer(row) : nullptr, pointer(col), column_bits,
                               pointer(keys), pointer(order)});
  sort_by_key(keys, order, one_key ? row_bits + column_bits : column_bits);
  if (!one_key) {
    for_each(device, row.size(), GatherRowKey<Index>{pointer(row), pointer(order), pointer(keys)});
    sort_by_key(keys, order, row_bits);
  }
  return order;
}

template <class Index>
Array<int64_t> mark_new_entries(const Array<const Index>& row, const Array<const Index>& col,
                                const Array<int64_t>& order) {
  auto marks = empty<int64_t>(order.size() + 1, order.device());
  for_each(order.device(), order.size(),
           MarkNewEntry<Index>{pointer(row), pointer(col), pointer(order), pointer(marks)});
  return marks;
}

template <class T, class Index>
void sum_repeats(const Triplets<T, const Index>& given, const Array<int64_t>& order,
                 const Array<int64_t>& entries_before, const Triplets<T, Index>& merged) {
  for_each(
      order.device(), order.size(),
      SumRunOfRepeats<Kernel<T>, Index>{pointers_of(given), pointers_of(merged), pointer(order),
                                        pointer(entries_before), order.size()});
}

template <class Index>
Array<Index> compress_rows(const Array<const Index>& sorted_row, int64_t rows) {
  auto indptr = empty<Index>(rows + 1, sorted_row.device());
  offsets_from_labels(sorted_row, indptr);
  return indptr;
}

template <class Index>
Array<Index> expand_rows(const Array<const Index>& indptr, int64_t nnz) {
  auto row = empty<Index>(nnz, indptr.device());
  labels_from_offsets(indptr, row);
  return row;
}

#define CUSK_INSTANTIATE_INDEX(Index)                                                            \
  template Array<int64_t> row_major_order(const Shape&, const Array<const Index>&,               \
                                          const Array<const Index>&);                            \
  template Array<int64_t> mark_new_entries(const Array<const Index>&, const Array<const Index>&, \
                                           const Array<int64_t>&);                               \
  template Array<Index> compress_rows(const Array<const Index>&, int64_t);                       \
  template Array<Index> expand_rows(const Array<const Index>&, int64_t);
CUSK_INSTANTIATE_INDEX(int32_t)
CUSK_INSTANTIATE_INDEX(int64_t)

#define CUSK_INSTANTIATE(T, Index)                                                  \
  template void sum_repeats(const Triplets<T, const Index>&, const Array<int64_t>&, \
                            const Array<int64_t>&, const Triplets<T, Index>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
