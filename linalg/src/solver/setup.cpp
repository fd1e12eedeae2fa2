#include "solver/setup.hpp"

#include <algorithm>
#include <cmath>

#include <cusk/core/stream.hpp>
#include <cusk/sparse/reductions.hpp>

#include "operator/vector_kernels.hpp"
#include "precond/state.hpp"
#include "solver/problems.hpp"
#include "solver/stopwatch.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

template <class T>
KrylovPointer<T> method_for(Method method, const Problem<T>& problem,
                            const linalg::SolverOptions& options) {
  const auto within_rows = [&](int64_t count) {
    return static_cast<int>(std::clamp<int64_t>(problem.a.shape()[0], 1, count));
  };
  switch (method) {
    case Method::minres: return make_minres(problem);
    case Method::gmres: return make_gmres(problem, within_rows(options.restart), false);
    case Method::fgmres: return make_gmres(problem, within_rows(options.restart), true);
    case Method::bicgstab: return make_bicgstab(problem);
    case Method::idr: return make_idr(problem, within_rows(options.shadow_vectors));
    case Method::lsqr: return make_lsqr(problem);
    case Method::lsmr: return make_lsmr(problem);
    default: return make_cg(problem, method == Method::fcg);
  }
}

// An update's temporaries come on top of the method's vectors, which the first set-up had yet to
// make. Taking as much now spares it a call to the driver.
template <class T>
void leave_room_for_update(const Operator<T>& a, const Parts<T>& parts) {
  const auto matrix = a.matrix();
  if (!matrix) return;
  const ReductionScratch for_checks(a.device(), matrix->entries().nnz());
  const bool needs_vector = parts.column_scales || parts.lone_rows || parts.penalties;
  const Buffer for_norms_or_guess(needs_vector ? sizeof(T) * a.shape()[1] : 0, a.device());
}

// A few power steps, which approach the 2-norm from below.
template <class T>
double estimate_norm(const FastOperator<T>& a, const FastOperator<T>& adjoint,
                     const Krylov<T>& method) {
  const Array<T>& v = method.iterate();
  const Array<T> u = method.residual()(slice(a.shape()[0]));
  const auto normalize = [&](const Array<T>& vector) {
    const double norm = norm_of<T>(method.scratch(), vector);
    if (std::isnormal(norm)) scale<T>(1 / norm, vector, vector);
    return norm;
  };
  fill_at_random(v);
  double norm = normalize(v);
  for (int step = 0; step < 3; ++step) {
    a.apply(v, u);
    normalize(u);
    adjoint.apply(u, v);
    norm = normalize(v);
  }
  return norm;
}

}  // namespace

template <class T>
Setup<T>::Setup(const linalg::LinearOperator<T>& a, linalg::SolverOptions options)
    : a_(a), options_(std::move(options)) {
  update(a, false);
}

template <class T>
void Setup<T>::update(const linalg::LinearOperator<T>& a, bool keeps_preconditioner) {
  require_solvable(a, options_);
  const Stopwatch stopwatch;
  a_ = a;
  keeps_preconditioner_ = keeps_preconditioner;
  refresh();
  Stream::current(a_.device()).synchronize();
  setup_ms_ = stopwatch.elapsed_ms();
}

template <class T>
bool Setup<T>::catch_up() {
  return !a_.implementation().is_function() && refresh() != Change::none;
}

template <class T>
const Parts<T>& Setup<T>::prepare() {
  if (!parts_) refresh();
  const auto* m = preconditioner(*parts_);
  if (!parts_->method ||
      (m != nullptr && m->implementation().generation() != parts_->recorded_generation)) {
    require_solvable(a_, options_);
    make_method(*parts_);
  }
  const Operator<T>& a = a_.implementation();
  if (a.is_function() && m != nullptr) {
    const auto* ours = dynamic_cast<const PreconditionerState<T>*>(&m->implementation());
    if (ours != nullptr) parts_->penalties = ours->penalties();
  }
  // Least squares' test relies on A's norm, and only a sparse matrix shows when it has changed.
  if (parts_->adjoint && a.as_sparse() == nullptr) parts_->scales.reset();
  if (!parts_->scales) parts_->scales = measure_scales(*parts_);
  return *parts_;
}

template <class T>
Change Setup<T>::refresh() {
  // Taken out, so that an exception cannot leave them half refreshed.
  std::unique_ptr<Parts<T>> parts = std::move(parts_);
  const bool same_space =
      parts && parts->fast.shape() == a_.shape() && parts->fast.device() == a_.device();
  const Change change = same_space ? parts->fast.refresh(a_.implementation()) : Change::pattern;
  if (change == Change::pattern) {
    Parts<T> kept{FastOperator<T>(a_, false)};
    if (same_space) {
      kept.choice = parts->choice;
      kept.projection = parts->projection;
      kept.preconditioner = parts->preconditioner;
      kept.column_scales = parts->column_scales;
    }
    parts.reset();
    kept.fast = FastOperator<T>(a_);
    parts = std::make_unique<Parts<T>>(std::move(kept));
  }
  if (change != Change::none || (preconditioner_is_old_ && !keeps_preconditioner_)) {
    parts->scales.reset();
    if (is_least_squares(options_.method)) {
      refresh_least_squares(*parts);
    } else {
      refresh_square(*parts);
    }
    preconditioner_is_old_ =
        keeps_preconditioner_ && (parts->preconditioner || parts->column_scales);
    if (!parts->method) {
      make_method(*parts);
      leave_room_for_update(a_.implementation(), *parts);
    }
  }
  parts_ = std::move(parts);
  return change;
}

// Drops the method if what it is made of has changed.
template <class T>
void Setup<T>::refresh_square(Parts<T>& parts) const {
  const auto matrix = a_.implementation().matrix();
  const DiagonalSurvey diagonal = matrix ? survey_diagonal<T>(matrix->entries()) : DiagonalSurvey{};
  Choice choice = choose(options_, matrix.get(), diagonal);
  const bool keeps =
      keeps_preconditioner_ && parts.preconditioner && choice.method == parts.choice.method;
  if (keeps) choice.precond = parts.choice.precond;
  if (choice != std::exchange(parts.choice, choice)) {
    parts.method.reset();
    parts.preconditioner.reset();
  }

  if (matrix) {
    const csr::Matrix entries = matrix->entries();
    const bool is_plain = choice.precond == Precond::none;
    if (FixedRows<T>::follow(parts.penalties, entries, diagonal.penalties, is_plain)) {
      parts.method.reset();
    }
    FixedRows<T>::follow(
        parts.lone_rows, entries,
        is_plain || needs_hermitian(choice.method) ? std::nullopt : diagonal.lone_rows);
  }
  if (!options_.null_space.empty() && !parts.projection) {
    parts.projection.emplace(options_.null_space, a_.shape(0), a_.device());
  }
  if (parts.preconditioner) {
    if (!keeps) parts.preconditioner->update(a_);
  } else if (choice.precond != Precond::none && choice.precond != Precond::user) {
    parts.preconditioner.emplace(std::make_shared<PreconditionerState<T>>(
        a_.implementation(), choice.precond, options_.precond_options, choice.method));
  }
}

template <class T>
void Setup<T>::refresh_least_squares(Parts<T>& parts) const {
  parts.choice = choose<T>(options_, nullptr, {});
  if (parts.adjoint) {
    parts.adjoint->refresh(*a_.implementation().as_sparse());
  } else {
    parts.adjoint.emplace(a_);
  }
  const bool is_plain_system = a_.shape(0) == a_.shape(1) && options_.damp == 0;
  if (const auto matrix = is_plain_system ? a_.implementation().matrix() : nullptr) {
    const csr::Matrix entries = matrix->entries();
    if (FixedRows<T>::follow(parts.penalties, entries, survey_diagonal<T>(entries).penalties,
                             parts.choice.precond == Precond::none)) {
      parts.method.reset();
    }
  }
  if (parts.choice.precond != Precond::jacobi || (keeps_preconditioner_ && parts.column_scales)) {
    return;
  }
  const auto columns = parts.adjoint->exact().matrix();
  if (!columns) {
    throw ValueError("jacobi needs a matrix's entries, and this operator is a function");
  }
  if (!parts.column_scales) parts.column_scales = empty<T>(a_.shape(1), a_.device());
  invert_norms(Array<const Real<T>>(csr::norm(columns->entries(), {.axis = 1})), options_.damp,
               *parts.column_scales);
}

template <class T>
const linalg::LinearOperator<T>* Setup<T>::preconditioner(const Parts<T>& parts) const {
  return parts.preconditioner ? &*parts.preconditioner : users_preconditioner<T>(options_);
}

template <class T>
void Setup<T>::make_method(Parts<T>& parts) const {
  parts.method.reset();
  const auto* m = preconditioner(parts);
  Problem<T> problem{parts.fast};
  if (parts.adjoint) {
    std::optional<std::pair<FastOperator<T>, FastOperator<T>>> both;
    if (m != nullptr) {
      both.emplace(FastOperator<T>(*m, false), FastOperator<T>(m->adjoint(), false));
    }
    const auto weights = parts.penalties ? parts.penalties->weights() : std::nullopt;
    if (const auto factors = weights ? weights : parts.column_scales) {
      const auto apply = [scales = *factors](const Array<const T>& x, const Array<T>& y) {
        multiply_elements<T>(scales, x, y);
      };
      const FastOperator<T> scaling({a_.shape(1), a_.shape(1)}, a_.device(), apply, true);
      both.emplace(scaling, scaling);
    }
    problem = least_squares_problem(parts.fast, parts.adjoint->fast(), options_.damp, both);
  } else if (m != nullptr) {
    problem.m = preconditioning_by(*m);
  } else if (parts.penalties) {
    problem.m.diagonal = parts.penalties->weights();
  }
  if (parts.projection) problem = projected(problem, *parts.projection);
  KrylovPointer<T> method = method_for(parts.choice.method, problem, options_);
  method->record();
  parts.method = std::move(method);
  parts.recorded_generation = m != nullptr ? m->implementation().generation() : 0;
}

template <class T>
typename Parts<T>::Scales Setup<T>::measure_scales(const Parts<T>& parts) const {
  // CG squares nothing of A's size, and our own preconditioners take that size out.
  if (is_cg(parts.choice.method) || parts.preconditioner) return {};
  const Krylov<T>& method = *parts.method;
  const Problem<T>& problem = method.problem();
  Array<T> v = method.iterate();
  fill_at_random(v);
  const double before = norm_of<T>(method.scratch(), v);
  if (!parts.adjoint && !problem.m.is_identity()) {
    v = method.spare(0);
    if (problem.m.general) problem.m.general->apply(method.iterate(), v);
    if (problem.m.diagonal) multiply_elements<T>(*problem.m.diagonal, method.iterate(), v);
  }
  problem.a.apply(v, method.residual());
  const double size = norm_of<T>(method.scratch(), method.residual()) / before;
  constexpr double reach = sizeof(Real<T>) == 4 ? 0x1p120 : 0x1p1000;
  const double gain =
      std::isnormal(size) ? std::clamp(scale_towards_one(size), 1 / reach, reach) : 1;
  if (!parts.adjoint) return {gain};
  return {gain,
          std::hypot(estimate_norm(parts.fast, parts.adjoint->fast(), method), options_.damp)};
}

#define CUSK_INSTANTIATE(T) template class Setup<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
