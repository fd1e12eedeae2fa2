#pragma once

#include <memory>
#include <optional>

#include <cusk/linalg/report.hpp>

#include "solver/parts.hpp"

namespace cusk::detail {

/// What a Solver keeps between solves.
class Setup {
 public:
  /// Does no work before the first update().
  Setup(SharedOperator a, linalg::SolverOptions options)
      : a_(std::move(a)), options_(std::move(options)) {}

  /// If this throws, the next call of prepare() sets up again.
  void update(const SharedOperator& a, bool keeps_preconditioner);

  /// Runs a call of the user's on the ranks of `among`. One that fails may leave each rank at
  /// another point, so the next starts afresh.
  void run_together(const Space& among, const std::function<void()>& call);

  /// Before each solve.
  void begin_solve();

  /// Catches up with values written into A since the last update. Returns whether there may have
  /// been any: a dense matrix has no packed copy to compare with.
  bool catch_up();

  /// The parts, complete and ready for a solve, until the next call that sets anything up.
  const Parts& prepare();

  /// After the preconditioner has failed: sets up a safer one. Where the solver chose it, the last
  /// resort is to go on without it.
  bool can_recover(Failure failure) const;
  void recover(Failure failure);

  /// Ends an attempt, with the report of its run since any recovery. Tells the preconditioner how
  /// that went, and adds what the preconditioner is and has changed to the report.
  void conclude(linalg::Report& last_run);

  /// Sets up an attempt of another kind, which lasts until the pattern changes. Returns false if it
  /// refuses A.
  bool move_to(AttemptKind kind);

  /// After all kinds have failed. Takes effect at the next solve or update.
  void start_over();

  /// A coupled kind's refusal names no kind of attempt, since the usual one is still to come.
  using Refusals = std::vector<std::pair<std::optional<AttemptKind>, linalg::Attempt>>;
  Refusals take_refusals() { return std::exchange(refusals_, {}); }

  /// The present method and preconditioner.
  Description describe() const;

  /// The options and hints that nothing has read in the solve of this report.
  std::vector<std::string> unused_options(const linalg::Report& report);

  linalg::Hierarchy hierarchy();

  const Operator& a() const { return *a_; }
  const SharedOperator& shared_a() const { return a_; }
  const Space& space() const { return a_->space(); }
  const linalg::SolverOptions& options() const { return options_; }
  double setup_ms() const { return setup_ms_; }
  bool has_old_preconditioner() const { return preconditioner_is_old_; }

  bool is_busy = false;  ///< In a solve or an update, which a callback must not start again.

 private:
  bool is_plain_system() const { return a_->is_square() && options_.damp == 0; }
  void note_used(const std::vector<std::string>& names);
  Change refresh(bool rebuilds_preconditioner = false);
  std::optional<Change> try_refresh(bool rebuilds_preconditioner);
  std::unique_ptr<Parts> for_new_pattern(std::unique_ptr<Parts> old, bool same_space) const;
  Change refresh_parts(bool rebuilds_preconditioner);
  Choice choose_for_square(Parts& parts, const MatrixInfo& matrix);
  void refresh_square(Parts& parts);
  std::shared_ptr<PreconditionerNode> new_preconditioner(const Parts& parts,
                                                         const MatrixInfo& matrix) const;
  void refresh_least_squares(Parts& parts) const;

  SharedOperator a_;
  linalg::SolverOptions options_;
  std::optional<std::vector<std::string>> optional_names_;  // Once the options are resolved.
  std::unique_ptr<Parts> parts_;
  bool keeps_preconditioner_ = false;
  bool preconditioner_is_old_ = false;
  bool was_cut_short_ = false;
  RuledOut ruled_out_ = RuledOut::nothing;
  double setup_ms_ = 0;
  std::optional<AttemptKind> kind_;  // Without one, the matrix decides.
  std::optional<Choice> under_way_;  // What is being set up.

  // Of the solve in progress.
  Refusals refusals_;
  std::vector<std::string> unused_;
  std::vector<std::string> recoveries_;
  bool has_just_ruled_out_ = false;
};

}  // namespace cusk::detail
