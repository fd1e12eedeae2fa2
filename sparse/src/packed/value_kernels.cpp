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

#ifdef __CUDA_ARCH__
  static constexpr int batch = sizeof(K) > 8 ? 4 : 8;
#else
  static constexpr int batch = 1;
#endif

  // Calls `take(n, position, column)` for a batch of the row's slots, with a position of -1 for one
  // without an entry, and then `finish(first)`. Returns whether slots and entries were as many.
  template <class Row, class Take, class Finish>
  CUSK_HOST_DEVICE bool walk(const Row& row, const Take& take, const Finish& finish) const {
    int64_t next = a.indptr[row_number];
    const int64_t end = a.indptr[row_number + 1];
    const int count = row.width * block;
    for (int first = 0, k = 0, c = 0; first < count; first += batch) {
      CUSK_UNROLL
      for (int n = 0; n < batch; ++n) {
        const auto entry = first + n < count ? row.entry(k) : typename Row::Entry{};
        take(n, entry.present && next < end ? next : -1, entry.column * block + c);
        next += entry.present ? 1 : 0;
        c = c + 1 == block ? 0 : c + 1;
        k += c == 0 ? 1 : 0;
      }
      finish(first);
    }
    return next == end;
  }

  template <class Row>
  CUSK_HOST_DEVICE bool has_same_columns(const Row& row) const {
    bool differs = false;
    const auto compare = [&](int /*n*/, int64_t position, int64_t column) {
      differs |= (position >= 0 ? a.indices[position] : column) != column;
    };
    return walk(row, compare, [](int /*first*/) {}) && !differs;
  }

  // Columns and values are read in turn: a GPU's cache cannot hold a line of each for every thread.
  template <class Row>
  CUSK_HOST_DEVICE Differences operator()(const Row& row) const {
    Differences found;
    if constexpr (Compare) found.pattern = has_same_columns(row) ? 0 : 1;
    const int64_t step = int64_t{slice_rows} * block;
    K* stored = values + row.value_position(0, block, row_in_block, 0);
    K taken[batch];
    const auto store = [&](int first) {
      const int count = row.width * block - first;
      CUSK_UNROLL
      for (int n = 0; Compare && n < batch; ++n) {
        found.values |= (n < count ? stored[n * step] : K{}) == taken[n] ? 0 : 1;
      }
      CUSK_UNROLL
      for (int n = 0; n < batch; ++n) {
        if (n < count) stored[n * step] = taken[n];
      }
      stored += batch * step;
    };
    walk(
        row,
        [&](int n, int64_t position, int64_t /*column*/) {
          taken[n] = position >= 0 ? a.data[position] : K{};
        },
        store);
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
