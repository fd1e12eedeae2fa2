#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/sparse/coo.hpp>

#include "formats/compress_kernels.hpp"
#include "formats/validate.hpp"

namespace cusk::sparse {

template <detail::Scalar T, IndexType Index>
Coo<T, Index>::Coo(const Shape& shape, Array<const Index> row, Array<const Index> col,
                   Array<T> data)
    : Coo(detail::Unchecked{}, shape, std::move(row), std::move(col), std::move(data)) {
  detail::validate_coo(shape_, row_, col_, data_.untyped());
}

template <detail::Scalar T, IndexType Index>
Coo<T, Index> Coo<T, Index>::to(Device target) const {
  return {detail::Unchecked{}, shape_, row_.to(target), col_.to(target), data_.to(target)};
}

template <detail::Scalar T, IndexType Index>
Csr<T, Index> Coo<T, Index>::to_csr() const {
  const detail::Triplets<T, const Index> given{ascontiguousarray(row_), ascontiguousarray(col_),
                                               ascontiguousarray(data_)};
  // The arrays are shared, so they may have been written since the constructor saw them.
  detail::validate_coo(shape_, given.row, given.col, given.data.untyped());

  const auto order = detail::row_major_order(shape_, given.row, given.col);
  const auto entries_before = detail::mark_new_entries(given.row, given.col, order);
  const std::int64_t entries = detail::counts_to_offsets(entries_before);
  detail::require_fits<Index>(entries, "entries");

  const detail::Triplets<T, Index> merged{empty<Index>(entries, device()),
                                          empty<Index>(entries, device()),
                                          empty<T>(entries, device())};
  detail::sum_repeats(given, order, entries_before, merged);
  return {detail::Unchecked{}, shape_, detail::compress_rows<Index>(merged.row, shape_[0]),
          merged.col, merged.data};
}

#define CUSK_INSTANTIATE(T, Index) template class Coo<T, Index>;
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::sparse
