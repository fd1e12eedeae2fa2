#pragma once

#include <cstdint>

#include <cusk/sparse/csr.hpp>

namespace cusk::sparse {

/// A matrix as (row, column, value) triplets in any order, as a shared handle. Repeats add up.
template <detail::Scalar T, IndexType Index = std::int32_t>
class Coo {
 public:
  using value_type = T;
  using index_type = Index;

  /// Shares three one-dimensional arrays on one device. Checks the indices, and so waits.
  Coo(const Shape& shape, Array<const Index> row, Array<const Index> col, Array<T> data);

  // Moving copies the handle, so the source stays usable.
  Coo(const Coo&) = default;
  Coo& operator=(const Coo&) = default;

  const Shape& shape() const { return shape_; }
  std::int64_t shape(int axis) const { return shape_[axis]; }
  Device device() const { return data_.device(); }

  /// The number of triplets, repeats included.
  std::int64_t nnz() const { return data_.size(); }

  const Array<const Index>& row() const { return row_; }
  const Array<const Index>& col() const { return col_; }
  const Array<T>& data() const { return data_; }

  /// A copy on `target`, also if the matrix is already there.
  Coo to(Device target) const;

  /// Sorts on the device and sums repeats, in their given order and in double precision. Waits.
  Csr<T, Index> to_csr() const;

  // For cusk's own modules.
  Coo(detail::Unchecked /*tag*/, const Shape& shape, Array<const Index> row, Array<const Index> col,
      Array<T> data)
      : shape_(shape), row_(std::move(row)), col_(std::move(col)), data_(std::move(data)) {}

 private:
  Shape shape_;
  Array<const Index> row_;
  Array<const Index> col_;
  Array<T> data_;
};

}  // namespace cusk::sparse
