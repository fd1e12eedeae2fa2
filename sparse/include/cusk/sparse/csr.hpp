#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include <cusk/core/array.hpp>

namespace cusk::detail {
/// Marks arrays that are valid by construction.
struct Unchecked {};
}  // namespace cusk::detail

namespace cusk::sparse {

template <class I>
concept IndexType = std::same_as<I, std::int32_t> || std::same_as<I, std::int64_t>;

template <detail::Scalar T, IndexType Index>
class Coo;

/// A matrix in compressed sparse rows, as a shared handle. It is always canonical: each row's
/// columns increase and none repeats. Stored zeros are kept.
template <detail::Scalar T, IndexType Index = std::int32_t>
class Csr {
 public:
  using value_type = T;
  using index_type = Index;

  /// Shape (0, 0), on the CPU.
  Csr() : Csr({0, 0}, Device::cpu()) {}

  /// A matrix with no entries.
  explicit Csr(const Shape& shape, Device device = Device::current());

  /// Shares three contiguous arrays on one device. Checks that they are canonical, and so waits;
  /// the error names the first offending position.
  static Csr borrow(const Shape& shape, Array<const Index> indptr, Array<const Index> indices,
                    Array<T> data);

  // Moving copies the handle, so the source stays usable.
  Csr(const Csr&) = default;
  Csr& operator=(const Csr&) = default;

  const Shape& shape() const { return shape_; }
  std::int64_t shape(int axis) const { return shape_[axis]; }
  std::int64_t nnz() const { return data_.size(); }
  Device device() const { return data_.device(); }

  /// The matrix's own arrays. Values may be written at any time.
  const Array<const Index>& indptr() const { return indptr_; }
  const Array<const Index>& indices() const { return indices_; }
  const Array<T>& data() const { return data_; }

  /// The entries (i, i + k), with zero where none is stored.
  Array<T> diagonal(std::int64_t k = 0) const;

  Csr copy() const { return to(device()); }

  /// A copy on `target`, also if the matrix is already there.
  Csr to(Device target) const;

  /// A copy as triplets, in row-major order.
  Coo<T, Index> to_coo() const;

  // For cusk's own modules.
  Csr(detail::Unchecked /*tag*/, const Shape& shape, Array<const Index> indptr,
      Array<const Index> indices, Array<T> data)
      : shape_(shape),
        indptr_(std::move(indptr)),
        indices_(std::move(indices)),
        data_(std::move(data)) {}

 private:
  Shape shape_;
  Array<const Index> indptr_;
  Array<const Index> indices_;
  Array<T> data_;
};

}  // namespace cusk::sparse
