#pragma once

// The dense routines work on stacks: contiguous batches of column-major matrices, which is what
// LAPACK and cuSOLVER take.

#include <optional>
#include <string>
#include <string_view>

#include <cusk/internal/portable.hpp>
#include <cusk/linalg/detail/operands.hpp>

namespace cusk::detail::factor {

/// One matrix, in a kernel.
template <class K>
struct MatrixView {
  K* elements;
  int rows, columns;

  CUSK_HOST_DEVICE K& operator()(int row, int column) const {
    return elements[int64_t{column} * rows + row];
  }
};

template <class K>
struct StackView {
  K* elements;
  int rows, columns;

  CUSK_HOST_DEVICE MatrixView<K> operator[](int64_t item) const {
    return {elements + item * rows * columns, rows, columns};
  }
};

Shape batch_of(const Shape& shape, int trailing_axes = 2);
Shape joined(Shape first, const Shape& second);

/// "a[1, 2]" for an item of a batch, or "a" if there is no batch.
std::string name_item(std::string_view name, const Shape& batch, int64_t item);

template <class T>
struct Stack {
  Shape batch;
  Array<T> elements;  ///< Of shape (count, columns, rows).

  static Stack empty(const Shape& batch, int64_t rows, int64_t columns, Device device);

  /// A copy of the matrices in a's last two axes.
  static Stack of(const Array<const T>& a);

  /// The same of square ones, in their own place if that is allowed and possible.
  static Stack of(const Input<T>& a, bool may_overwrite);

  int64_t count() const { return elements.shape(0); }
  int rows() const { return static_cast<int>(elements.shape(2)); }
  int columns() const { return static_cast<int>(elements.shape(1)); }
  Device device() const { return elements.device(); }

  StackView<Kernel<T>> view() const { return {pointer(elements), rows(), columns()}; }
  StackView<const Kernel<T>> view_to_read() const {
    return {pointer(Array<const T>(elements)), rows(), columns()};
  }

  /// One matrix's address, for a vendor's call.
  T* item(int64_t number) const { return elements.data() + number * rows() * columns(); }
  const T* item_to_read(int64_t number) const {
    return Array<const T>(elements).data() + number * rows() * columns();
  }

  /// A view of shape (batch..., rows, columns).
  Array<T> matrices() const;
  Array<T> result() const { return ascontiguousarray(matrices()); }

  /// Copies.
  Stack adjoint() const;
  Stack corner(int64_t rows, int64_t columns) const;

  /// Itself, or a copy with its matrices repeated.
  Stack broadcast_to(const Shape& wider) const;

  /// Throws ValueError, which names the element. Waits.
  void require_finite(std::string_view name) const;

  /// Throws OverflowError: "WHAT a[ITEM] overflow". Waits.
  void require_in_range(std::string_view what) const;

  /// The first item with a NaN or an infinity. Waits.
  std::optional<int64_t> find_non_finite_item() const;
};

/// These throw ShapeError, or OverflowError for a matrix beyond the libraries' 32-bit sizes.
void require_matrices(std::string_view name, const Shape& shape);
void require_square(std::string_view name, const Shape& shape);

/// Throws ValueError, which names the element. Waits.
template <class T>
void require_finite_elements(std::string_view name, const Array<const T>& array);

struct Failure {
  int64_t item;
  int position;  ///< From zero.
};

[[noreturn]] void throw_singular(std::string_view name, const Shape& batch, Failure failure);

/// Throws for an `info` that blames an argument.
void require_accepted(int info);

/// For an item of a solution.
[[noreturn]] void throw_overflow(const Shape& batch, int64_t item);

/// Throws ShapeError, which blames the operands' whole shapes.
Shape common_batch(const Shape& first, const Shape& second, int trailing_axes = 2);

/// The b of a solve, as matrices that are broadcast against a's.
template <class T>
class RightSides {
 public:
  RightSides(const Shape& shape_of_a, Device device, const Array<const T>& b);

  const Shape& batch() const { return batch_; }
  const Array<const T>& matrices() const { return matrices_; }

  /// A copy, in which a solve may work. Throws ValueError for a NaN or an infinity. Waits.
  Stack<T> stacked() const;

  /// Takes back the axis that a vector was given.
  template <class U>
  Array<U> shaped(const Array<U>& x) const {
    return is_vector_ ? x.reshape(batch_of(x.shape(), 1)) : x;
  }

  /// Throws LinAlgError if x has overflowed. Waits.
  Array<T> checked(const Stack<T>& x) const;

 private:
  Array<const T> given_, matrices_;
  Shape batch_;
  bool is_vector_;
};

}  // namespace cusk::detail::factor
