#pragma once

#include <complex>
#include <functional>
#include <vector>

#include <cusk/core/array.hpp>

namespace cusk::detail::eigen {

/// The higher, the more a value is wanted. Of a real matrix, conjugates score the same.
using Score = std::function<double(std::complex<double>)>;

/// The places of the values, the best first.
std::vector<std::int64_t> ranking(const std::vector<std::complex<double>>& values,
                                  const Score& score);

/// H Z = Z S for a small matrix on the host, with S upper triangular but for a real matrix's blocks
/// of conjugate pairs. W is double or its complex.
template <class W>
struct Schur {
  /// A Hermitian H is read from its lower triangle.
  Schur(const Array<W>& h, bool is_hermitian);

  /// Moves the best values to the front, and returns their number: `count`, or one more to keep a
  /// pair whole. The others keep their order.
  std::int64_t bring_forward(std::int64_t count, const Score& score);

  // Column-major.
  Array<W> s, z;
  std::vector<std::complex<double>> values;
};

}  // namespace cusk::detail::eigen
