#include "eigen/shifted_inverse.hpp"

#include <cusk/internal/csr_values.hpp>
#include <cusk/sparse/construct.hpp>

#include "base/scalars.hpp"
#include "base/vector_kernels.hpp"

namespace cusk::detail::eigen {
namespace {

template <class T>
csr::Matrix less_shift(const csr::Matrix& entries, const Pencil<T>& pencil, Eigenvalue sigma) {
  const csr::Matrix mass = pencil.given_m
                               ? entries_of(*pencil.given_m)
                               : sparse::eye<T, int64_t>(pencil.size(), pencil.device()).untyped();
  const csr::Matrix scaled =
      csr::scale(csr::Op::multiply, csr::astype(mass, dtype_of<T>(), entries.index_type()),
                 csr::scalar_on(pencil.device(), static_cast<T>(narrowed<T>(sigma))));
  return csr::merge(csr::Op::subtract, entries, scaled);
}

}  // namespace

template <class T>
csr::Matrix shifted_matrix(const Pencil<T>& pencil, Eigenvalue sigma) {
  return less_shift(entries_of(pencil.given_a), pencil, sigma);
}

template <class T>
ShiftedInverse<T>::ShiftedInverse(const Pencil<T>& pencil, Eigenvalue sigma, direct::Pivots pivots,
                                  std::size_t memory_limit)
    : matrix_(operator_of<T>(shifted_matrix(pencil, sigma))),
      factors_(std::make_shared<SparseInverse<T>>(matrix_.implementation(), pivots, memory_limit)),
      scratch_(pencil.device(), pencil.size()),
      work_(empty<T>({2, pencil.size()}, pencil.device())) {
  // Dekker's two-sum, which is exact wherever A's entry is the larger.
  if (sigma != 0.0) {
    const csr::Matrix subtracted =
        csr::merge(csr::Op::subtract, entries_of(pencil.given_a), entries_of(matrix_));
    rounded_off_ = operator_of<T>(csr::without_zeros(less_shift(subtracted, pencil, sigma)));
  }

  // With b = 0, x is its own error, and refinement is a power iteration on that.
  const Array<T> x = random_block<T>(1, pencil.size(), pencil.device(), 0)(0);
  const auto b = zeros<T>(pencil.size(), pencil.device());
  contraction_ = pencil.norm(x);
  for (int step = 0; step < 3 && std::isnormal(contraction_); ++step) {
    scale(1 / contraction_, x, x);
    correct(b, x);
    contraction_ = pencil.norm(x);
  }
}

template <class T>
ShiftedInverse<T> ShiftedInverse<T>::adjoint() const {
  ShiftedInverse other = *this;
  other.matrix_ = matrix_.adjoint();
  if (rounded_off_) other.rounded_off_ = rounded_off_->adjoint();
  other.trans_ = linalg::Trans::adjoint;
  return other;
}

template <class T>
void ShiftedInverse<T>::correct(const Array<const T>& b, const Array<T>& x) const {
  matrix_.implementation().residual(x, b, work_(1));
  if (rounded_off_) {
    rounded_off_->implementation().apply(x, work_(0));
    add_scaled(work_(1), -1, work_(0), work_(1));
  }
  factors_->solve(work_(1), work_(0), trans_, false);
  add_scaled(x, 1, work_(0), x);
}

template <class T>
void ShiftedInverse<T>::solve(const Array<const T>& b, const Array<T>& x) const {
  constexpr int most_steps = 20;
  factors_->solve(b, x, trans_, false);
  for (int step = 0; step < most_steps; ++step) {
    correct(b, x);
    const double left = contraction_ * norm_of(scratch_, work_(0));
    if (!(left > epsilon_of<T> * norm_of(scratch_, x))) return;
  }
}

#define CUSK_INSTANTIATE(T)         \
  template class ShiftedInverse<T>; \
  template csr::Matrix shifted_matrix(const Pencil<T>&, Eigenvalue);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
