#include "formats/inspect_kernels.hpp"

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/segments.hpp>

namespace cusk::detail {
namespace {

template <class Index>
struct IsOutOfRange {
  const Index* indices;
  int64_t count;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    return indices[k] < 0 || indices[k] >= count;
  }
};

template <class Index>
struct IsBadOffset {
  const Index* indptr;
  int64_t rows;
  int64_t nnz;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    const bool rises = i == 0 ? indptr[i] == 0 : indptr[i] >= indptr[i - 1];
    return !rises || (i == rows && indptr[i] != nnz);
  }
};

// An item per entry, not per row, so that a very long row is shared out.
template <class Index>
struct IsUnsortedColumn {
  const Index* indptr;
  const Index* indices;
  int64_t rows;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    return k > 0 && indices[k] <= indices[k - 1] && indptr[segment_of(indptr, rows, k)] != k;
  }
};

template <class K, class Index>
struct ExtractDiagonal {
  CsrView<K, Index> a;
  int64_t k;
  K* diagonal;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    diagonal[i] = k < 0 ? a.at(i - k, i) : a.at(i, i + k);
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

template <class Index>
std::optional<int64_t> find_out_of_range(const Array<const Index>& indices, int64_t count) {
  return find_first(indices.device(), indices.size(), IsOutOfRange<Index>{pointer(indices), count});
}

template <class Index>
std::optional<int64_t> find_bad_offset(const Array<const Index>& indptr, int64_t nnz) {
  return find_first(indptr.device(), indptr.size(),
                    IsBadOffset<Index>{pointer(indptr), indptr.size() - 1, nnz});
}

template <class Index>
std::optional<int64_t> find_unsorted_column(const Array<const Index>& indptr,
                                            const Array<const Index>& indices) {
  return find_first(indices.device(), indices.size(),
                    IsUnsortedColumn<Index>{pointer(indptr), pointer(indices), indptr.size() - 1});
}

template <class T, class Index>
void extract_diagonal(const sparse::Csr<T, Index>& a, int64_t k, const Array<T>& diagonal) {
  for_each(a.device(), diagonal.size(),
           ExtractDiagonal<Kernel<T>, Index>{view_of(a), k, pointer(diagonal)});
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

#define CUSK_INSTANTIATE_INDEX(Index)                                                    \
  template std::optional<int64_t> find_out_of_range(const Array<const Index>&, int64_t); \
  template std::optional<int64_t> find_bad_offset(const Array<const Index>&, int64_t);   \
  template std::optional<int64_t> find_unsorted_column(const Array<const Index>&,        \
                                                       const Array<const Index>&);
CUSK_INSTANTIATE_INDEX(int32_t)
CUSK_INSTANTIATE_INDEX(int64_t)

#define CUSK_INSTANTIATE(T, Index)                                                           \
  template void extract_diagonal(const sparse::Csr<T, Index>&, int64_t, const Array<T>&);    \
  template std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>&);   \
  template std::optional<Coordinates> find_non_hermitian_entry(const sparse::Csr<T, Index>&, \
                                                               double);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
