#pragma once

#include <memory>
#include <optional>

#include "solver/parts.hpp"
#include "solver/upkeep.hpp"

namespace cusk::detail {

/// What a Solver keeps between solves.
template <class T>
class Setup {
 public:
  /// Does no work before the first update().
  Setup(const linalg::LinearOperator<T>& a, linalg::SolverOptions options);

  /// If this throws, the next call of prepare() sets up again.
  void update(const linalg::LinearOperator<T>& a, bool keeps_preconditioner);

  /// Runs a call of the user's on the ranks of `among`. One that fails may leave each rank at
  /// another point, so the next starts afresh.
  template <class Call>
  void run_together(const Space& among, const Call& call) {
    among.together([&] {
      if (among.any(std::exchange(was_cut_short_, among.is_spread()))) forget_all();
      call();
      was_cut_short_ = false;
    });
  }

  /// Catches up with values written into A since the last update. Returns whether there may have
  /// been any: a dense matrix has no snapshot to compare with.
  bool catch_up();

  /// Before each solve. Nothing shows that a dense matrix was written, and new penalty rows or
  /// column norms would mislead the tests.
  void catch_up_with_scales();

  /// The parts, complete and ready for a solve, until the next of those calls.
  const Parts<T>& prepare();

  /// After a cycle has failed: sets up a safer one, where that can be.
  void strengthen(Caution least);
  bool can_strengthen(Caution most = Caution::no_multigrid) const;

  Caution caution() const { return upkeep_.caution(); }

  /// Takes effect at the next solve or update.
  void go_back_to(Caution caution) { upkeep_.go_back_to(caution); }

  /// Sets up another rung, which lasts until the pattern changes. Returns false if it refuses A.
  bool move_to(Rung rung);

  /// After all rungs have failed. Takes effect at the next solve or update.
  void start_over();

  using Refusals = std::vector<std::pair<Rung, linalg::Attempt>>;
  Refusals take_refusals() { return std::exchange(refusals_, {}); }

  /// Notes how fast a solve was, and gives it the changes since the last.
  void complete(linalg::Report& report);

  /// The options that nothing has read in the solve of this report.
  std::vector<std::string> unused_options(const linalg::Report& report) const;

  linalg::Hierarchy hierarchy();

  const linalg::LinearOperator<T>& a() const { return a_; }
  const Space& space() const { return a_.implementation().space(); }
  const linalg::SolverOptions& options() const { return options_; }
  double setup_ms() const { return setup_ms_; }
  bool has_old_preconditioner() const { return preconditioner_is_old_; }

  /// Whether multigrid's aggregates were chosen while A's jumps were where they are now.
  bool levels_follow_jumps() const { return levels_follow_jumps_; }

  bool is_busy = false;  ///< In a solve or an update, which a callback must not start again.

 private:
  bool is_plain_system() const { return a_.implementation().is_square() && options_.damp == 0; }
  void forget_all();
  Change refresh(bool rebuilds_preconditioner = false);
  std::optional<Change> try_refresh(bool rebuilds_preconditioner);
  Change refresh_parts(bool rebuilds_preconditioner);
  void refresh_square(Parts<T>& parts);
  void refresh_inverse(Parts<T>& parts, const Inspection<T>& matrix) const;
  void follow_fixed_rows(Parts<T>& parts, const csr::Matrix& a,
                         const DiagonalSurvey& diagonal) const;
  void refresh_least_squares(Parts<T>& parts) const;
  void refresh_column_scales(Parts<T>& parts) const;

  linalg::LinearOperator<T> a_;
  linalg::SolverOptions options_;
  std::vector<std::string> special_options_;
  std::unique_ptr<Parts<T>> parts_;
  bool keeps_preconditioner_ = false;
  bool preconditioner_is_old_ = false;
  bool was_cut_short_ = false;
  bool levels_follow_jumps_ = false;
  std::optional<std::uint64_t> weak_links_;  // When the aggregates were chosen.
  double setup_ms_ = 0;
  int64_t pattern_number_ = 0;
  Upkeep upkeep_;
  std::optional<Rung> rung_;         // Without one, the matrix decides.
  std::optional<Choice> under_way_;  // What is being set up.
  Refusals refusals_;
};

}  // namespace cusk::detail
