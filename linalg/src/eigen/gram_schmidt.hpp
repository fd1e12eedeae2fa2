#pragma once

#include <memory>
#include <optional>

#include "eigen/blocks.hpp"

namespace cusk::detail::eigen {

/// Two passes of classical Gram-Schmidt on one row of a block at a time, in M's inner product. The
/// coefficients stay on the device until they are asked for, so no step waits.
template <class T>
class GramSchmidt {
 public:
  GramSchmidt(const Array<T>& basis, std::optional<FastOperator> mass);

  /// Makes the row orthonormal to those before it, or zero if nothing is left. With `is_local`, the
  /// first pass takes only the two rows before it, which is what Lanczos needs. Its second
  /// pass then skips the last rows, while together their overlaps are within `slack` of the length.
  void orthonormalize(int64_t row, bool is_local = false, double slack = 0) const;

  /// Of shape (rows, 2, rows): for each row, each pass's coefficients. The first pass has the
  /// square of the remaining norm in the row's own place. Waits.
  Small<T> coefficients() const { return coefficients_.to(Device::cpu()); }

 private:
  struct Scratch;

  Array<T> basis_, mass_times_row_;
  std::optional<FastOperator> mass_;
  Small<T> coefficients_;
  std::shared_ptr<const Scratch> scratch_;
};

/// y = x + factor z. y may be either.
template <class T>
void add_multiple(const Array<T>& x, Double<T> factor, const Array<T>& z, const Array<T>& y);

}  // namespace cusk::detail::eigen
