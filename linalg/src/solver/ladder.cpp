#include "solver/ladder.hpp"

#include <algorithm>
#include <set>

#include "solver/least_squares.hpp"
#include "solver/refinement.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;
using linalg::Report;
using linalg::Status;

// While there is another rung, so many steps must halve the residual.
constexpr int64_t patience = 500;

// The factors of a singular matrix can gain a little at the price of a huge x.
constexpr double least_gain_of_factors = 1e-3;

linalg::Attempt attempt_of(const Report& report) {
  return {report.method,     report.precond,           report.status,
          report.iterations, report.relative_residual, report.reason};
}

template <class T>
class Climb {
 public:
  Climb(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
        const linalg::SolveOptions& options)
      : setup_(setup), b_(b), x_(x), left_(options) {}

  Report run() {
    while (!try_rung(patience) && move_on()) {
    }
    // Where no factors could be had, a method that was only slow is the best there is.
    if (!is_over_ && slow_ && !has_used_factors_ && setup_.move_to(*slow_)) try_rung(INT64_MAX);
    if (!is_over_ && !slow_) setup_.start_over();
    take_refusals();
    if (!latest_) latest_ = std::move(discarded_);
    if (!is_over_) add_what_factors_showed(*latest_);
    latest_->attempts = std::move(attempts_);
    latest_->attempts.erase(latest_->attempts.begin() + latest_place_);
    return *std::move(latest_);
  }

 private:
  // The last method's own diagnosis is a guess beside theirs.
  void add_what_factors_showed(Report& report) const {
    for (const linalg::Attempt& attempt : attempts_) {
      if (attempt.method != Method::direct) continue;
      if (attempt.status == Status::inconsistent) {
        report.status = attempt.status;
        report.reason = attempt.reason;
      } else if (attempt.status == Status::out_of_memory) {
        report.reason += "; LU factors might solve it, but " + attempt.reason;
      }
    }
  }

  void take_refusals() {
    for (auto& [rung, attempt] : setup_.take_refusals()) {
      tried_.insert(rung);
      attempts_.push_back(std::move(attempt));
    }
  }

  // Returns whether the solve is over.
  bool try_rung(int64_t steps_to_halve) {
    const bool is_direct = setup_.prepare().choice.method == Method::direct;
    const Array<T> guess = is_direct ? x_.copy() : Array<T>();
    Outcome outcome = refine(setup_, b_, x_, left_, steps_to_halve, spent_);
    if (outcome.rung == Rung::small_direct) outcome.rung = Rung::direct;
    Report& report = outcome.report;
    take_refusals();
    tried_.insert(outcome.rung);
    attempts_.push_back(attempt_of(report));
    spent_ += report.iterations;
    if (left_.maxiter) *left_.maxiter -= report.iterations;
    const bool must_stop = report.converged() || report.status == Status::cancelled ||
                           left_.maxiter == 0 || outcome.has_bad_input || outcome.is_at_floor;
    has_used_factors_ = has_used_factors_ || outcome.rung == Rung::direct;
    if (is_direct && outcome.rung == Rung::direct && !must_stop &&
        !(report.relative_residual <= least_gain_of_factors * report.history.front())) {
      x_.assign(guess);
      discard(std::move(report));
      return false;
    }
    if (outcome.was_slow && outcome.rung != Rung::direct) slow_ = outcome.rung;
    note_limits(report);
    keep(std::move(report));
    return is_over_ = must_stop;
  }

  void keep(Report report) {
    if (latest_) {
      prepend(*latest_, report);
      report.adjustments.insert(report.adjustments.begin(), latest_->adjustments.begin(),
                                latest_->adjustments.end());
    }
    latest_ = std::move(report);
    latest_place_ = std::ssize(attempts_) - 1;
  }

  void discard(Report report) {
    if (latest_) return;
    report.history.resize(1);
    report.iterations = 0;
    report.relative_residual = report.history.front();
    discarded_ = std::move(report);
    latest_place_ = std::ssize(attempts_) - 1;
  }

  // Incomplete factors do no better than multigrid, and are of no use on an indefinite matrix.
  void note_limits(const Report& report) {
    wants_minres_ = is_cg(report.method) && report.status == Status::not_positive_definite;
    const bool lacks_diagonal = report.precond == Precond::none && has_entries();
    if (report.method != Method::direct && (wants_minres_ || report.method == Method::minres ||
                                            report.precond == Precond::amg || lacks_diagonal)) {
      tried_.insert(Rung::stronger);
    }
  }

  bool has_entries() const { return !setup_.a().implementation().is_function(); }

  bool can_factor() const { return has_entries() && !setup_.space().is_spread(); }

  bool move_on() {
    // A named preconditioner gives way only to factors, and only where it has left x in doubt.
    if (!may_switch(setup_.options())) {
      const bool is_in_doubt = attempts_.back().status == Status::inaccurate || slow_;
      if (!is_in_doubt && !has_used_factors_) return false;
      tried_.insert({Rung::minres, Rung::stronger});
    }
    constexpr Rung rungs[] = {Rung::usual, Rung::minres, Rung::stronger, Rung::direct};
    return std::ranges::any_of(rungs, [this](Rung rung) {
      const bool suits =
          (rung != Rung::minres || wants_minres_) && (rung != Rung::direct || can_factor());
      return suits && tried_.insert(rung).second && setup_.move_to(rung);
    });
  }

  Setup<T>& setup_;
  const Array<const T>& b_;
  const Array<T>& x_;
  linalg::SolveOptions left_;
  int64_t spent_ = 0;
  std::set<Rung> tried_;
  std::vector<linalg::Attempt> attempts_;
  std::optional<Report> latest_;     // That of x.
  std::optional<Report> discarded_;  // For want of any other.
  std::ptrdiff_t latest_place_ = 0;  // Among the attempts.
  std::optional<Rung> slow_;
  bool wants_minres_ = false;
  bool has_used_factors_ = false;
  bool is_over_ = false;
};

}  // namespace

template <class T>
Report climb(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
             const linalg::SolveOptions& options) {
  setup.catch_up_with_scales();
  const Method method = setup.options().method;
  if (method == Method::automatic) return Climb<T>(setup, b, x, options).run();
  if (is_least_squares(method)) return solve_least_squares(setup, b, x, options);
  return refine(setup, b, x, options, INT64_MAX).report;
}

#define CUSK_INSTANTIATE(T)                                                \
  template Report climb(Setup<T>&, const Array<const T>&, const Array<T>&, \
                        const linalg::SolveOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
