#pragma once

#include <cstdint>

#include <cusk/sparse/detail/via_csr.hpp>

namespace cusk::detail::csr {
Blocks astype(const Blocks& a, DType dtype, DType index_type);
}

namespace cusk::sparse {

/// A matrix in compressed rows of dense blocks, as a shared handle. `indptr` and `indices` count
/// blocks, and `data` has shape (blocks, block rows, block columns).
template <detail::Scalar T, IndexType Index = std::int32_t>
class Bsr : public detail::ViaCsr<Bsr<T, Index>, T, Index> {
 public:
  /// As Csr::borrow. `shape` counts elements, and data's shape gives the block size.
  static Bsr borrow(const Shape& shape, const Array<const Index>& indptr,
                    const Array<const Index>& indices, const Array<T>& data) {
    return Bsr(
        detail::csr::borrow_blocks(shape, indptr.untyped(), indices.untyped(), data.untyped()));
  }

  static Bsr from_dense(const Array<const T>& dense, const Shape& blocksize) {
    return Csr<T, Index>::from_dense(dense).to_bsr(blocksize);
  }

  // Moving copies the handle, so the source stays usable.
  Bsr(const Bsr&) = default;
  Bsr& operator=(const Bsr&) = default;

  Shape shape() const { return {a_.rows() * blocksize()[0], a_.columns() * blocksize()[1]}; }
  std::int64_t shape(int axis) const { return shape()[axis]; }
  Shape blocksize() const { return {a_.data.shape[1], a_.data.shape[2]}; }
  Device device() const { return a_.device(); }

  /// The stored elements, with the zeros inside blocks.
  std::int64_t nnz() const { return a_.data.size(); }

  Array<const Index> indptr() const { return Array<const Index>(a_.indptr); }
  Array<const Index> indices() const { return Array<const Index>(a_.indices); }
  Array<T> data() const { return Array<T>(a_.data); }

  Bsr to(Device target) const {
    return Bsr({detail::csr::Pattern{a_.shape, detail::copy(a_.indptr, target),
                                     detail::copy(a_.indices, target)},
                detail::copy(a_.data, target)});
  }

  template <detail::Scalar U, IndexType NewIndex = Index>
  Bsr<U, NewIndex> astype() const {
    static_assert(detail::is_complex<U> || !detail::is_complex<T>,
                  "this would drop imaginary parts");
    return Bsr<U, NewIndex>(
        detail::csr::astype(a_, detail::dtype_of<U>(), detail::dtype_of<NewIndex>()));
  }

  /// Keeps the zeros inside blocks.
  Csr<T, Index> to_csr() const { return Csr<T, Index>(detail::csr::from_blocks(a_)); }

  // For cusk's own modules.
  explicit Bsr(detail::csr::Blocks blocks) : a_(std::move(blocks)) {}
  detail::csr::SharedCurrent follow() const { return detail::csr::follow(a_); }

 private:
  detail::csr::Blocks a_;
};

}  // namespace cusk::sparse
