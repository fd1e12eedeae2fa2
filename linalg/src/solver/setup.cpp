#include "solver/setup.hpp"

#include <algorithm>

#include <cusk/core/stream.hpp>
#include <cusk/internal/trace.hpp>

#include "accuracy/vectors.hpp"
#include "operator/vector_kernels.hpp"
#include "solver/agreement.hpp"
#include "solver/catalogue.hpp"
#include "solver/stopwatch.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

// An update's temporaries come on top of the method's vectors, which the first set-up had yet to
// make. Taking as much now spares it a call to the driver.
template <class T>
void leave_room_for_update(const Operator<T>& a, const Parts<T>& parts) {
  const auto matrix = a.matrix();
  if (!matrix) return;
  const ReductionScratch for_checks(a.device(), matrix->entries().nnz());
  const bool needs_vector = parts.adjoint || parts.lone_rows || parts.penalties;
  const Buffer for_norms_or_guess(needs_vector ? sizeof(T) * a.shape()[1] : 0, a.device());
  if (!parts.preconditioner) return;
  try {
    std::vector<Buffer> blocks;
    for (const std::size_t bytes : parts.preconditioner->current().update_blocks()) {
      // With slack, since the pool will cut them up in another order.
      blocks.emplace_back(bytes + bytes / 16, a.device());
    }
  } catch (const OutOfMemoryError&) {
    // There is room to solve, and there may never be an update.
    return;
  }
}

// What outlasts a change of pattern.
template <class T>
void carry_over(const Parts<T>& old, Parts<T>& kept, bool keeps_factors) {
  kept.choice = old.choice;
  kept.projection = old.projection;
  kept.preconditioner = old.preconditioner;
  if (keeps_factors) kept.inverse = old.inverse;
  kept.column_scales = old.column_scales;
}

}  // namespace

template <class T>
Setup<T>::Setup(const linalg::LinearOperator<T>& a, linalg::SolverOptions options)
    : a_(a), options_(std::move(options)), special_options_(special_options(options_)) {}

template <class T>
void Setup<T>::update(const linalg::LinearOperator<T>& a, bool keeps_preconditioner) {
  require_solvable(a, options_);
  require_agreement(a.implementation().space(), options_);
  const Stopwatch stopwatch;
  a_ = a;
  keeps_preconditioner_ = keeps_preconditioner;
  refresh(!keeps_preconditioner && upkeep_.take_rebuild());
  Stream::current(a_.device()).synchronize();
  setup_ms_ = stopwatch.elapsed_ms();
}

template <class T>
void Setup<T>::forget_all() {
  parts_.reset();
  keeps_preconditioner_ = preconditioner_is_old_ = false;
  upkeep_ = {};
  rung_.reset();
  refusals_.clear();
}

template <class T>
bool Setup<T>::catch_up() {
  return !a_.implementation().is_function() && refresh() != Change::none;
}

template <class T>
void Setup<T>::catch_up_with_scales() {
  const Operator<T>& a = a_.implementation();
  if (parts_ && parts_->inverse_column_norms && a.as_sparse() == nullptr) {
    refresh();
    return;
  }
  const auto dense = parts_ && a.as_sparse() == nullptr && is_plain_system() ? a.matrix() : nullptr;
  if (!dense) return;
  const DiagonalSurvey diagonal = survey_diagonal<T>(dense->entries());
  parts_->conditioning = {.is_dominant = diagonal.is_dominant};
  if (parts_->penalties || diagonal.penalties) refresh();
}

template <class T>
const Parts<T>& Setup<T>::prepare() {
  if (upkeep_.take_going_back() || !parts_) refresh(true);
  const Operator<T>& a = a_.implementation();
  const auto m = preconditioner_of(*parts_, options_);
  if (!parts_->method || generation_of(a_, m) != parts_->recorded_generation) {
    require_solvable(a_, options_);
    make_method(*parts_, a_, options_);
  }
  if (a.is_function() && m) {
    const auto* ours = dynamic_cast<const PreconditionerState<T>*>(&m->implementation());
    if (ours != nullptr) parts_->penalties = ours->penalties();
  }
  // Least squares' test relies on A's norm, and only a sparse matrix shows when it has changed.
  if (parts_->adjoint && a.as_sparse() == nullptr) parts_->scales.reset();
  if (!parts_->scales) parts_->scales = measure_scales(*parts_, options_.damp);
  return *parts_;
}

template <class T>
bool Setup<T>::can_strengthen(Caution most) const {
  if (options_.precond != Precond::automatic) most = std::min(most, Caution::plain_aggregates);
  return parts_ && parts_->choice.precond == Precond::amg && upkeep_.can_strengthen(most);
}

template <class T>
void Setup<T>::strengthen(Caution least) {
  upkeep_.strengthen(least);
  keeps_preconditioner_ = false;
  refresh(true);
}

template <class T>
void Setup<T>::complete(linalg::Report& report) {
  if (report.precond == Precond::amg) {
    upkeep_.watch(report, options_.precond_options.rebuild_factor);
  }
  const std::vector<std::string> changes = upkeep_.take_adjustments();
  report.adjustments.insert(report.adjustments.begin(), changes.begin(), changes.end());
  if (parts_ && parts_->inverse) report.factored_on = parts_->inverse->factored_on();
}

template <class T>
std::vector<std::string> Setup<T>::unused_options(const linalg::Report& report) const {
  std::vector<std::string> unused = special_options_;
  cross_off(unused, options_.method);
  cross_off(unused, report.method);
  cross_off(unused, report.precond);
  for (const linalg::Attempt& attempt : report.attempts) {
    cross_off(unused, attempt.method);
    cross_off(unused, attempt.precond);
  }
  // A multigrid that has failed is not among the attempts.
  if (caution() == Caution::no_multigrid) cross_off(unused, Precond::amg);
  return unused;
}

template <class T>
linalg::Hierarchy Setup<T>::hierarchy() {
  // Setting up would take all ranks, and one may ask alone.
  if (!parts_ && !space().is_spread()) refresh();
  return parts_ && parts_->preconditioner ? parts_->preconditioner->current().hierarchy()
                                          : linalg::Hierarchy{};
}

template <class T>
bool Setup<T>::move_to(Rung rung) {
  rung_ = rung;
  keeps_preconditioner_ = false;
  upkeep_.take_going_back();
  return try_refresh(true).has_value();
}

template <class T>
void Setup<T>::start_over() {
  if (rung_) parts_.reset();
  rung_.reset();
}

template <class T>
Change Setup<T>::refresh(bool rebuilds_preconditioner) {
  const std::optional<Change> change = try_refresh(rebuilds_preconditioner);
  return change ? *change : refresh_parts(true);
}

// What the solver chose in place of the usual may refuse A, and the usual is then next.
template <class T>
std::optional<Change> Setup<T>::try_refresh(bool rebuilds_preconditioner) {
  under_way_.reset();
  try {
    Change change = Change::none;
    space().recoverably([&] { change = refresh_parts(rebuilds_preconditioner); });
    return change;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    if (space().any(!under_way_) || under_way_->rung == Rung::usual) throw;
    parts_.reset();  // A rank that had finished still has them.
    const bool lacks_memory = dynamic_cast<const OutOfMemoryError*>(&error) != nullptr;
    const linalg::Attempt attempt{
        .method = under_way_->method,
        .precond = under_way_->precond,
        .status = lacks_memory ? linalg::Status::out_of_memory : linalg::Status::breakdown,
        .reason = error.what()};
    // The allowance for small factors is the solver's own, and no failure.
    if (under_way_->rung != Rung::small_direct) refusals_.emplace_back(under_way_->rung, attempt);
    rung_ = Rung::usual;
    return std::nullopt;
  }
}

template <class T>
Change Setup<T>::refresh_parts(bool rebuilds_preconditioner) {
  const Phase phase("solver set-up");
  // Taken out, so that an exception cannot leave them half refreshed.
  std::unique_ptr<Parts<T>> parts = std::move(parts_);
  const bool fits = parts && parts->fast.shape() == a_.shape() &&
                    parts->fast.device() == a_.device() &&
                    parts->fast.space().ranks == space().ranks;
  const bool same_space = !space().any(!fits);
  const Change change = same_space ? parts->fast.refresh(a_.implementation()) : Change::pattern;
  if (parts && rebuilds_preconditioner) {
    parts->method.reset();
    parts->preconditioner.reset();
  }
  if (change == Change::pattern) {
    ++pattern_number_;
    const bool starts_afresh =
        parts && !rebuilds_preconditioner && a_.implementation().as_sparse() != nullptr;
    if (starts_afresh) upkeep_.forget_failures();
    if (starts_afresh || (parts && !same_space)) rung_.reset();
    Parts<T> kept{FastOperator<T>(a_, false)};
    if (same_space) carry_over(*parts, kept, keeps_preconditioner_);
    parts.reset();
    kept.fast = FastOperator<T>(a_);
    parts = std::make_unique<Parts<T>>(std::move(kept));
  }
  if (change != Change::none || rebuilds_preconditioner ||
      (preconditioner_is_old_ && !keeps_preconditioner_)) {
    parts->scales.reset();
    parts->conditioning = {};
    if (is_least_squares(options_.method)) {
      refresh_least_squares(*parts);
    } else {
      refresh_square(*parts);
    }
    preconditioner_is_old_ =
        keeps_preconditioner_ && (parts->preconditioner || parts->inverse ||
                                  (parts->column_scales && !parts->inverse_column_norms));
    if (!parts->method) {
      make_method(*parts, a_, options_);
      leave_room_for_update(a_.implementation(), *parts);
    }
  }
  parts_ = std::move(parts);
  return change;
}

// Drops the method if what it is made of has changed.
template <class T>
void Setup<T>::refresh_square(Parts<T>& parts) {
  using Loan = Inspection<T>::Loan;
  const Operator<T>& a = a_.implementation();
  const Inspection<T> matrix(a, a.as_sparse() != nullptr
                                    ? std::optional(Loan{parts.fast.own_slices(), pattern_number_})
                                    : std::nullopt);
  const Inspection<T>* entries = matrix.has_entries() ? &matrix : nullptr;
  Choice choice = choose(options_, entries, upkeep_.caution() == Caution::no_multigrid);
  if (options_.method == Method::automatic) choice = choose_on(rung_, choice, options_, entries);
  under_way_ = choice;
  const bool keeps = keeps_preconditioner_ && parts.preconditioner &&
                     choice.method == parts.choice.method &&
                     choice.is_negative == parts.choice.is_negative;
  if (keeps) choice.precond = parts.choice.precond;
  if (!choice.makes_the_same(parts.choice)) parts.method.reset();
  if (choice.method != parts.choice.method || choice.precond != parts.choice.precond) {
    parts.preconditioner.reset();
  }
  parts.choice = choice;

  if (matrix.has_entries()) follow_fixed_rows(parts, matrix.entries(), matrix.diagonal());
  const linalg::NullSpace null_space =
      choice.has_constant_null_space ? linalg::NullSpace::constant() : options_.null_space;
  if (null_space.empty()) {
    parts.projection.reset();
  } else if (!parts.projection) {
    parts.projection.emplace(null_space, a_.shape(0), a_.device(), space());
  }
  refresh_inverse(parts, matrix);
  if (parts.preconditioner) {
    const int64_t generation = parts.preconditioner->generation();
    if (!keeps) parts.preconditioner->update(matrix);
    upkeep_.note_setup(parts.preconditioner->generation() != generation);
  } else if (choice.precond != Precond::none && choice.precond != Precond::user) {
    parts.preconditioner = std::make_shared<PreconditionerState<T>>(
        matrix, choice.precond, options_.precond_options, options_.near_null_space, choice.method,
        upkeep_.caution());
    upkeep_.note_setup(true);
  }
  parts.conditioning = {.is_dominant = matrix.has_entries() && matrix.is_dominant(),
                        .rows = matrix.row_survey_so_far()};
  const auto& rows = parts.conditioning.rows;
  const auto weak_links = rows ? std::optional(rows->weak_links) : std::nullopt;
  if (upkeep_.is_fresh()) weak_links_ = weak_links;
  levels_follow_jumps_ = !keeps && weak_links && weak_links == weak_links_;
}

// A NaN in A is left for the solve to report.
template <class T>
void Setup<T>::refresh_inverse(Parts<T>& parts, const Inspection<T>& matrix) const {
  const bool is_automatic = options_.method == Method::automatic;
  if (parts.choice.method != Method::direct ||
      (matrix.has_entries() && matrix.matrix().find_non_finite())) {
    if (std::exchange(parts.inverse, nullptr)) parts.method.reset();
  } else if (!parts.inverse) {
    parts.method.reset();
    parts.inverse = make_inverse(matrix.given(), is_automatic || parts.projection,
                                 memory_limit_for(parts.choice, options_));
  } else if (!keeps_preconditioner_) {
    parts.inverse->refactor(matrix.given());
  }
}

template <class T>
void Setup<T>::follow_fixed_rows(Parts<T>& parts, const csr::Matrix& a,
                                 const DiagonalSurvey& diagonal) const {
  const bool is_plain =
      parts.choice.precond == Precond::none && parts.choice.method != Method::direct;
  if (FixedRows<T>::follow(parts.penalties, a, diagonal.penalties, is_plain)) parts.method.reset();
  const bool minds_lone_rows = !is_plain && !needs_hermitian(parts.choice.method) && !parts.adjoint;
  FixedRows<T>::follow(parts.lone_rows, a, minds_lone_rows ? diagonal.lone_rows : std::nullopt);
}

template <class T>
void Setup<T>::refresh_least_squares(Parts<T>& parts) const {
  parts.choice = choose<T>(options_, nullptr);
  if (parts.adjoint) {
    parts.adjoint->refresh(*a_.implementation().as_sparse());
  } else {
    parts.adjoint.emplace(a_, parts.fast);
  }
  const bool is_automatic = options_.method == Method::least_squares;
  const bool minds_penalties = is_plain_system() && !is_automatic;
  if (const auto matrix = minds_penalties ? a_.implementation().matrix() : nullptr) {
    follow_fixed_rows(parts, matrix->entries(), survey_diagonal<T>(matrix->entries(), space()));
  }
  refresh_column_scales(parts);
}

template <class T>
void Setup<T>::refresh_column_scales(Parts<T>& parts) const {
  const bool is_automatic = options_.method == Method::least_squares;
  const bool is_named = parts.choice.precond == Precond::jacobi;
  if (is_named && !is_automatic && keeps_preconditioner_ && parts.column_scales) return;
  const Shape& whole = a_.implementation().whole_shape();
  // Scaling a wide matrix's columns would change which x has the least norm.
  const bool may_choose = options_.precond == Precond::automatic &&
                          parts.choice.precond == Precond::none && !parts.penalties &&
                          (whole[0] >= whole[1] || options_.damp != 0);
  const auto norms =
      is_automatic || is_named || may_choose ? parts.adjoint->row_norms() : std::nullopt;
  if (is_named && !norms) {
    throw ValueError("jacobi needs a matrix's entries, and this operator is a function");
  }
  bool chooses = norms && (is_automatic || !is_named);
  if (chooses) {
    parts.span_of_column_norms = accuracy::span_of<Real<T>>(*norms, space(), options_.damp);
    // A named method's test of the gradient overlooks small columns only beyond this span.
    chooses = is_automatic || parts.span_of_column_norms > 1 / std::sqrt(default_rtol<T>);
  }
  const bool scales = chooses || is_named;
  if (scales != parts.column_scales.has_value()) {
    parts.method.reset();
    parts.column_scales.reset();
    if (scales) parts.column_scales = empty<T>(a_.shape(1), a_.device());
  }
  parts.inverse_column_norms.reset();
  if (scales) invert_norms(norms.value(), options_.damp, parts.column_scales.value());
  if (chooses) parts.inverse_column_norms = parts.column_scales.value().copy();
}

#define CUSK_INSTANTIATE(T) template class Setup<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
