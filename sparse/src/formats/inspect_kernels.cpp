#include "formats/inspect_kernels.hpp"

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/segments.hpp>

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

  CUSK_HOST_DEVICE static double size_of(K value) {
    return std::fabs(real_part(value)) + std::fabs(imaginary_part(value));
  }

  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    const int64_t i = segment_of(a.indptr, a.rows, k);
    const int64_t j = a.indices[k];
    const K entry = a.data[k];
    const K mirror = a.at(j, i);
    const double difference = std::fabs(real_part(entry) - real_part(mirror)) +
                              std::fabs(imaginary_part(entry) + imaginary_part(mirror));
    if (difference <= tolerance * size_of(entry)) return false;
    // An entry that cancelled to rounding noise is judged by its diagonal entries.
    return difference > tolerance * std::sqrt(size_of(a.at(i, i))) * std::sqrt(size_of(a.at(j, j)));
  }
};

template <class Index>
struct EndsAfter {
  const Index* indptr;
  int64_t position;
  CUSK_HOST_DEVICE bool operator()(int64_t row) const { return indptr[row + 1] > position; }
};

template <class T, class Index, class Predicate>
std::optional<Coordinates> find_entry(const sparse::Csr<T, Index>& a, const Predicate& predicate) {
  const auto position = find_first(a.device(), a.nnz(), predicate);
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

std::optional<int64_t> csr::find_unsorted_column(const Pattern& a) {
  return find_first(a.device(), a.nnz(), IsUnsortedColumn{view_of(a)});
}

template <class T, class Index>
std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>& a) {
  return find_entry(a, IsNonFinite<Kernel<T>>{pointer(a.data())});
}

template <class T, class Index>
std::optional<Coordinates> find_non_hermitian_entry(const sparse::Csr<T, Index>& a,
                                                    double tolerance) {
  return find_entry(a, BreaksSymmetry<Kernel<T>, Index>{view_of(a), tolerance});
}

#define CUSK_INSTANTIATE(T, Index)                                                           \
  template std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>&);   \
  template std::optional<Coordinates> find_non_hermitian_entry(const sparse::Csr<T, Index>&, \
                                                               double);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
