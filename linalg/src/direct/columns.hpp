#pragma once

#include <complex>
#include <span>
#include <type_traits>
#include <vector>

#include <cusk/core/dtype.hpp>

namespace cusk::detail::direct {

/// T in double precision.
template <class T>
using Double = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// The pattern of a square matrix on the host, by columns.
struct Columns {
  std::vector<int> starts{0};
  std::vector<int> rows{};

  int size() const { return static_cast<int>(starts.size()) - 1; }
  std::span<const int> operator[](int column) const {
    return {rows.data() + starts[column], rows.data() + starts[column + 1]};
  }
  friend bool operator==(const Columns&, const Columns&) = default;
};

}  // namespace cusk::detail::direct
