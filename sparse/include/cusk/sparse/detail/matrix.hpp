#pragma once

// Sparse matrices without their static types, so that the library compiles each routine once.

#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>

#include <cusk/core/array.hpp>
#include <cusk/core/reduce_options.hpp>

namespace cusk::detail {

/// Marks arrays that are valid by construction.
struct Unchecked {};

/// A T that any C++ number initializes, also between braces.
template <class T>
struct Weak {
  template <class Number>
  requires(std::is_arithmetic_v<Number> ||
           (is_complex<Number> && is_complex<T>)) constexpr Weak(Number number)
      : value(narrowed(number)) {}
  constexpr Weak(double re, double im) requires is_complex<T>
      : value(static_cast<Real<T>>(re), static_cast<Real<T>>(im)) {}
  constexpr operator T() const { return value; }

  T value;

 private:
  template <class Number>
  static constexpr T narrowed(Number number) {
    return static_cast<std::conditional_t<is_complex<Number>, T, Real<T>>>(number);
  }
};

namespace csr {

/// Canonical, with contiguous arrays.
struct Pattern {
  Shape shape;
  UntypedArray indptr;
  UntypedArray indices;

  std::int64_t rows() const { return shape[0]; }
  std::int64_t columns() const { return shape[1]; }
  std::int64_t nnz() const { return indices.shape[0]; }
  DType index_type() const { return indices.dtype; }
  Device device() const { return indptr.buffer.device(); }
};

struct Matrix : Pattern {
  UntypedArray data;
};

struct Triplets {
  Shape shape;
  UntypedArray row, col, data;
};

/// Its pattern counts blocks, and its data has shape (blocks, block rows, block columns).
struct Blocks : Pattern {
  UntypedArray data;
};

template <class I>
inline constexpr bool is_index = std::is_integral_v<I>&& std::is_signed_v<I> && sizeof(I) >= 4;

template <class A>
concept IndexArray = ArrayLike<A> && is_index<typename std::remove_cvref_t<A>::value_type>;

/// An argument that is an array of 32-bit or 64-bit integers.
struct Integers {
  template <IndexArray A>
  Integers(A&& given)  // NOLINT(bugprone-forwarding-reference-overload): never an Integers
      : array(std::forward<A>(given).eval().untyped()) {}
  UntypedArray array;
};

/// Chooses rows or columns.
using Choice = std::variant<std::int64_t, Slice, UntypedArray>;

template <class Key>
Choice choice_of(Key&& key) {
  if constexpr (std::is_integral_v<std::remove_cvref_t<Key>>) {
    return to_int64(key);
  } else if constexpr (std::is_same_v<std::remove_cvref_t<Key>, Slice>) {
    return key;
  } else {
    return Integers(std::forward<Key>(key)).array;
  }
}

Matrix without_entries(const Shape& shape, DType dtype, DType index_type, Device device);
void validate(const Matrix& a);
void validate(const Triplets& a);

Matrix to(const Matrix& a, Device target);
Matrix astype(const Matrix& a, DType dtype, DType index_type);
Matrix transpose(const Matrix& a);
Matrix conjugate(const Matrix& a);
Matrix multiply_entries(const Matrix& a, const Matrix& b);
UntypedArray sum(const Matrix& a, const ReduceOptions& options);

Matrix from_dense(const UntypedArray& dense, DType index_type);
UntypedArray to_dense(const Matrix& a);
Matrix from_triplets(const Triplets& a);
Triplets to_triplets(const Matrix& a);
Blocks borrow_blocks(const Shape& shape, const UntypedArray& indptr, const UntypedArray& indices,
                     const UntypedArray& data);
Blocks to_blocks(const Matrix& a, const Shape& blocksize);
Matrix from_blocks(const Blocks& a);

UntypedArray diagonal(const Matrix& a, std::int64_t k);
Matrix with_diagonal(const Matrix& a, const UntypedArray& values, std::int64_t k);
Matrix without_zeros(const Matrix& a);
Matrix submatrix(const Matrix& a, const Choice& rows, const Choice& columns);

/// A 0-d array, made without a copy from the host.
template <class T>
UntypedArray scalar_on(Device device, T value) {
  UntypedArray array = allocate(dtype_of<T>(), {}, device);
  fill(array, &value);
  return array;
}

}  // namespace csr
}  // namespace cusk::detail
