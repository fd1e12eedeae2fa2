#pragma once

#include <cstdint>

#include <cusk/sparse/detail/via_csr.hpp>

namespace cusk::detail::csr {
Triplets astype(const Triplets& a, DType dtype, DType index_type);
}

namespace cusk::sparse {

/// A matrix as (row, column, value) triplets in any order, as a shared handle. Repeats add up.
template <detail::Scalar T, IndexType Index = std::int32_t>
class Coo : public detail::ViaCsr<Coo<T, Index>, T, Index> {
 public:
  /// Shares three one-dimensional arrays on one device. Checks the indices, and so waits.
  Coo(const Shape& shape, Array<const Index> row, Array<const Index> col, Array<T> data)
      : Coo(detail::Unchecked{}, shape, std::move(row), std::move(col), std::move(data)) {
    detail::csr::validate(untyped());
  }

  /// Copies values that are read-only.
  template <std::same_as<Array<const T>> ReadOnly>
  Coo(const Shape& shape, Array<const Index> row, Array<const Index> col, const ReadOnly& data)
      : Coo(shape, std::move(row), std::move(col), data.copy()) {}

  static Coo from_dense(const Array<const T>& dense) {
    return Csr<T, Index>::from_dense(dense).to_coo();
  }

  // Moving copies the handle, so the source stays usable.
  Coo(const Coo&) = default;
  Coo& operator=(Coo other) {
    swap(row_, other.row_);
    swap(col_, other.col_);
    swap(data_, other.data_);
    shape_ = other.shape_;
    return *this;
  }

  const Shape& shape() const { return shape_; }
  std::int64_t shape(int axis) const { return shape_[axis]; }
  Device device() const { return data_.device(); }

  /// The number of triplets, repeats included.
  std::int64_t nnz() const { return data_.size(); }

  const Array<const Index>& row() const { return row_; }
  const Array<const Index>& col() const { return col_; }
  const Array<T>& data() const { return data_; }

  /// Shares the arrays.
  Coo transpose() const { return {detail::Unchecked{}, {shape_[1], shape_[0]}, col_, row_, data_}; }

  /// A copy on `target`, also if the matrix is already there.
  Coo to(Device target) const {
    return {detail::Unchecked{}, shape_, row_.to(target), col_.to(target), data_.to(target)};
  }

  template <detail::Scalar U, IndexType NewIndex = Index>
  Coo<U, NewIndex> astype() const {
    static_assert(detail::is_complex<U> || !detail::is_complex<T>,
                  "this would drop imaginary parts");
    return Coo<U, NewIndex>(
        detail::csr::astype(untyped(), detail::dtype_of<U>(), detail::dtype_of<NewIndex>()));
  }

  /// Sorts on the device and sums repeats, in a fixed order and in double precision. Waits.
  Csr<T, Index> to_csr() const { return Csr<T, Index>(detail::csr::from_triplets(untyped())); }

  // For cusk's own modules.
  Coo(detail::Unchecked /*tag*/, const Shape& shape, Array<const Index> row, Array<const Index> col,
      Array<T> data)
      : shape_(shape), row_(std::move(row)), col_(std::move(col)), data_(std::move(data)) {}
  explicit Coo(const detail::csr::Triplets& a)
      : Coo(detail::Unchecked{}, a.shape, Array<const Index>(a.row), Array<const Index>(a.col),
            Array<T>(a.data)) {}
  detail::csr::Triplets untyped() const {
    return {shape_, row_.untyped(), col_.untyped(), data_.untyped()};
  }
  detail::csr::SharedCurrent follow() const { return detail::csr::follow(untyped()); }

 private:
  Shape shape_;
  Array<const Index> row_;
  Array<const Index> col_;
  Array<T> data_;
};

template <class Index, class T>
Coo(Shape, Array<Index>, Array<Index>, Array<T>)
    -> Coo<std::remove_const_t<T>, std::remove_const_t<Index>>;

}  // namespace cusk::sparse
