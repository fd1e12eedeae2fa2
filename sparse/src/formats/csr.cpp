#include <algorithm>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/sparse/coo.hpp>
#include <cusk/sparse/csr.hpp>

#include "formats/compress_kernels.hpp"
#include "formats/validate.hpp"

namespace cusk::sparse {

template <detail::Scalar T, IndexType Index>
Csr<T, Index>::Csr(const Shape& shape, Device device) : shape_(shape) {
  detail::validate_shape<Index>(shape);
  indptr_ = zeros<Index>(shape[0] + 1, device);
  indices_ = empty<Index>(0, device);
  data_ = empty<T>(0, device);
}

template <detail::Scalar T, IndexType Index>
Csr<T, Index> Csr<T, Index>::borrow(const Shape& shape, Array<const Index> indptr,
                                    Array<const Index> indices, Array<T> data) {
  detail::validate_csr(shape, indptr, indices, data.untyped());
  return {detail::Unchecked{}, shape, std::move(indptr), std::move(indices), std::move(data)};
}

template <detail::Scalar T, IndexType Index>
Array<T> Csr<T, Index>::diagonal(std::int64_t k) const {
  k = std::clamp(k, -shape_[0], shape_[1]);
  const std::int64_t length =
      k < 0 ? std::min(shape_[0] + k, shape_[1]) : std::min(shape_[0], shape_[1] - k);
  auto result = empty<T>(length, device());
  detail::extract_diagonal(*this, k, result);
  return result;
}

template <detail::Scalar T, IndexType Index>
Csr<T, Index> Csr<T, Index>::to(Device target) const {
  return {detail::Unchecked{}, shape_, indptr_.to(target), indices_.to(target), data_.to(target)};
}

template <detail::Scalar T, IndexType Index>
Coo<T, Index> Csr<T, Index>::to_coo() const {
  return {detail::Unchecked{}, shape_, detail::expand_rows(indptr_, nnz()), indices_.copy(),
          data_.copy()};
}

#define CUSK_INSTANTIATE(T, Index) template class Csr<T, Index>;
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::sparse
