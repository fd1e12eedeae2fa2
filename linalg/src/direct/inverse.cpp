#include "direct/inverse.hpp"

#include <fmt/core.h>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/trace.hpp>
#include <cusk/linalg/direct.hpp>
#include <cusk/linalg/error.hpp>

#include "base/vector_kernels.hpp"
#include "factor/conditioning.hpp"
#include "factor/factors.hpp"

namespace cusk {
namespace detail {
namespace {

template <class T>
class AdjointOfInverse final : public Operator {
 public:
  explicit AdjointOfInverse(std::shared_ptr<const SparseInverse<T>> inverse)
      : Operator(inverse->shape(), inverse->dtype(), inverse->device()),
        inverse_(std::move(inverse)) {}

  bool recordable() const override { return false; }
  std::shared_ptr<const Operator> adjoint() const override { return inverse_; }

  void apply(const Vector& x, const Vector& y) const override {
    // A refactoring may have changed the size.
    require_vector_for(inverse_->shape(), inverse_->device(), "x", x, inverse_->shape()[0]);
    inverse_->solve(Array<const T>(x), Array<T>(y), linalg::Trans::adjoint, false);
  }

 private:
  std::shared_ptr<const SparseInverse<T>> inverse_;
};

}  // namespace

SharedMatrix entries_to_factor(const Operator& a) {
  forbid_in_recording("a sparse factorization");
  require_one_process(a, "A");
  if (a.shape()[0] != a.shape()[1]) {
    throw ShapeError(
        fmt::format("a direct solve needs a square matrix, not shape {}", to_string(a.shape())));
  }
  auto matrix = a.matrix();
  if (!matrix) {
    throw ValueError("a direct solve needs a matrix's entries, and this operator is a function");
  }
  if (const auto entry = matrix->find_non_finite()) {
    throw ValueError(fmt::format("A[{}, {}] is NaN or infinite", entry->row, entry->column));
  }
  return matrix;
}

template <class T>
SparseInverse<T>::SparseInverse(const Operator& a, direct::Pivots pivots,
                                std::optional<std::size_t> memory_limit,
                                std::string_view limit_option)
    : Operator(a.shape(), a.dtype(), a.device()),
      lu_(pivots, {memory_limit ? *memory_limit : devices().front().memory_bytes, limit_option}) {
  refactor(a);
}

template <class T>
void SparseInverse<T>::refactor(const Operator& a) {
  const Phase phase("sparse LU");
  lu_.forget_factors();
  const csr::Matrix given = entries_to_factor(a)->entries();
  if (a.shape() != this->shape() || a.device() != this->device()) ++generation_;
  this->take_shape_of(a);
  lu_.factor(given);
}

template <class T>
void SparseInverse<T>::require_well_conditioned(const Operator& a) {
  using W = direct::Double<T>;
  const auto solve_each = [this](const factor::Stack<W>& x, linalg::Trans trans) {
    for (int j = 0; j < x.columns(); ++j) lu_.solve(x.elements(0, j), trans, false);
  };
  try {
    factor::require_well_conditioned<W>("A", factor::sparse_magnitudes<T>(a.matrix()->entries()),
                                        solve_each);
  } catch (...) {
    lu_.forget_factors();
    throw;
  }
}

template <class T>
std::shared_ptr<const Operator> SparseInverse<T>::adjoint() const {
  return std::make_shared<AdjointOfInverse<T>>(this->shared_from_this());
}

template <class T>
double SparseInverse<T>::solve(const Array<const T>& b, const Array<T>& x, linalg::Trans trans,
                               bool refines) const {
  using W = direct::Double<T>;
  const Array<W> work(csr::converted_values(b.untyped(), dtype_of<W>()));
  const double share = lu_.solve(work, trans, refines);
  if constexpr (std::is_same_v<T, W>) {
    x.assign(work);
  } else {
    x.assign(Array<T>(csr::converted_values(work.untyped(), dtype_of<T>())));
  }
  return share;
}

}  // namespace detail

namespace linalg {

template <detail::Scalar T>
SparseLu<T>::SparseLu(const LinearOperator<T>& a, const SparseLuOptions& options)
    : SparseLu(std::make_shared<detail::SparseInverse<T>>(a.implementation(),
                                                          detail::direct::Pivots::stable,
                                                          options.memory_limit, "memory_limit")) {
  allows_ill_conditioned_ = options.allow_ill_conditioned;
  if (!allows_ill_conditioned_) inverse_->require_well_conditioned(a.implementation());
}

template <detail::Scalar T>
SparseLu<T>::SparseLu(std::shared_ptr<detail::SparseInverse<T>> inverse)
    : LinearOperator<T>(detail::Unchecked{}, inverse), inverse_(std::move(inverse)) {}

template <detail::Scalar T>
Array<T> SparseLu<T>::solve(const Array<const T>& b, Trans trans) const {
  const bool is_vector = b.ndim() != 2;
  if (is_vector || b.shape(0) != this->shape(0) || b.device() != this->device()) {
    detail::require_vector_for(this->shape(), this->device(), "b", b.untyped(), this->shape(0));
  }
  detail::factor::require_finite_elements("b", b);
  const Array<const T> columns = is_vector ? b(slice(), newaxis) : b;
  const auto x = empty<T>(columns.shape(), b.device());
  for (std::int64_t j = 0; j < x.shape(1); ++j) {
    const double share = inverse_->solve(columns(slice(), j), x(slice(), j), trans, true);
    if (!(share <= 0.01) && !allows_ill_conditioned_) {
      throw LinAlgError(fmt::format(
          "A is singular to this precision: the solution leaves {:.2g} of b; try lsmr", share));
    }
  }
  if (detail::find_non_finite(x)) detail::factor::throw_overflow({}, 0);
  return x.reshape(b.shape());
}

template <detail::Scalar T>
void SparseLu<T>::update(const LinearOperator<T>& a) {
  inverse_->refactor(a.implementation());
  if (!allows_ill_conditioned_) inverse_->require_well_conditioned(a.implementation());
}

template <detail::Scalar T>
std::int64_t SparseLu<T>::nnz() const {
  return this->shape(0) == 0 ? 0 : inverse_->factors().entries();
}

template <detail::Scalar T>
Device SparseLu<T>::factored_on() const {
  return inverse_->factored_on();
}

}  // namespace linalg

#define CUSK_INSTANTIATE(T)                \
  template class detail::SparseInverse<T>; \
  template class linalg::SparseLu<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
