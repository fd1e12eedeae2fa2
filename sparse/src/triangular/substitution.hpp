#pragma once

#include <memory>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::csr {

/// Solves with a triangle that stores its whole diagonal, in arrays that the pool allocated.
class Substitution {
 public:
  virtual ~Substitution() = default;

  /// After the triangle's values have been written.
  virtual void refresh() {}

  /// Both are vectors of their own from the pool.
  virtual void solve(const UntypedArray& b, const UntypedArray& x) = 0;
};

/// Only in a CUDA build.
std::unique_ptr<Substitution> substitution_on_gpu(const Matrix& triangle, bool lower);

}  // namespace cusk::detail::csr
