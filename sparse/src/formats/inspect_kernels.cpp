#include "formats/inspect_kernels.hpp"

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_unsorted.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/segments.hpp>
#include <cusk/internal/short_product.hpp>

namespace cusk::detail {
namespace {

struct IsBadOffset {
  csr::Indices indptr;
  int64_t rows;
  int64_t nnz;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    const bool rises = i == 0 ? indptr[i] == 0 : indptr[i] >= indptr[i - 1];
    return !rises || (i == rows && indptr[i] != nnz);
  }
};

// An item per entry, not per row, so that a very long row is shared out.
struct IsUnsortedColumn {
  csr::PatternView a;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    return k > 0 && a.indices[k] <= a.indices[k - 1] &&
           a.indptr[segment_of(a.indptr, a.rows, k)] != k;
  }
};

// Counts the columns that do not exceed the one before, less those that start a row. Unlike the
// test above, that needs no search.
struct CountUnsorted {
  csr::PatternView a;
  int64_t entries;

  CUSK_HOST_DEVICE int64_t falls(int64_t k) const {
    return k > 0 && k < entries && a.indices[k] <= a.indices[k - 1] ? 1 : 0;
  }
  CUSK_HOST_DEVICE int64_t operator()(int64_t item) const {
    return falls(item) - (item < a.rows && a.length(item) > 0 ? falls(a.indptr[item]) : 0);
  }
};

struct RowLength {
  csr::PatternView a;
  CUSK_HOST_DEVICE Largest<int64_t> operator()(int64_t i) const { return {a.length(i)}; }
};

struct EndsAfter {
  csr::Indices indptr;
  int64_t position;
  CUSK_HOST_DEVICE bool operator()(int64_t row) const { return indptr[row + 1] > position; }
};

}  // namespace

std::optional<int64_t> csr::find_bad_offset(const UntypedArray& indptr, int64_t nnz) {
  return find_first(indptr.buffer.device(), indptr.size(),
                    IsBadOffset{to_read(indptr), indptr.size() - 1, nnz});
}

int64_t csr::longest_row(const Pattern& a) {
  return sum_on_host(a.device(), a.rows(), RowLength{view_of(a)}).value;
}

std::optional<int64_t> csr::find_unsorted_column(const Pattern& a) {
  if (sum_on_host(a.device(), greater(a.nnz(), a.rows()), CountUnsorted{view_of(a), a.nnz()}) ==
      0) {
    return std::nullopt;
  }
  return find_first(a.device(), a.nnz(), IsUnsortedColumn{view_of(a)});
}

std::optional<Coordinates> csr::coordinates_of(const Pattern& a, std::optional<int64_t> position) {
  if (!position) return std::nullopt;
  const auto row = find_first(a.device(), a.rows(), EndsAfter{to_read(a.indptr), *position});
  return Coordinates{row.value(), element(a.indices, *position)};
}

template <class T, class Index>
std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>& a) {
  return csr::coordinates_of(
      a.untyped(), find_first(a.device(), a.nnz(), IsNonFinite<Kernel<T>>{pointer(a.data())}));
}

#define CUSK_INSTANTIATE(T, Index) \
  template std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
