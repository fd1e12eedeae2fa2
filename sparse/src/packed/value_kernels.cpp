#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/reduce.hpp>

#include "packed/differences.hpp"
#include "packed/pack_kernels.hpp"

namespace cusk::detail {
namespace {

// With `Compare`, also looks at what the snapshot held.
template <class K, class Index, bool Compare>
struct CopyIntoSlots {
  CsrView<K, Index> a;
  int64_t row_number;
  int block;
  int row_in_block;
  K* values;

  template <class Row>
  CUSK_HOST_DEVICE Differences operator()(const Row& row) const {
    Differences found;
    int64_t next = a.indptr[row_number];
    const int64_t end = a.indptr[row_number + 1];
    for (int k = 0; k < row.width; ++k) {
      const typename Row::Entry entry = row.entry(k);
      for (int c = 0; c < block; ++c) {
        if (Compare && entry.present &&
            (next == end || a.indices[next] != int64_t{entry.column} * block + c)) {
          return {0, 1};
        }
        const K value = entry.present ? a.data[next++] : K{};
        K& stored = values[row.value_position(k, block, row_in_block, c)];
        if (Compare && !(stored == value)) found.values = 1;
        stored = value;
      }
    }
    found.pattern = next == end ? 0 : 1;
    return found;
  }
};

template <class K, class Index, bool Compare>
struct CopyRow {
  CsrView<K, Index> a;
  SlicedPatternView pattern;
  K* values;
  int block;
  CUSK_HOST_DEVICE Differences operator()(int64_t row) const {
    return pattern.visit_row(
        row / block,
        CopyIntoSlots<K, Index, Compare>{a, row, block, static_cast<int>(row % block), values});
  }
};

}  // namespace

template <class T, class Index>
void fill_values(const SlicedMatrix<T>& snapshot, const sparse::Csr<T, Index>& matrix) {
  for_each(matrix.device(), matrix.shape(0),
           CopyRow<Kernel<T>, Index, false>{view_of(matrix), snapshot.pattern.view(),
                                            pointer(snapshot.values), snapshot.block});
}

template <class T, class Index>
Change refresh_values(const SlicedMatrix<T>& snapshot, const sparse::Csr<T, Index>& matrix) {
  const CopyRow<Kernel<T>, Index, true> copy{view_of(matrix), snapshot.pattern.view(),
                                             pointer(snapshot.values), snapshot.block};
  return sum_on_host(matrix.device(), matrix.shape(0), copy).change();
}

#define CUSK_INSTANTIATE(T, Index)                                                 \
  template void fill_values(const SlicedMatrix<T>&, const sparse::Csr<T, Index>&); \
  template Change refresh_values(const SlicedMatrix<T>&, const sparse::Csr<T, Index>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
