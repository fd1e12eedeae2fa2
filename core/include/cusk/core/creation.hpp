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

// Beats std::empty, which would take the braces for a list.
template <detail::Element T = double, std::integral I>
Array<T> empty(std::initializer_list<I> shape, Device device = Device::current()) {
  return empty<T>(Shape(shape), device);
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

namespace detail {

template <class T>
concept RealElement = Element<T> && !is_complex<T>;

[[noreturn]] void throw_ragged(int axis, std::size_t length, std::int64_t first_length);

template <class T, class Nested>
void flatten_nested(const Nested& nested, int axis, Shape& shape, std::vector<T>& values) {
  if (axis == shape.size()) shape.push_back(static_cast<std::int64_t>(nested.size()));
  if (static_cast<std::int64_t>(nested.size()) != shape[axis]) {
    throw_ragged(axis, nested.size(), shape[axis]);
  }
  if constexpr (std::is_convertible_v<typename Nested::value_type, T>) {
    values.insert(values.end(), nested.begin(), nested.end());
  } else {
    for (const auto& inner : nested) flatten_nested(inner, axis + 1, shape, values);
  }
}

template <class T, class Nested>
Array<T> from_nested(const Nested& nested, Device device) {
  Shape shape;
  std::vector<T> values;
  flatten_nested(nested, 0, shape, values);
  return asarray(values, device).reshape(shape);
}

}  // namespace detail

/// Nested lists, all of one length at each depth: `asarray<double>({{1, 2}, {3, 4}})`.
template <detail::RealElement T>
Array<T> asarray(std::initializer_list<std::initializer_list<T>> rows,
                 Device device = Device::current()) {
  return detail::from_nested<T>(rows, device);
}

template <detail::RealElement T>
Array<T> asarray(std::initializer_list<std::initializer_list<std::initializer_list<T>>> blocks,
                 Device device = Device::current()) {
  return detail::from_nested<T>(blocks, device);
}

/// Also takes rows of complex numbers, whose innermost braces are one number, `{re, im}`.
template <detail::Element T>
Array<T> asarray(const std::vector<std::vector<T>>& rows, Device device = Device::current()) {
  return detail::from_nested<T>(rows, device);
}

/// A 0-d array.
template <detail::Element T>
Array<T> asarray(T value, Device device = Device::current()) {
  return full<T>({}, value, device);
}

}  // namespace cusk
