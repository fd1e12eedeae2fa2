#include <cusk/internal/atomics.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/sample.hpp>

#include "packed/differences.hpp"
#include "packed/pack_kernels.hpp"

namespace cusk::detail {
namespace {

// A CSR row beside its slots. On a GPU, a batch's loads are all in flight before the first is used.
template <class K, class Index>
struct RowInSlots {
#ifdef __CUDA_ARCH__
  static constexpr int batch = sizeof(K) > 8 ? 4 : 8;
#else
  static constexpr int batch = 1;
#endif

  CsrView<K, Index> a;
  int64_t row_number;
  int block;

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
  CUSK_HOST_DEVICE bool has_other_columns(const Row& row) const {
    Index given[batch];
    uint32_t stored[batch];
    bool differs = false;
    const auto take = [&](int n, int64_t position, uint32_t column) {
      stored[n] = position >= 0 ? column : 0;
      given[n] = position >= 0 ? a.indices[position] : 0;
    };
    const auto compare = [&](int /*first*/) {
      CUSK_UNROLL
      for (int n = 0; n < batch; ++n) differs |= given[n] != static_cast<Index>(stored[n]);
    };
    return !walk(row, take, compare) || differs;
  }

  // Calls `work(stored, given)` for each slot, with a zero where it has no entry.
  template <class Row, class Work>
  CUSK_HOST_DEVICE void pair_values(const Row& row, K* values, const Work& work) const {
    const int64_t step = int64_t{slice_rows} * block;
    K* stored = values + row.value_position(0, block, static_cast<int>(row_number % block), 0);
    K given[batch];
    const auto take = [&](int n, int64_t position, uint32_t /*column*/) {
      given[n] = position >= 0 ? a.data[position] : K{};
    };
    walk(row, take, [&](int first) {
      const int count = row.width * block - first;
      CUSK_UNROLL
      for (int n = 0; n < batch; ++n) {
        if (n < count) work(stored[n * step], given[n]);
      }
      stored += batch * step;
    });
  }
};

template <class K, class Index>
struct PairedRows {
  CsrView<K, Index> a;
  SlicedPatternView pattern;
  K* values;
  int block;

  CUSK_HOST_DEVICE bool has_other_columns(int64_t i) const {
    const RowInSlots<K, Index> own{a, i, block};
    return pattern.visit_row(i / block,
                             [&](const auto& row) { return own.has_other_columns(row); });
  }

  template <class Work>
  CUSK_HOST_DEVICE void pair_values(int64_t i, const Work& work) const {
    const RowInSlots<K, Index> own{a, i, block};
    pattern.visit_row(i / block, [&](const auto& row) { own.pair_values(row, values, work); });
  }
};

template <class K, class Index>
struct CopyRow {
  PairedRows<K, Index> rows;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    rows.pair_values(i, [](K& stored, K given) { stored = given; });
  }
};

// Columns and values have a kernel each: a GPU's cache cannot hold a line of both for every thread.
template <class K, class Index>
struct CompareColumns {
  PairedRows<K, Index> rows;
  Differences* found;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (rows.has_other_columns(i)) store_relaxed(found->pattern, 1);
  }
};

template <class K, class Index>
struct CompareValues {
  PairedRows<K, Index> rows;
  Differences* found;
  Sample sample = Sample(0);  // If it has any rows, only those are compared.

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    bool differs = false;
    rows.pair_values(sample.count > 0 ? sample[item] : item,
                     [&](K stored, K given) { differs |= !(stored == given); });
    if (differs) store_relaxed(found->values, 1);
  }
};

template <class T, class Index>
PairedRows<Kernel<T>, Index> pair_rows(const SlicedMatrix<T>& snapshot,
                                       const sparse::Csr<T, Index>& matrix) {
  return {view_of(matrix), snapshot.pattern.view(), pointer(snapshot.values), snapshot.block};
}

}  // namespace

template <class T, class Index>
void fill_values(const SlicedMatrix<T>& snapshot, const sparse::Csr<T, Index>& matrix) {
  for_each(matrix.device(), matrix.shape(0),
           CopyRow<Kernel<T>, Index>{pair_rows(snapshot, matrix)});
}

template <class T, class Index>
Change refresh_values(const SlicedMatrix<T>& snapshot, const sparse::Csr<T, Index>& matrix) {
  const auto rows = pair_rows(snapshot, matrix);
  const Buffer result(sizeof(Differences), matrix.device());
  clear(result);
  auto* found = pointer_to<Differences>(result);
  for_each(matrix.device(), matrix.shape(0), CompareColumns<Kernel<T>, Index>{rows, found});
  // An update mostly changes every row, and then the old values need not be read.
  using Values = CompareValues<Kernel<T>, Index>;
  const Sample sample(matrix.shape(0));
  for_each(matrix.device(), sample.count, Values{rows, found, sample}, {.threads = 32});
  Change change = download<Differences>(result).change();
  if (change == Change::none && sample.count < matrix.shape(0)) {
    for_each(matrix.device(), matrix.shape(0), Values{rows, found});
    change = download<Differences>(result).change();
  }
  if (change == Change::values) fill_values(snapshot, matrix);
  return change;
}

#define CUSK_INSTANTIATE(T, Index)                                                 \
  template void fill_values(const SlicedMatrix<T>&, const sparse::Csr<T, Index>&); \
  template Change refresh_values(const SlicedMatrix<T>&, const sparse::Csr<T, Index>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
