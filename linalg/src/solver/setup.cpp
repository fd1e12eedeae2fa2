#include "solver/setup.hpp"

#include <algorithm>

#include <cusk/core/stream.hpp>
#include <cusk/internal/trace.hpp>

#include "base/stopwatch.hpp"
#include "direct/preconditioner.hpp"
#include "solver/agreement.hpp"
#include "solver/catalogue.hpp"
#include "solver/hints.hpp"
#include "solver/options.hpp"
#include "solver/users_preconditioner.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

std::vector<std::string> options_read_by(Method method) {
  const auto& names = row_of(method).options;
  return {names.begin(), names.end()};
}

// Drops the method if what it is made of has changed.
void follow_fixed_rows(Parts& parts, const csr::Matrix& a, const DiagonalSurvey& diagonal) {
  const bool is_plain =
      parts.choice.precond == Precond::none && parts.choice.method != Method::direct;
  if (FixedRows::follow(parts.penalties, a, diagonal.penalties, is_plain)) parts.method.reset();
  const bool minds_lone_rows = !is_plain && !needs_hermitian(parts.choice.method) && !parts.adjoint;
  FixedRows::follow(parts.lone_rows, a, minds_lone_rows ? diagonal.lone_rows : std::nullopt);
}

// A null vector that was found may differ from the last one, which the method has recorded.
void follow_null_space(Parts& parts, const Choice& choice, const Operator& a,
                       linalg::NullSpace null_space) {
  if (choice.null_vector || parts.choice.null_vector) {
    parts.method.reset();
    parts.projection.reset();
  }
  if (choice.null_vector) null_space = linalg::NullSpace(*choice.null_vector);
  if (choice.has_constant_null_space) null_space = linalg::NullSpace::constant();
  if (null_space.empty()) {
    parts.projection.reset();
  } else if (!parts.projection) {
    parts.projection.emplace(null_space, a.dtype(), a.shape()[0], a.device(), a.space());
  }
}

void drop_preconditioner(Parts& parts) {
  parts.method.reset();
  parts.preconditioner = parts.fitted = nullptr;
}

}  // namespace

void Setup::update(const SharedOperator& a, bool keeps_preconditioner) {
  const Stopwatch stopwatch;
  if (optional_names_) {
    require_agreement(a->space(), options_);
    require_hints_fit(options_.hints, *a);
  } else {
    options_ = resolved(options_, *a);
    optional_names_ = optional_names(options_);
  }
  require_solvable(*a, options_);
  a_ = a;
  keeps_preconditioner_ = keeps_preconditioner;
  if (!keeps_preconditioner && parts_ && parts_->preconditioner &&
      parts_->preconditioner->impl().has_aged()) {
    // It is then set up even if A is as it was. The recording would keep its old memory.
    preconditioner_is_old_ = true;
    parts_->method.reset();
  }
  refresh();
  Stream::current(a_->device()).synchronize();
  setup_ms_ = stopwatch.elapsed_ms();
}

void Setup::run_together(const Space& among, const std::function<void()>& call) {
  among.together([&] {
    if (among.any(std::exchange(was_cut_short_, among.is_distributed()))) {
      parts_.reset();
      keeps_preconditioner_ = preconditioner_is_old_ = false;
      ruled_out_ = RuledOut::nothing;
      kind_.reset();
      refusals_.clear();
    }
    call();
    was_cut_short_ = false;
  });
}

// Nothing shows that a dense matrix was written, and new penalty rows or column norms would mislead
// the tests.
void Setup::begin_solve() {
  unused_ = optional_names_.value();
  recoveries_.clear();
  has_just_ruled_out_ = false;
  if (!parts_ || a_->as_sparse() != nullptr) return;
  if (parts_->inverse_column_norms) {
    refresh();
  } else if (const auto dense = is_plain_system() ? a_->matrix() : nullptr) {
    const DiagonalSurvey diagonal = survey_diagonal(dense->entries());
    parts_->conditioning = {.is_dominant = diagonal.is_dominant};
    if (parts_->penalties || diagonal.penalties) refresh();
  }
}

bool Setup::catch_up() { return !a_->is_function() && refresh() != Change::none; }

const Parts& Setup::prepare() {
  if (!parts_) refresh(true);
  Parts& parts = *parts_;
  if (!parts.method || generation_of(parts, *a_, options_) != parts.recorded_generation) {
    require_solvable(*a_, options_);
    make_method(parts, *a_, options_);
  }
  parts.fitted = parts.preconditioner;
  if (const auto m = as_preconditioner(options_.M)) {
    if (a_->is_function()) parts.penalties = m->penalties();
    if (m->fingerprint() == parts.fingerprint) parts.fitted = m;
  }
  // Least squares' test relies on A's norm, and only a sparse matrix shows when it has changed.
  if (parts.adjoint && a_->as_sparse() == nullptr) parts.scales.reset();
  if (!parts.scales) parts.scales = measure_scales(parts, options_.damp);
  return parts;
}

bool Setup::can_recover(Failure failure) const {
  if (!parts_ || !parts_->fitted) return false;
  if (failure == Failure::slow) return parts_->fitted->impl().can_recover(failure);
  const bool may_replace =
      preconditioner_is_old_ || (parts_->preconditioner && options_.precond == Precond::automatic &&
                                 failure != Failure::imprecise);
  return parts_->fitted->impl().can_recover(failure) ||
         (may_replace &&
          (parts_->strength() == Strength::multilevel || parts_->fitted->traits().is_coupled));
}

void Setup::recover(Failure failure) {
  note_used(describe().used);
  keeps_preconditioner_ = false;
  if (preconditioner_is_old_) {
    recoveries_.emplace_back(
        "The preconditioner that was kept has failed, so it was set up anew for A's present "
        "values");
    refresh(true);
  } else if (parts_->fitted->impl().can_recover(failure)) {
    // Taken out, so that an exception cannot leave them half changed.
    std::unique_ptr<Parts> parts = std::move(parts_);
    parts->method.reset();
    parts->conditioning = {.is_dominant = parts->conditioning.is_dominant,
                           .rows = parts->conditioning.rows};
    recoveries_.push_back(parts->fitted->recover(failure));
    parts_ = std::move(parts);
  } else {
    const Precond kind = parts_->choice.precond;
    recoveries_.push_back(
        (is_coupled(kind) ? "The preconditioner " + to_string(kind) : "The multigrid cycle") +
        " diverged or stalled, so the solve went on without it");
    ruled_out_ = is_coupled(kind) ? RuledOut::coupled_kinds : RuledOut::multigrid;
    has_just_ruled_out_ = true;
    refresh(true);
  }
}

void Setup::conclude(linalg::Report& last_run) {
  using linalg::Status;
  Description description = describe();
  note_used(description.used);
  last_run.factored_on = description.factored_on;
  last_run.nested = std::move(description.nested);
  // A preconditioner whose solve was only stopped early may well have been cured.
  const bool was_stopped =
      last_run.status == Status::iteration_limit || last_run.status == Status::cancelled;
  const bool was_in_vain =
      !recoveries_.empty() && !last_run.converged() && (!was_stopped || has_just_ruled_out_);
  std::unique_ptr<Parts> parts = std::move(parts_);
  std::vector<std::string> changes;
  if (was_in_vain) {
    parts->method.reset();
    parts->conditioning.levels.reset();
  }
  if (parts->fitted) {
    changes = parts->fitted->conclude(
        {last_run.iterations, std::log10(last_run.history.front() / last_run.history.back()),
         was_in_vain});
  }
  // Without the parts, the next solve or update chooses again.
  if (std::exchange(has_just_ruled_out_, false) && was_in_vain) {
    ruled_out_ = RuledOut::nothing;
  } else {
    parts_ = std::move(parts);
  }
  std::ranges::move(std::exchange(recoveries_, {}), std::back_inserter(changes));
  last_run.adjustments.insert(last_run.adjustments.begin(), changes.begin(), changes.end());
}

Description Setup::describe() const {
  if (!parts_) return {};
  Description all = parts_->preconditioner ? parts_->preconditioner->describe() : Description{};
  for (const Method method : {options_.method, parts_->choice.method}) {
    std::ranges::copy(options_read_by(method), std::back_inserter(all.used));
  }
  return all;
}

void Setup::note_used(const std::vector<std::string>& names) {
  std::erase_if(unused_,
                [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
}

// An attempt that could not be set up has read its options too.
std::vector<std::string> Setup::unused_options(const linalg::Report& report) {
  note_used(options_read_by(options_.method));
  note_used(options_read_by(report.method));
  for (const linalg::Attempt& attempt : report.attempts) {
    note_used(options_read_by(attempt.method));
    if (attempt.precond != Precond::user) note_used(row_of(attempt.precond).reads());
  }
  return unused_;
}

linalg::Hierarchy Setup::hierarchy() {
  // Setting up would take all ranks, and one may ask alone.
  if (!parts_ && !space().is_distributed()) refresh();
  return parts_ && parts_->preconditioner ? parts_->preconditioner->impl().hierarchy()
                                          : linalg::Hierarchy{};
}

bool Setup::move_to(AttemptKind kind) {
  kind_ = kind;
  keeps_preconditioner_ = false;
  return try_refresh(true).has_value();
}

void Setup::start_over() {
  if (kind_) parts_.reset();
  kind_.reset();
}

Change Setup::refresh(bool rebuilds_preconditioner) {
  std::optional<Change> change = try_refresh(rebuilds_preconditioner);
  while (!change) change = try_refresh(true);
  return *change;
}

// What the solver chose in place of the usual may refuse A, and the usual is then next. So may a
// coupled kind that it chose, and it then chooses again.
std::optional<Change> Setup::try_refresh(bool rebuilds_preconditioner) {
  under_way_.reset();
  try {
    Change change = Change::none;
    space().recoverably([&] { change = refresh_parts(rebuilds_preconditioner); });
    return change;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    if (space().any(!under_way_)) throw;
    const bool was_coupled = options_.precond == Precond::automatic &&
                             is_coupled(under_way_->precond) &&
                             !space().any(dynamic_cast<const ValueError*>(&error) != nullptr);
    if (under_way_->kind == AttemptKind::usual && !was_coupled) throw;
    parts_.reset();  // A rank that had finished still has them.
    const bool lacks_memory = dynamic_cast<const OutOfMemoryError*>(&error) != nullptr;
    const linalg::Attempt attempt{
        .method = under_way_->method,
        .precond = under_way_->precond,
        .status = lacks_memory ? linalg::Status::out_of_memory : linalg::Status::breakdown,
        .reason = error.what()};
    if (was_coupled) {
      refusals_.emplace_back(std::nullopt, attempt);
      ruled_out_ = RuledOut::coupled_kinds;
      return std::nullopt;
    }
    // The allowance for small factors is the solver's own, and no failure.
    if (under_way_->kind != AttemptKind::small_direct) {
      refusals_.emplace_back(under_way_->kind, attempt);
    }
    kind_ = AttemptKind::usual;
    return std::nullopt;
  }
}

// Keeps what outlasts a change of pattern, and frees the rest before A is packed.
std::unique_ptr<Parts> Setup::for_new_pattern(std::unique_ptr<Parts> old, bool same_space) const {
  auto parts = std::make_unique<Parts>(Parts{FastOperator(a_, false)});
  if (same_space) {
    parts->choice = old->choice;
    parts->projection = old->projection;
    parts->column_scales = old->column_scales;
    // Old factors would take memory beside the new ones, and help nothing.
    if (keeps_preconditioner_ || old->choice.method != Method::direct) {
      parts->preconditioner = old->preconditioner;
    }
  }
  old.reset();
  parts->fast = FastOperator(a_);
  return parts;
}

Change Setup::refresh_parts(bool rebuilds_preconditioner) {
  const Phase phase("solver set-up");
  // Taken out, so that an exception cannot leave them half refreshed.
  std::unique_ptr<Parts> parts = std::move(parts_);
  const bool fits = parts && parts->fast.shape() == a_->shape() &&
                    parts->fast.device() == a_->device() &&
                    parts->fast.space().ranks == space().ranks;
  const bool same_space = !space().any(!fits);
  const Change change = same_space ? parts->fast.refresh(*a_) : Change::pattern;
  if (parts && rebuilds_preconditioner) drop_preconditioner(*parts);
  if (change == Change::pattern) {
    const bool starts_afresh = parts && !rebuilds_preconditioner && a_->as_sparse() != nullptr;
    if (starts_afresh) ruled_out_ = RuledOut::nothing;
    if (starts_afresh || (parts && !same_space)) kind_.reset();
    parts = for_new_pattern(std::move(parts), same_space);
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
        keeps_preconditioner_ &&
        (parts->preconditioner || (parts->column_scales && !parts->inverse_column_norms));
    if (!parts->method) make_method(*parts, *a_, options_);
  }
  parts_ = std::move(parts);
  return change;
}

Choice Setup::choose_for_square(Parts& parts, const MatrixInfo& matrix) {
  Circumstances given{matrix.matrix() ? &matrix : nullptr, ruled_out_};
  if (const auto m = as_preconditioner(options_.M)) {
    parts.fingerprint =
        matrix.matrix() ? std::optional(fingerprint_of(matrix.entries(), space())) : std::nullopt;
    given.traits_of_m = m->traits();
    // One of another matrix may be far from A's inverse.
    if (m->fingerprint() != parts.fingerprint) {
      given.traits_of_m->strength = Strength::weak;
      given.traits_of_m->leaves_constant_alone = false;
    }
  }
  const Choice usual = choose(options_, given);
  return options_.method == Method::automatic ? choose_for(kind_, usual, options_, given.matrix)
                                              : usual;
}

// Drops the method if what it is made of has changed.
void Setup::refresh_square(Parts& parts) {
  const MatrixInfo matrix(*a_, parts.fast.packed());
  Choice choice = choose_for_square(parts, matrix);
  under_way_ = choice;
  // A composed preconditioner knows its traits only once its children are set up.
  const auto suit_method = [&](Choice& made) {
    if (options_.method != Method::automatic || !parts.preconditioner ||
        made.precond != parts.choice.precond) {
      return;
    }
    made.method = suited_to(parts.preconditioner->traits(), made.method);
  };
  suit_method(choice);
  const bool has_new_sign =
      parts.preconditioner && is_cg(choice.method) && matrix.matrix() &&
      matrix.diagonal().is_negative() != (parts.preconditioner->traits().sign == Sign::negative);
  const bool keeps = keeps_preconditioner_ && parts.preconditioner &&
                     choice.method == parts.choice.method && !has_new_sign;
  if (keeps) choice.precond = parts.choice.precond;
  if (!choice.makes_the_same(parts.choice)) parts.method.reset();
  // A NaN in A is left for the solve to report.
  const bool is_direct = choice.method == Method::direct;
  const bool wants_none = is_direct
                              ? matrix.matrix() && matrix.matrix()->find_non_finite()
                              : choice.precond == Precond::none || choice.precond == Precond::user;
  if (parts.preconditioner && (wants_none || choice.method != parts.choice.method ||
                               choice.precond != parts.choice.precond)) {
    drop_preconditioner(parts);
  }
  follow_null_space(parts, choice, *a_, options_.null_space);
  parts.choice = choice;

  if (parts.preconditioner) {
    if (!keeps) parts.preconditioner->set_up(matrix);
  } else if (!wants_none) {
    parts.method.reset();
    parts.preconditioner = new_preconditioner(parts, matrix);
    suit_method(parts.choice);
  }
  if (matrix.matrix()) follow_fixed_rows(parts, matrix.entries(), matrix.diagonal());
  parts.conditioning = {.is_dominant = matrix.matrix() && matrix.is_dominant(),
                        .rows = matrix.row_survey_so_far()};
}

std::shared_ptr<PreconditionerNode> Setup::new_preconditioner(const Parts& parts,
                                                              const MatrixInfo& matrix) const {
  const Choice& choice = parts.choice;
  if (choice.method == Method::direct) {
    if (!matrix.matrix()) {
      throw ValueError("a direct solve needs a matrix's entries, and this operator is a function");
    }
    const auto make =
        [dtype = a_->dtype(), is_lenient = options_.method == Method::automatic || parts.projection,
         limit = memory_limit_for(choice, options_)] { return make_lu(dtype, is_lenient, limit); };
    return std::make_shared<PreconditionerNode>("direct", std::vector<std::string>{}, make, matrix);
  }
  PreconditionerSpec spec{.name = {},
                          .dtype = a_->dtype(),
                          .options = options_,
                          .is_solvers_own = true,
                          .must_be_positive = choice.method == Method::minres};
  spec.options.precond = choice.precond;
  return make_preconditioner(std::move(spec), matrix);
}

void Setup::refresh_least_squares(Parts& parts) const {
  parts.choice = choose(options_, {});
  if (parts.adjoint) {
    parts.adjoint->refresh(*a_->as_sparse());
  } else {
    parts.adjoint.emplace(*a_, parts.fast);
  }
  const bool minds_penalties = is_plain_system() && options_.method != Method::least_squares;
  if (const auto matrix = minds_penalties ? a_->matrix() : nullptr) {
    follow_fixed_rows(parts, matrix->entries(), survey_diagonal(matrix->entries(), space()));
  }
  refresh_column_scales(parts, *a_, options_, keeps_preconditioner_);
}

}  // namespace cusk::detail
