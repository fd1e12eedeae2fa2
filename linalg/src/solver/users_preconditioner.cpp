#include "solver/users_preconditioner.hpp"

#include <fmt/core.h>

#include <cusk/core/stream.hpp>
#include <cusk/linalg/preconditioner.hpp>

#include "solver/catalogue.hpp"
#include "solver/hints.hpp"
#include "solver/options.hpp"

namespace cusk {
namespace detail {
namespace {

std::shared_ptr<UsersPreconditioner> new_preconditioner(const Operator& a,
                                                        const linalg::SolverOptions& given) {
  using linalg::Precond;
  std::shared_ptr<UsersPreconditioner> made;
  a.space().together([&] {
    const linalg::SolverOptions options = resolved(given, a);
    const Precond kind = options.precond;
    if (kind == Precond::automatic || kind == Precond::none || kind == Precond::user) {
      throw ValueError(
          fmt::format("a Preconditioner needs a kind such as jacobi, not {}", to_string(kind)));
    }
    made = std::make_shared<UsersPreconditioner>(options, MatrixInfo(a));
  });
  Stream::current(a.device()).synchronize();
  return made;
}

}  // namespace

UsersPreconditioner::UsersPreconditioner(const linalg::SolverOptions& options, const MatrixInfo& a)
    : PreconditionerNode(to_string(options.precond), row_of(options.precond).reads(),
                         maker_for({{}, a.given().dtype(), options}), a),
      kind_(options.precond),
      hints_(options.hints) {
  note_matrix(a);
}

void UsersPreconditioner::update(const MatrixInfo& a) {
  require_hints_fit(hints_, a.given());
  fingerprint_ = 0;
  set_up(a);
  note_matrix(a);
}

void UsersPreconditioner::note_matrix(const MatrixInfo& a) {
  FixedRows::follow(penalties_, a.entries(), a.diagonal().penalties);
  fingerprint_ = fingerprint_of(a.entries(), space());
}

}  // namespace detail

namespace linalg {

template <detail::Scalar T>
Preconditioner<T>::Preconditioner(const LinearOperator<T>& a, Precond kind,
                                  const PrecondOptions& options, const NullSpace& near_null_space)
    : Preconditioner(
          a, {.precond = kind, .precond_options = options, .near_null_space = near_null_space}) {}

template <detail::Scalar T>
Preconditioner<T>::Preconditioner(const LinearOperator<T>& a, const SolverOptions& options)
    : Preconditioner(detail::new_preconditioner(a.implementation(), options)) {}

template <detail::Scalar T>
Preconditioner<T>::Preconditioner(std::shared_ptr<detail::UsersPreconditioner> node)
    : LinearOperator<T>(detail::Unchecked{}, node), node_(std::move(node)) {}

template <detail::Scalar T>
void Preconditioner<T>::update(const LinearOperator<T>& a) {
  const detail::Operator& given = a.implementation();
  given.space().together([&] { node_->update(detail::MatrixInfo(given)); });
  Stream::current(given.device()).synchronize();
}

template <detail::Scalar T>
Precond Preconditioner<T>::kind() const {
  return node_->kind();
}

template <detail::Scalar T>
Hierarchy Preconditioner<T>::hierarchy() const {
  return node_->impl().hierarchy();
}

#define CUSK_INSTANTIATE(T) template class Preconditioner<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace linalg
}  // namespace cusk
