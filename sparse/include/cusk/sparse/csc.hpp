#pragma once

#include <cstdint>

#include <cusk/sparse/detail/via_csr.hpp>

namespace cusk::detail::csr {
/// `a` is the transpose of what the caller means, and the errors speak of that.
void validate_columns(const Matrix& a);
}  // namespace cusk::detail::csr

namespace cusk::sparse {

/// A matrix in compressed sparse columns, as a shared handle: the Csr of its transpose.
template <detail::Scalar T, IndexType Index = std::int32_t>
class Csc : public detail::ViaCsr<Csc<T, Index>, T, Index> {
 public:
  /// As Csr::borrow; each column's rows must increase.
  static Csc borrow(const Shape& shape, const Array<const Index>& indptr,
                    const Array<const Index>& indices, const Array<T>& data) {
    const Shape turned = shape.size() == 2 ? Shape(shape[1], shape[0]) : shape;
    const Csr<T, Index> transposed(detail::Unchecked{}, turned, indptr, indices, data);
    detail::csr::validate_columns(transposed.untyped());
    return Csc(transposed);
  }

  static Csc from_dense(const Array<const T>& dense) {
    return Csc(Csr<T, Index>::from_dense(dense.transpose()));
  }

  /// Shares the arrays.
  static Csc transpose_of(const Csr<T, Index>& matrix) { return Csc(matrix); }
  Csr<T, Index> transpose() const { return transposed_; }

  Shape shape() const { return {transposed_.shape(1), transposed_.shape(0)}; }
  std::int64_t shape(int axis) const { return shape()[axis]; }
  std::int64_t nnz() const { return transposed_.nnz(); }
  Device device() const { return transposed_.device(); }

  const Array<const Index>& indptr() const { return transposed_.indptr(); }
  const Array<const Index>& indices() const { return transposed_.indices(); }
  const Array<T>& data() const { return transposed_.data(); }

  Csc to(Device target) const { return Csc(transposed_.to(target)); }

  template <detail::Scalar U, IndexType NewIndex = Index>
  Csc<U, NewIndex> astype() const {
    return Csc<U, NewIndex>::transpose_of(transposed_.template astype<U, NewIndex>());
  }

  Csr<T, Index> to_csr() const { return transposed_.transpose(); }

  // For cusk's own modules.
  detail::csr::SharedCurrent follow() const {
    return detail::csr::follow_transpose(transposed_.untyped());
  }

 private:
  explicit Csc(const Csr<T, Index>& transposed) : transposed_(transposed) {}
  Csr<T, Index> transposed_;
};

}  // namespace cusk::sparse
