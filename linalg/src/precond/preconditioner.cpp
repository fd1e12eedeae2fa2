#include <cmath>

#include <fmt/core.h>

#include <cusk/core/stream.hpp>

#include "operator/spread_operator.hpp"
#include "precond/state.hpp"
#include "solver/agreement.hpp"
#include "solver/diagnosis.hpp"
#include "solver/validation.hpp"

namespace cusk {
namespace detail {

using linalg::Precond;

void validate(const linalg::PrecondOptions& options) {
  require_within("block_size", options.block_size.value_or(1), 1, largest_block);
  require_within("degree", options.degree, 1, 1000);
  require_not_negative("shift", options.shift);
  require_within("sweeps", options.sweeps.value_or(1), 1, most_sweeps);
  require_within("coarsest_rows", options.coarsest_rows, 1, 2000);
  require_within("gather_rows", options.gather_rows.value_or(0), 0, 10'000'000);
  if (std::isnan(options.strength) || options.strength < 0 || options.strength > 1) {
    throw ValueError(fmt::format("strength must be from 0 to 1, but is {}", options.strength));
  }
  if (!(options.rebuild_factor >= 1)) {
    throw ValueError(
        fmt::format("rebuild_factor must be at least 1, but is {}", options.rebuild_factor));
  }
}

void refuse_pivot(Precond kind, int64_t row, std::string_view cause) {
  throw linalg::LinAlgError(
      fmt::format("{} cannot use the pivot of row {}: {}", to_string(kind), row, cause));
}

template <class T>
PreconditionerState<T>::PreconditionerState(const Inspection<T>& a, Precond kind,
                                            const linalg::PrecondOptions& options,
                                            linalg::NullSpace near_null_space,
                                            std::optional<linalg::Method> method, Caution caution)
    : Operator<T>(a.given().shape(), a.given().device(), a.given().space()),
      kind_(kind),
      options_(options),
      near_null_space_(std::move(near_null_space)),
      method_(method),
      caution_(caution) {
  if (kind == Precond::automatic || kind == Precond::none || kind == Precond::user) {
    throw ValueError(
        fmt::format("a Preconditioner needs a kind such as jacobi, not {}", to_string(kind)));
  }
  validate(options);
  update(a);
}

template <class T>
void PreconditionerState<T>::require_suitable(const Inspection<T>& matrix) const {
  const Operator<T>& a = matrix.given();
  if (!a.is_square()) {
    throw ShapeError(fmt::format("{} needs a square matrix, not shape {}", to_string(kind_),
                                 to_string(a.whole_shape())));
  }
  if (!matrix.has_entries()) {
    throw ValueError(fmt::format(
        "{} needs a matrix's entries, and this operator is a function; make a Preconditioner from "
        "a matrix of your own, and pass it as M",
        to_string(kind_)));
  }
  if ((kind_ == Precond::ic0 || kind_ == Precond::fsai) && !matrix.is_hermitian()) {
    if (const auto asymmetry = explain_asymmetry(a, to_string(kind_))) {
      throw linalg::LinAlgError(*asymmetry + "; try ilu0");
    }
  }
}

template <class T>
void PreconditionerState<T>::update(const Inspection<T>& matrix) {
  const Operator<T>& a = matrix.given();
  // Taken out, so that an exception cannot leave it half refreshed.
  ApproximationPointer<T> kept = std::move(approximation_);
  ++generation_;
  require_suitable(matrix);
  // Only multigrid crosses ranks. The others work as block Jacobi.
  const bool is_local = a.as_spread() != nullptr && kind_ != Precond::amg;
  const auto block = is_local ? a.as_spread()->own_block() : nullptr;
  const auto of_block = is_local ? std::optional<Inspection<T>>(*block) : std::nullopt;
  const Inspection<T>& source = of_block ? *of_block : matrix;
  const bool fits = kept && a.shape() == this->shape() && a.device() == this->device() &&
                    a.space().ranks == this->space().ranks;
  const bool is_refreshed = !a.space().any(!fits) && !a.space().any(!kept->refresh(source));
  this->take_shape_of(a);
  if (is_refreshed) {
    --generation_;
  } else {
    kept.reset();
    kept = make(source.matrix());
    kept->refresh(source);
  }
  if (!method_) {
    const DiagonalSurvey& diagonal = matrix.diagonal();
    FixedRows<T>::follow(penalties_, matrix.entries(), diagonal.penalties);
    is_negative_ = diagonal.not_positive && !diagonal.has_both_signs && !diagonal.not_invertible;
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
    case Precond::amg:
      return make_amg<T>(a.entries(), options_, {near_null_space_, caution_, method_});
    default: return make_triangular_factors<T>(a.entries(), kind_, options_.shift);
  }
}

namespace {

template <class T>
auto new_state(const Operator<T>& a, const linalg::SolverOptions& options) {
  std::shared_ptr<PreconditionerState<T>> state;
  a.space().together([&] {
    require_agreement(a.space(), options);
    state = std::make_shared<PreconditionerState<T>>(
        Inspection<T>(a), options.precond, options.precond_options, options.near_null_space);
  });
  Stream::current(a.device()).synchronize();
  return state;
}

}  // namespace
}  // namespace detail

namespace linalg {

template <detail::Scalar T>
Preconditioner<T>::Preconditioner(const LinearOperator<T>& a, Precond kind,
                                  const PrecondOptions& options, const NullSpace& near_null_space)
    : Preconditioner(detail::new_state(
          a.implementation(),
          {.precond = kind, .precond_options = options, .near_null_space = near_null_space})) {}

template <detail::Scalar T>
Preconditioner<T>::Preconditioner(std::shared_ptr<detail::PreconditionerState<T>> state)
    : LinearOperator<T>(detail::Unchecked{}, state), state_(std::move(state)) {}

template <detail::Scalar T>
void Preconditioner<T>::update(const LinearOperator<T>& a) {
  const detail::Operator<T>& given = a.implementation();
  given.space().together([&] { state_->update(detail::Inspection<T>(given)); });
  Stream::current(given.device()).synchronize();
}

template <detail::Scalar T>
Precond Preconditioner<T>::kind() const {
  return state_->kind();
}

template <detail::Scalar T>
Hierarchy Preconditioner<T>::hierarchy() const {
  return state_->current().hierarchy();
}

}  // namespace linalg

#define CUSK_INSTANTIATE(T)                      \
  template class detail::PreconditionerState<T>; \
  template class linalg::Preconditioner<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
