#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <cusk/sparse/csr.hpp>

namespace cusk::detail {
template <class T>
struct PackedState;
}

namespace cusk::sparse {

/// A snapshot of a matrix, laid out for fast repeated products, as a shared handle. It does not see
/// later writes to the matrix until update(). It finds square blocks of 2 to 8 rows by itself.
template <detail::Scalar T>
class Packed {
 public:
  using value_type = T;

  /// Costs a few products. Waits.
  template <class Index>
  explicit Packed(const Csr<T, Index>& matrix);

  template <class Index>
  explicit Packed(const Bsr<T, Index>& matrix) : Packed(matrix.to_csr()) {}

  // Moving copies the handle, so the source stays usable.
  Packed(const Packed&) = default;
  Packed& operator=(const Packed&) = default;

  /// Takes the matrix's values, in place if its pattern is unchanged, else by packing anew. Waits.
  template <class Index>
  void update(const Csr<T, Index>& matrix);

  template <class Index>
  void update(const Bsr<T, Index>& matrix) {
    update(matrix.to_csr());
  }

  const Shape& shape() const;
  std::int64_t shape(int axis) const { return shape()[axis]; }
  std::int64_t nnz() const;
  Device device() const;

  /// The device memory that the snapshot holds.
  std::size_t nbytes() const;

  // For cusk's own modules.
  detail::PackedState<T>& state() const { return *state_; }

 private:
  std::shared_ptr<detail::PackedState<T>> state_;
};

}  // namespace cusk::sparse
