#include <cmath>

#include <fmt/core.h>

#include "precond/state.hpp"
#include "solver/diagnosis.hpp"
#include "solver/validation.hpp"

namespace cusk {
namespace detail {

using linalg::Precond;

void validate(const linalg::PrecondOptions& options) {
  require_within("block_size", options.block_size.value_or(1), 1, largest_block);
  require_within("degree", options.degree, 1, 1000);
  require_not_negative("shift", options.shift);
}

void refuse_pivot(Precond kind, int64_t row, std::string_view cause) {
  throw linalg::LinAlgError(
      fmt::format("{} cannot use the pivot of row {}: {}", to_string(kind), row, cause));
}

template <class T>
PreconditionerState<T>::PreconditionerState(const Operator<T>& a, Precond kind,
                                            const linalg::PrecondOptions& options,
                                            std::optional<linalg::Method> method)
    : Operator<T>(a.shape(), a.device()), kind_(kind), options_(options), method_(method) {
  if (kind == Precond::automatic || kind == Precond::none || kind == Precond::user) {
    throw ValueError(
        fmt::format("a Preconditioner needs a kind such as jacobi, not {}", to_string(kind)));
  }
  validate(options);
  update(a);
}

template <class T>
void PreconditionerState<T>::update(const Operator<T>& a) {
  // Taken out, so that an exception cannot leave it half refreshed.
  ApproximationPointer<T> kept = std::move(approximation_);
  ++generation_;
  if (a.shape()[0] != a.shape()[1]) {
    throw ShapeError(fmt::format("{} needs a square matrix, not shape {}", to_string(kind_),
                                 to_string(a.shape())));
  }
  const auto matrix = a.matrix();
  if (!matrix) {
    throw ValueError(fmt::format(
        "{} needs a matrix's entries, and this operator is a function; make a Preconditioner from "
        "a matrix of your own, and pass it as M",
        to_string(kind_)));
  }
  if (kind_ == Precond::ic0 || kind_ == Precond::fsai) {
    if (const auto asymmetry = explain_asymmetry(a, to_string(kind_))) {
      throw linalg::LinAlgError(*asymmetry + "; try ilu0");
    }
  }
  if (kept && a.shape() == this->shape() && a.device() == this->device() &&
      kept->refresh(*matrix)) {
    --generation_;
  } else {
    kept.reset();
    this->reshape(a.shape(), a.device());
    kept = make(*matrix);
    kept->refresh(*matrix);
  }
  if (!method_) {
    const csr::Matrix entries = matrix->entries();
    FixedRows<T>::follow(penalties_, entries, survey_diagonal<T>(entries).penalties);
  }
  approximation_ = std::move(kept);
}

template <class T>
const Approximation<T>& PreconditionerState<T>::current() const {
  if (!approximation_) throw ValueError("this preconditioner's last update failed");
  return *approximation_;
}

template <class T>
ApproximationPointer<T> PreconditionerState<T>::make(const SparseOperator<T>& a) const {
  switch (kind_) {
    case Precond::jacobi: return make_jacobi<T>(a.entries(), method_ == linalg::Method::minres);
    case Precond::block_jacobi: return make_block_jacobi<T>(a.entries(), options_.block_size);
    case Precond::chebyshev: return make_chebyshev(a, options_.degree);
    case Precond::fsai: return make_fsai<T>(a.entries());
    default: return make_triangular_factors<T>(a.entries(), kind_, options_.shift);
  }
}

}  // namespace detail

namespace linalg {

template <detail::Scalar T>
Preconditioner<T>::Preconditioner(const LinearOperator<T>& a, Precond kind,
                                  const PrecondOptions& options)
    : Preconditioner(
          std::make_shared<detail::PreconditionerState<T>>(a.implementation(), kind, options)) {}

template <detail::Scalar T>
Preconditioner<T>::Preconditioner(std::shared_ptr<detail::PreconditionerState<T>> state)
    : LinearOperator<T>(detail::Unchecked{}, state), state_(std::move(state)) {}

template <detail::Scalar T>
void Preconditioner<T>::update(const LinearOperator<T>& a) {
  state_->update(a.implementation());
}

template <detail::Scalar T>
Precond Preconditioner<T>::kind() const {
  return state_->kind();
}

}  // namespace linalg

#define CUSK_INSTANTIATE(T)                      \
  template class detail::PreconditionerState<T>; \
  template class linalg::Preconditioner<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
