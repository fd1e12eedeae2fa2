#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include <cusk/core/array.hpp>
#include <cusk/sparse/detail/current_matrix.hpp>

namespace cusk::sparse {

template <class I>
concept IndexType = std::same_as<I, std::int32_t> || std::same_as<I, std::int64_t>;

template <detail::Scalar T, IndexType Index>
class Coo;
template <detail::Scalar T, IndexType Index>
class Csc;
template <detail::Scalar T, IndexType Index>
class Bsr;

/// A matrix in compressed sparse rows, as a shared handle. It is always canonical: each row's
/// columns increase and none repeats. Stored zeros are kept.
///
/// A new matrix has values of its own, and may share the index arrays of one with its pattern.
/// Whatever must count a new pattern's entries waits.
///
/// `+=`, `-=`, `eliminate_zeros` and a `setdiag` that adds entries give this handle new arrays. The
/// operators and solvers that were made from it follow, and other handles keep the old matrix.
template <detail::Scalar T, IndexType Index = std::int32_t>
class Csr {
 public:
  using value_type = T;
  using index_type = Index;

  /// Shape (0, 0), on the CPU.
  Csr() : Csr({0, 0}, Device::cpu()) {}

  /// A matrix with no entries.
  explicit Csr(const Shape& shape, Device device = Device::current())
      : Csr(detail::csr::without_entries(shape, detail::dtype_of<T>(), detail::dtype_of<Index>(),
                                         device)) {}

  /// Shares three contiguous arrays on one device. Checks that they are canonical, and so waits;
  /// the error names the first offending position.
  static Csr borrow(const Shape& shape, Array<const Index> indptr, Array<const Index> indices,
                    Array<T> data) {
    Csr matrix(detail::Unchecked{}, shape, std::move(indptr), std::move(indices), std::move(data));
    detail::csr::validate(matrix.untyped());
    return matrix;
  }

  /// The elements that are not zero.
  static Csr from_dense(const Array<const T>& dense) {
    return Csr(detail::csr::from_dense(dense.untyped(), detail::dtype_of<Index>()));
  }

  // Moving copies the handle, so the source stays usable.
  Csr(const Csr&) = default;
  Csr(Csr&& other) noexcept
      : shape_(other.shape_),
        indptr_(other.indptr_),
        indices_(other.indices_),
        data_(other.data_),
        followers_(std::move(other.followers_)) {}
  Csr& operator=(Csr other) & {
    swap_arrays(other);
    followers_ = std::move(other.followers_);
    return *this;
  }

  const Shape& shape() const { return shape_; }
  std::int64_t shape(int axis) const { return shape_[axis]; }
  std::int64_t nnz() const { return data_.size(); }
  Device device() const { return data_.device(); }

  /// The matrix's own arrays. Values may be written at any time.
  const Array<const Index>& indptr() const { return indptr_; }
  const Array<const Index>& indices() const { return indices_; }
  const Array<T>& data() const { return data_; }

  /// The entries (i, i + k), with zero where none is stored.
  Array<T> diagonal(std::int64_t k = 0) const {
    return Array<T>(detail::csr::diagonal(untyped(), k));
  }

  /// Sets the entries (i, i + k) to one value, or to one each. If they are all stored, that is done
  /// in place.
  void setdiag(const Array<const T>& values, std::int64_t k = 0) {
    become(Csr(detail::csr::with_diagonal(untyped(), values.untyped(), k)));
  }
  void setdiag(T value, std::int64_t k = 0) {
    setdiag(Array<const T>(detail::csr::scalar_on(device(), value)), k);
  }

  /// Drops the stored zeros.
  void eliminate_zeros() { become(Csr(detail::csr::without_zeros(untyped()))); }

  /// A copy of some rows and columns. Each key is an integer, a `slice` or an array of indices.
  template <class Rows, class Columns = Slice>
  Csr operator()(Rows&& rows, Columns&& columns = {}) const {
    static_assert(!ArrayLike<Rows> || !ArrayLike<Columns>,
                  "SciPy would pair two arrays of indices: for a block, use sparse::submatrix");
    using detail::csr::choice_of;
    return Csr(detail::csr::submatrix(untyped(), choice_of(std::forward<Rows>(rows)),
                                      choice_of(std::forward<Columns>(columns))));
  }

  // As the functions of these names.
  Array<T> sum(const ReduceOptions& options = {}) const {
    return Array<T>(detail::csr::sum(untyped(), options));
  }
  template <detail::AxisArgument Axis>
  Array<T> sum(Axis axis) const {
    return sum(ReduceOptions{.axis = axis});
  }
  Csr multiply(const Csr& other) const {
    return Csr(detail::csr::multiply_entries(untyped(), other.untyped()));
  }

  // Copies, which do not wait.
  Csr transpose() const { return Csr(detail::csr::transpose(untyped())); }
  Csr conj() const { return Csr(detail::csr::conjugate(untyped())); }
  Csr adjoint() const { return detail::is_complex<T> ? transpose().conj() : transpose(); }
  Csr copy() const { return to(device()); }

  /// A copy on `target`, also if the matrix is already there.
  Csr to(Device target) const { return Csr(detail::csr::to(untyped(), target)); }

  /// A copy with other values, and perhaps indices of another width.
  template <detail::Scalar U, IndexType NewIndex = Index>
  Csr<U, NewIndex> astype() const {
    static_assert(detail::is_complex<U> || !detail::is_complex<T>,
                  "this would drop imaginary parts");
    return Csr<U, NewIndex>(
        detail::csr::astype(untyped(), detail::dtype_of<U>(), detail::dtype_of<NewIndex>()));
  }

  // Copies in other formats. Triplets come in row-major order.
  Array<T> to_dense() const { return Array<T>(detail::csr::to_dense(untyped())); }
  Csr to_csr() const { return copy(); }
  Coo<T, Index> to_coo() const { return Coo<T, Index>(detail::csr::to_triplets(untyped())); }
  Csc<T, Index> to_csc() const { return Csc<T, Index>::transpose_of(transpose()); }
  Bsr<T, Index> to_bsr(const Shape& blocksize) const {
    return Bsr<T, Index>(detail::csr::to_blocks(untyped(), blocksize));
  }

  // For cusk's own modules.
  Csr(detail::Unchecked /*tag*/, const Shape& shape, Array<const Index> indptr,
      Array<const Index> indices, Array<T> data)
      : shape_(shape),
        indptr_(std::move(indptr)),
        indices_(std::move(indices)),
        data_(std::move(data)) {}
  template <std::same_as<detail::csr::Matrix> Matrix>
  explicit Csr(const Matrix& a)
      : Csr(detail::Unchecked{}, a.shape, Array<const Index>(a.indptr),
            Array<const Index>(a.indices), Array<T>(a.data)) {}
  detail::csr::Matrix untyped() const {
    return {detail::csr::Pattern{shape_, indptr_.untyped(), indices_.untyped()}, data_.untyped()};
  }
  detail::csr::SharedCurrent follow() const { return followers_.add(untyped()); }
  void become(Csr changed) {
    if (changed.data_.untyped().buffer == data_.untyped().buffer) return;
    swap_arrays(changed);
    followers_.move_to(untyped());
  }

 private:
  void swap_arrays(Csr& other) {
    swap(indptr_, other.indptr_);
    swap(indices_, other.indices_);
    swap(data_, other.data_);
    std::swap(shape_, other.shape_);
  }

  Shape shape_;
  Array<const Index> indptr_;
  Array<const Index> indices_;
  Array<T> data_;
  detail::csr::Followers followers_;
};

}  // namespace cusk::sparse
