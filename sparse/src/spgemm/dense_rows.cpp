#include "spgemm/dense_rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include <cusk/internal/launch.hpp>

#include "spgemm/typed_pattern.hpp"

namespace cusk::detail::csr {
namespace {

constexpr int64_t least_blocks = 16;
constexpr int64_t most_blocks = 64;

int64_t affordable_blocks(const Pattern& a, const Pattern& b) {
  return (a.nnz() + b.nnz()) / 2 / std::max<int64_t>(b.columns(), 1);
}

// Calls `job(row, slots)` for each row. A block's slots start as `initial`, and its rows rise.
template <class Slot, class Job>
void for_each_row(const Pattern& a, const Pattern& b, Slot initial, const Job& job) {
  constexpr int64_t cache_line = 64;
  const int64_t rows = a.rows();
  const int64_t columns = b.columns();
  const int64_t stride = columns + cache_line / int64_t{sizeof(Slot)};
  const int64_t blocks = std::min({rows, affordable_blocks(a, b), most_blocks});
  const Buffer memory(blocks * stride * sizeof(Slot), a.device());
  launch_on_cpu(blocks, [=, all = static_cast<Slot*>(memory.data())](int64_t block) {
    Slot* slots = all + block * stride;
    std::fill_n(slots, columns, initial);
    for (int64_t row = rows * block / blocks; row < rows * (block + 1) / blocks; ++row) {
      job(row, slots);
    }
  });
}

// Calls `visit(k, j)` for each entry k of A's row, and each entry j of B that it multiplies.
template <class Index, class Visit>
void for_each_product(TypedPattern<Index> a, TypedPattern<Index> b, int64_t row, Visit visit) {
  for (int64_t k = a.indptr[row], end = a.indptr[row + 1]; k < end; ++k) {
    const Index* bounds = b.indptr + a.indices[k];
    for (int64_t j = bounds[0], last = bounds[1]; j < last; ++j) visit(k, j);
  }
}

// The column of each product of a row.
template <class Index>
class ProductColumns {
 public:
  ProductColumns(const Pattern& a, const Pattern& b)
      : a_(a),
        b_(b),
        b_entries_(b.nnz()),
        has_short_rows_(b.nnz() > b.rows() && b.nnz() <= longest_mean_row * b.rows()) {}

  template <class Visit>
  void each(int64_t row, Visit visit) const {
    if (has_short_rows_) return each_joined(row, visit);
    for_each_product(a_, b_, row, [&](int64_t /*k*/, int64_t j) { visit(b_.indices[j]); });
  }

 private:
  static constexpr int64_t piece = 16;
  // Joining costs more than it spares past this, and where rows have one entry.
  static constexpr int64_t longest_mean_row = 24;

  // The end of a short row cannot be predicted. So the rows are first joined, in pieces of one
  // size that overwrite each other's surplus.
  template <class Visit>
  void each_joined(int64_t row, Visit visit) const {
    constexpr int64_t room = 1024;
    std::array<Index, room + piece> joined;
    int64_t size = 0;
    const auto flush = [&] {
      for (int64_t n = 0; n < size; ++n) visit(joined[n]);
      size = 0;
    };
    for (int64_t k = a_.indptr[row], end = a_.indptr[row + 1]; k < end; ++k) {
      const Index* bounds = b_.indptr + a_.indices[k];
      for (int64_t j = bounds[0], last = bounds[1]; j < last; j += piece) {
        if (j + piece <= b_entries_) {
          std::memcpy(&joined[size], b_.indices + j, piece * sizeof(Index));
        } else {
          std::copy(b_.indices + j, b_.indices + last, &joined[size]);
        }
        size += std::min(piece, last - j);
        if (size > room) flush();
      }
    }
    flush();
  }

  TypedPattern<Index> a_, b_;
  int64_t b_entries_;
  bool has_short_rows_;
};

// Counting the lesser ones gives each its place, in vector instructions and without a branch.
template <class Index>
void sort_distinct(Index* columns, int64_t count) {
  constexpr int64_t longest_counted = 64;
  if (count > longest_counted) return std::sort(columns, columns + count);
  std::array<Index, longest_counted> unsorted;
  std::copy_n(columns, count, unsorted.begin());
  const int64_t padded = divide_up(count, 8) * 8;
  std::fill(unsorted.begin() + count, unsorted.begin() + padded, std::numeric_limits<Index>::max());
  for (int64_t n = 0; n < count; ++n) {
    Index place = 0;
    for (int64_t other = 0; other < padded; ++other) place += Index{unsorted[other] < unsorted[n]};
    columns[place] = unsorted[n];
  }
}

// A slot holds the last row that had its column. No branch asks, since none could be predicted.
template <class Index>
bool is_first_visit(Index& slot, int64_t row) {
  return std::exchange(slot, static_cast<Index>(row)) != row;
}

}  // namespace

bool suits_dense_rows(const Pattern& a, const Pattern& b) {
  return a.device().is_cpu() && affordable_blocks(a, b) >= least_blocks;
}

void count_dense_rows(const Pattern& a, const Pattern& b, const UntypedArray& sizes) {
  with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
    const ProductColumns<Index> columns(a, b);
    auto* counts = values_out<int64_t>(sizes);
    for_each_row(a, b, Index{-1}, [=](int64_t row, Index* slots) {
      int64_t count = 0;
      columns.each(row,
                   [&](Index column) { count += int64_t{is_first_visit(slots[column], row)}; });
      counts[row] = count;
    });
  });
}

void list_dense_rows(const Pattern& a, const Pattern& b, const Pattern& product) {
  with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
    const ProductColumns<Index> columns(a, b);
    const auto* indptr = values_in<Index>(product.indptr);
    auto* indices = values_out<Index>(product.indices);
    for_each_row(a, b, Index{-1}, [=](int64_t row, Index* slots) {
      Index* next = indices + indptr[row];
      Index* const end = indices + indptr[row + 1];
      columns.each(row, [&](Index column) {
        if (next == end) return;
        *next = column;
        next += int64_t{is_first_visit(slots[column], row)};
      });
      sort_distinct(indices + indptr[row], indptr[row + 1] - indptr[row]);
    });
  });
}

void sum_dense_rows(const Matrix& a, const Matrix& b, const Matrix& product) {
  with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
      const TypedPattern<Index> left(a);
      const TypedPattern<Index> right(b);
      const TypedPattern<Index> result(product);
      const K* a_values = values_in<K>(a.data);
      const K* b_values = values_in<K>(b.data);
      K* values = values_out<K>(product.data);
      for_each_row(a, b, K{}, [=](int64_t row, K* sums) {
        for_each_product(left, right, row, [&](int64_t k, int64_t j) {
          K& sum = sums[right.indices[j]];
          sum = sum + a_values[k] * b_values[j];
        });
        for (int64_t k = result.indptr[row]; k < result.indptr[row + 1]; ++k) {
          values[k] = std::exchange(sums[result.indices[k]], K{});
        }
      });
    });
  });
}

}  // namespace cusk::detail::csr
