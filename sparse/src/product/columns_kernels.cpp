// Products with dense columns. Each element of Y is an item, so neighbours share their row of A,
// and read one row of X together.

#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/packed_state.hpp>
#include <cusk/internal/products.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/segments.hpp>

#include "product/store_row.hpp"

namespace cusk::detail {
namespace {

template <class K>
struct Columns {
  template <class T>
  Columns(const Array<const T>& from, const Array<T>& to, const SparseMatmulOptions<T>& options)
      : x(pointer(from)),
        count(to.shape(1)),
        y(store_into(to, options)),
        row_step(to.strides()[0]),
        column_step(to.strides()[1]) {}

  CUSK_HOST_DEVICE Strided<K> column_of(int64_t item) const { return {x + item % count, count}; }
  CUSK_HOST_DEVICE void store(int64_t item, K sum) const {
    y(item / count * row_step + item % count * column_step, sum);
  }

  const K* x;
  int64_t count;
  StoreProduct<K> y;
  int64_t row_step, column_step;
};

// A longer row would hold up the rest, so it is cut at each multiple of this position.
constexpr int64_t piece_length = 4096;

template <class K, class Index>
struct CsrTerms {
  CsrView<K, Index> a;
  Columns<K> columns;
  K* piece_sums;

  CUSK_HOST_DEVICE Span whole(int64_t row) const { return {a.indptr[row], a.indptr[row + 1]}; }
  CUSK_HOST_DEVICE static bool is_cut(Span row) { return row.last - row.first > piece_length; }
  CUSK_HOST_DEVICE K term(int64_t item, int64_t k) const {
    return a.data[k] * columns.column_of(item)[a.indices[k]];
  }
};

template <class K, class Index>
struct SumPiece : CsrTerms<K, Index> {
  CUSK_HOST_DEVICE Span span(int64_t item) const {
    const int64_t cut = item / this->columns.count * piece_length;
    const Span row = this->whole(segment_of(this->a.indptr, this->a.rows, cut));
    return this->is_cut(row) ? Span{cut, lesser(row.last, cut + piece_length)} : Span{};
  }
  CUSK_HOST_DEVICE void store(int64_t item, K sum) const { this->piece_sums[item] = sum; }
};

template <class K, class Index>
struct SumRow : CsrTerms<K, Index> {
  CUSK_HOST_DEVICE Span span(int64_t item) const {
    const Span row = this->whole(item / this->columns.count);
    if (!this->is_cut(row)) return row;
    return {row.first, divide_up(row.first, piece_length) * piece_length};
  }
  CUSK_HOST_DEVICE void store(int64_t item, K sum) const {
    const int64_t count = this->columns.count;
    const Span row = this->whole(item / count);
    if (this->is_cut(row)) {
      for (int64_t i = divide_up(row.first, piece_length); i * piece_length < row.last; ++i) {
        sum = sum + this->piece_sums[i * count + item % count];
      }
    }
    this->columns.store(item, sum);
  }
};

template <class K, class View>
struct SumSlicedRow {
  View a;
  Columns<K> columns;
  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    columns.store(item, a.row_times(item / columns.count, columns.column_of(item)));
  }
};

template <class T>
void multiply_stored(const SlicedMatrix<T>& a, const Array<const T>& x, const Array<T>& y,
                     const SparseMatmulOptions<T>& options) {
  a.visit([&]<class View>(const View& view) {
    for_each(y.device(), y.size(), SumSlicedRow<Kernel<T>, View>{view, {x, y, options}},
             {.items_per_thread = 1});
  });
}

template <class T, class Index>
void multiply_stored(const ColumnPanels<T, Index>& a, const Array<const T>& x, const Array<T>& y,
                     SparseMatmulOptions<T> options) {
  for (const sparse::Csr<T, Index>& panel : a.panels) {
    multiply_columns(panel, x, y, options);
    options.beta = T(1);
  }
}

}  // namespace

template <class T, class Index>
void multiply_columns(const sparse::Csr<T, Index>& a, const Array<const T>& x, const Array<T>& y,
                      const SparseMatmulOptions<T>& options) {
  using K = Kernel<T>;
  const int64_t pieces = a.shape(1) > piece_length ? divide_up(a.nnz(), piece_length) : 0;
  const Array<T> piece_sums = empty<T>({pieces, y.shape(1)}, a.device());
  const CsrTerms<K, Index> terms{view_of(a), {x, y, options}, pointer(piece_sums)};
  reduce_ranges(a.device(), piece_sums.size(), SumPiece<K, Index>{terms});
  reduce_ranges(a.device(), y.size(), SumRow<K, Index>{terms});
}

template <class T>
void multiply_columns(const sparse::Packed<T>& a, const Array<const T>& x, const Array<T>& y,
                      const SparseMatmulOptions<T>& options) {
  std::visit([&](const auto& stored) { multiply_stored(stored, x, y, options); },
             a.state().storage);
}

#define CUSK_INSTANTIATE_CSR(T, Index)                                                \
  template void multiply_columns(const sparse::Csr<T, Index>&, const Array<const T>&, \
                                 const Array<T>&, const SparseMatmulOptions<T>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE_CSR)

#define CUSK_INSTANTIATE_PACKED(T)                                                                 \
  template void multiply_columns(const sparse::Packed<T>&, const Array<const T>&, const Array<T>&, \
                                 const SparseMatmulOptions<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_PACKED)

}  // namespace cusk::detail
