#pragma once

#include <cusk/core/array.hpp>
#include <cusk/internal/portable.hpp>

namespace cusk::detail {

/// Contiguous elements of one of the four scalar types, as a shared handle. The type is known only
/// at run time, so that all code above the kernels is compiled once.
struct Vector : UntypedArray {
  Vector() = default;
  Vector(UntypedArray array) : UntypedArray(std::move(array)) {}
  template <class T>
  Vector(const Array<T>& array) : UntypedArray(array.untyped()) {}

  static Vector empty(DType type, std::int64_t length, Device device);
  static Vector zeros(DType type, std::int64_t length, Device device);

  /// A new vector of this type and length, whose elements are not set.
  Vector empty_like() const { return empty(dtype, size(), device()); }
  Vector copy() const { return detail::copy(*this, device()); }

  Device device() const { return buffer.device(); }
  Vector operator()(Slice part) const { return subscript(*this, {part}); }

  void assign(const Vector& source) const { detail::assign(*this, source); }
  void fill(double value) const;

  /// The elements' address for a kernel that only reads them, and for one that writes.
  template <class K>
  const K* in() const {
    return reinterpret_cast<const K*>(data_to_read());
  }
  template <class K>
  K* out() const {
    return reinterpret_cast<K*>(data());
  }
};

}  // namespace cusk::detail
