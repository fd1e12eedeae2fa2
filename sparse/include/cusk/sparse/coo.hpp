#pragma once

#include <cstdint>

#include <cusk/sparse/csr.hpp>

namespace cusk::sparse {

/// A matrix as (row, column, value) triplets in any order, as a shared handle. Repeats add up.
template <Scalar T, IndexType Index = std::int32_t>
class Coo {
 public:
  using value_type = T;
  using index_type = Index;

  /// Shares three one-dimensional arrays on one device. Checks the indices, and so waits.
  Coo(const Shape& shape, Array<Index> row, Array<Index> col, Array<T> data);

  const Shape& shape() const { return shape_; }
  std::int64_t shape(int axis) const { return shape_[axis]; }
  Device device() const { return data_.device(); }

  /// The number of triplets, repeats included.
  std::int64_t nnz() const { return data_.size(); }

  const Array<Index>& row() const { return row_; }
  const Array<Index>& col() const { return col_; }
  const Array<T>& data() const { return data_; }

  /// A copy on `target`, also if the matrix is already there.
  Coo to(Device target) const;

  /// Sorts on the device and sums repeats, in their given order and in double precision. Waits.
  Csr<T, Index> to_csr() const;

 private:
  Shape shape_;
  Array<Index> row_;
  Array<Index> col_;
  Array<T> data_;
};

}  // namespace cusk::sparse
