#pragma once

// The way between cusk's types and the reference's.

#include <vector>

#include <reference/sparse.hpp>

#include <cusk/sparse.hpp>

namespace support {

using reference::Complex;
using reference::Matrix;
using reference::Triplet;
using reference::Vector;

/// A real T takes the real part.
template <class T>
T narrow(Complex value) {
  if constexpr (cusk::detail::is_complex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
cusk::Array<T> to_device(const Vector& values) {
  std::vector<T> host;
  for (const Complex value : values) host.push_back(narrow<T>(value));
  return cusk::asarray(host);
}

template <class Index>
cusk::Array<Index> indices_to_device(const std::vector<std::int64_t>& indices) {
  return cusk::asarray(std::vector<Index>(indices.begin(), indices.end()));
}

template <class T, class Index = std::int32_t>
cusk::sparse::Csr<T, Index> to_device(const Matrix& a) {
  return cusk::sparse::Csr<T, Index>::borrow(
      {a.rows, a.columns}, indices_to_device<Index>(a.indptr), indices_to_device<Index>(a.indices),
      to_device<T>(a.data));
}

template <class T>
Vector to_reference(const cusk::Array<T>& array) {
  const auto host = array.to_vector();
  return {host.begin(), host.end()};
}

template <class T, class Index>
Matrix to_reference(const cusk::sparse::Csr<T, Index>& a) {
  const auto indptr = a.indptr().to_vector();
  const auto indices = a.indices().to_vector();
  return {a.shape(0),
          a.shape(1),
          {indptr.begin(), indptr.end()},
          {indices.begin(), indices.end()},
          to_reference(a.data())};
}

}  // namespace support
