#include "direct/lu.hpp"

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/symmetry_marks.hpp>

#include "direct/refine.hpp"

namespace cusk::detail::direct {

template <class W>
void Lu<W>::forget_factors() {
  factors_.reset();
  balanced_.reset();
  adjoint_.reset();
  of_adjoint_.reset();
}

template <class W>
void Lu<W>::factor(const csr::Matrix& a) try {
  forget_factors();
  require_room_to_order(a, sizeof(W), memory_limit_);
  const std::pair sizes(a.rows(), a.nnz());
  const bool tries_gpu = suits_gpu(a) && sizes != left_to_host_;
  const double tolerance =
      with_kernel_type(a.data.dtype, []<class K>(K /*type*/) { return symmetry_tolerance<K>(); });
  if (tries_gpu) {
    const bool is_hermitian = !find_asymmetry(a, Mirror::conjugate, tolerance);
    factors_ = gpu_.factor(balanced_.emplace(a, a.device(), is_hermitian));
    if (factors_) return;
  } else {
    gpu_ = GpuLu<W>(pivots_, memory_limit_.bytes);
  }
  factors_ = host_.factor(balanced_.emplace(a, Device::cpu()).matrix, tolerance);
  if (tries_gpu) left_to_host_ = sizes;
} catch (const std::bad_alloc&) {
  throw OutOfMemoryError("out of memory on cpu: there is no room to order and factor the matrix");
}

template <class W>
const Factors<W>& Lu<W>::factors() const {
  if (!factors_) throw ValueError("the last update of these factors failed");
  return *factors_;
}

template <class W>
const sparse::Csr<W>& Lu<W>::adjoint() const {
  const std::lock_guard lock(mutex_);
  if (!adjoint_) adjoint_ = balanced_.value().matrix.adjoint();
  return *adjoint_;
}

template <class W>
const Lu<W>& Lu<W>::of_adjoint() const {
  const std::lock_guard lock(mutex_);
  if (!of_adjoint_) {
    auto made = std::make_unique<Lu>(pivots_, memory_limit_);
    made->factor(balanced_.value().matrix.adjoint().untyped());
    of_adjoint_ = std::move(made);
  }
  return *of_adjoint_;
}

template <class W>
double Lu<W>::solve_balanced(const Array<W>& x, bool is_adjoint, bool refines) const {
  if (is_adjoint && !factors().solves_adjoint()) {
    return of_adjoint().solve(x, linalg::Trans::none, refines);
  }
  const bool are_only_near = factors().has_replaced_pivots() || gpu_.needs_refinement();
  if (!refines && (pivots_ == Pivots::lenient || !are_only_near)) {
    factors().solve(x, is_adjoint);
    return 0;
  }
  return solve_and_refine(is_adjoint ? adjoint() : balanced_.value().matrix, factors(), is_adjoint,
                          x);
}

// A^T x = b is A^H conj(x) = conj(b).
template <class W>
double Lu<W>::solve(const Array<W>& x, linalg::Trans trans, bool refines) const {
  if (x.size() == 0) return 0;
  factors();
  const Balanced<W>& scaled = balanced_.value();
  const bool is_adjoint = trans != linalg::Trans::none;
  const bool conjugates = trans == linalg::Trans::transpose;
  const Array<W> near = x.device() == device() ? x : x.to(device());
  rescale(near, is_adjoint ? scaled.column_scales : scaled.row_scales, conjugates);
  const double share = solve_balanced(near, is_adjoint, refines);
  rescale(near, is_adjoint ? scaled.row_scales : scaled.column_scales, conjugates);
  if (x.device() != device()) x.assign(near);
  return share;
}

template class Lu<double>;
template class Lu<std::complex<double>>;

}  // namespace cusk::detail::direct
