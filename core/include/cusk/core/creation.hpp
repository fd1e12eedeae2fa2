#pragma once

#include <initializer_list>
#include <span>
#include <type_traits>
#include <vector>

#include <cusk/core/array.hpp>

namespace cusk {

/// An array whose elements are not initialized.
template <detail::Element T = double>
Array<T> empty(const Shape& shape, Device device = Device::current()) {
  return Array<T>(detail::allocate(detail::dtype_of<T>(), shape, device));
}

template <detail::Element T>
Array<T> full(const Shape& shape, T value, Device device = Device::current()) {
  Array<T> array = empty<T>(shape, device);
  array.assign(value);
  return array;
}

template <detail::Element T = double>
Array<T> zeros(const Shape& shape, Device device = Device::current()) {
  return full<T>(shape, T(0), device);
}

template <detail::Element T = double>
Array<T> ones(const Shape& shape, Device device = Device::current()) {
  return full<T>(shape, T(1), device);
}

/// A one-dimensional copy of host values, which may change as soon as the call returns.
template <detail::Element T, std::size_t Extent>
Array<T> asarray(std::span<const T, Extent> values, Device device = Device::current()) {
  return Array<T>(detail::from_host(values.data(), detail::dtype_of<T>(), values.size(), device));
}

template <detail::Element T, std::size_t Extent>
Array<T> asarray(std::span<T, Extent> values, Device device = Device::current()) {
  return asarray(std::span<const T>(values), device);
}

template <detail::Element T>
Array<T> asarray(std::initializer_list<T> values, Device device = Device::current()) {
  return asarray(std::span<const T>(values.begin(), values.size()), device);
}

template <detail::Element T>
Array<T> asarray(const std::vector<T>& values, Device device = Device::current()) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<char> bytes(values.begin(), values.end());
    return Array<T>(detail::from_host(bytes.data(), detail::dtype_of<T>(), bytes.size(), device));
  } else {
    return asarray(std::span<const T>(values), device);
  }
}

}  // namespace cusk
