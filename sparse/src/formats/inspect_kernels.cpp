#include "formats/inspect_kernels.hpp"

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_unsorted.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/row_teams.hpp>
#include <cusk/internal/scalar_math.hpp>
#include <cusk/internal/segments.hpp>
#include <cusk/internal/short_product.hpp>
#include <cusk/internal/symmetry_marks.hpp>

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

template <class K, class Index>
struct BreaksSymmetry {
  CsrView<K, Index> a;
  double tolerance;

  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    const int64_t i = segment_of(a.indptr, a.rows, k);
    const int64_t j = a.indices[k];
    const K entry = a.data[k];
    const K mirror = a.at(j, i);
    const double difference = std::fabs(real_part(entry) - real_part(mirror)) +
                              std::fabs(imaginary_part(entry) + imaginary_part(mirror));
    if (difference <= tolerance * size_of_parts(entry)) return false;
    // An entry that cancelled to rounding noise is judged by its diagonal entries.
    return difference >
           tolerance * std::sqrt(size_of_parts(a.at(i, i))) * std::sqrt(size_of_parts(a.at(j, j)));
  }
};

template <class K, class Index>
struct Fingerprint {
  CsrView<K, Index> a;
  SymmetryMarks<K> mark;

  CUSK_HOST_DEVICE uint64_t operator()(int64_t i, const Lanes& lanes) const {
    uint64_t sum = 0;
    const int64_t last = lanes.is_spare ? 0 : a.indptr[i + 1];
    const int64_t first = int64_t{a.indptr[i]} + lanes.lane;
    double largest = 0;
    for (int64_t k = first; k < last; k += lanes.count) {
      const double size = size_of_parts(a.data[k]);
      largest = greater(largest, a.indices[k] == i ? 0 : size);
    }
    largest = lanes.largest(largest);
    for (int64_t k = first; k < last; k += lanes.count) {
      sum +=
          mark(static_cast<uint32_t>(i), static_cast<uint32_t>(a.indices[k]), a.data[k], largest);
    }
    return sum;
  }
};

struct RowLength {
  csr::PatternView a;
  CUSK_HOST_DEVICE Largest<int64_t> operator()(int64_t i) const { return {a.length(i)}; }
};

template <class T, class Index>
bool is_surely_hermitian(const sparse::Csr<T, Index>& a, double tolerance) {
  // One team walks a row.
  constexpr int64_t longest_row = 4096;
  return a.shape(0) <= INT32_MAX && csr::longest_row(a.untyped()) <= longest_row &&
         sum_rows_on_host(RowTeams::of(a.device(), a.shape(0), a.nnz()),
                          Fingerprint<Kernel<T>, Index>{view_of(a), {a.shape(0), tolerance}}) == 0;
}

template <class Index>
struct EndsAfter {
  const Index* indptr;
  int64_t position;
  CUSK_HOST_DEVICE bool operator()(int64_t row) const { return indptr[row + 1] > position; }
};

template <class T, class Index, class Predicate>
std::optional<Coordinates> find_entry(const sparse::Csr<T, Index>& a, const Predicate& predicate,
                                      int64_t entries) {
  const auto position = find_first(a.device(), entries, predicate);
  if (!position) return std::nullopt;
  const auto row =
      find_first(a.device(), a.shape(0), EndsAfter<Index>{pointer(a.indptr()), *position});
  return Coordinates{*row, a.indices()(*position).item()};
}

}  // namespace

std::optional<int64_t> csr::find_bad_offset(const UntypedArray& indptr, int64_t nnz) {
  return find_first(indptr.buffer.device(), indptr.size(),
                    IsBadOffset{to_read(indptr), indptr.size() - 1, nnz});
}

int64_t csr::longest_row(const Pattern& a) {
  return sum_on_host(a.device(), a.rows(), RowLength{view_of(a)}).value;
}

std::optional<int64_t> csr::find_unsorted_column(const Pattern& a) {
  return find_first(a.device(), a.nnz(), IsUnsortedColumn{view_of(a)});
}

template <class T, class Index>
std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>& a) {
  return find_entry(a, IsNonFinite<Kernel<T>>{pointer(a.data())}, a.nnz());
}

template <class T, class Index>
std::optional<Coordinates> find_non_hermitian_entry(const sparse::Csr<T, Index>& a,
                                                    double tolerance) {
  // Most matrices that are not Hermitian show it at once.
  constexpr int64_t first_look = 1 << 16;
  const BreaksSymmetry<Kernel<T>, Index> breaks{view_of(a), tolerance};
  const auto early = find_entry(a, breaks, lesser(first_look, a.nnz()));
  if (early || a.nnz() <= first_look || is_surely_hermitian(a, tolerance)) return early;
  return find_entry(a, breaks, a.nnz());
}

#define CUSK_INSTANTIATE(T, Index)                                                           \
  template std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>&);   \
  template std::optional<Coordinates> find_non_hermitian_entry(const sparse::Csr<T, Index>&, \
                                                               double);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
