#include "solver/error_estimate.hpp"

#include <algorithm>
#include <cmath>

#include <cusk/internal/trace.hpp>

#include "base/vector_kernels.hpp"
#include "solver/accuracy/materials.hpp"
#include "solver/accuracy/vectors.hpp"

namespace cusk::detail {
namespace {

// Factors miss only modes that are below their own rounding, and a cycle on a diffusion follows its
// jumps. Both get this margin in place of the contrast.
constexpr double margin_of_strong = 100;

// A coupled kind's estimate takes in each material by itself, so a moderate contrast needs no
// margin, and one that its cycles follow needs little.
double margin_of_coupled(const Fields& fields) {
  constexpr int moderate_span = 16;
  return std::max({1.0, std::min(4.0, std::ldexp(1.0, fields.followed_span - moderate_span)),
                   std::ldexp(1.0, fields.other_span - moderate_span)});
}

// What a cycle is taken to amplify until a solve shows more.
constexpr double usual_amplification_of_cycle = 3;

// Above this, a weak preconditioner's own residual is not taken as the last word.
constexpr double well_conditioned = 1000;

// Factors reach twice the precision in a step or two, so they can afford a far smaller scale. A
// looser tolerance lets more of a decaying x count as zero.
accuracy::LeastScale least_scale_for(DType dtype, double tolerance, bool has_factors) {
  const double looseness = std::max(1.0, tolerance / default_rtol(dtype));
  return {.of_neighbours = has_factors ? 1000 * epsilon_for(dtype) : 1e-3,
          .of_largest = has_factors ? 1e-28 : std::min(1e-12 * std::pow(looseness, 1.5), 1e-3)};
}

}  // namespace

ErrorEstimator::ErrorEstimator(const Setup& setup, const Parts& parts, const Vector& b,
                               double tolerance)
    : setup_(setup),
      parts_(parts),
      method_(*parts.method),
      known_(parts.conditioning),
      b_(b),
      epsilon_(epsilon_for(b.dtype)),
      bound_(error_bound_for(b.dtype, tolerance)),
      least_scale_(least_scale_for(b.dtype, tolerance, has_factors())),
      matrix_(a().matrix()) {
  // A field may be far smaller than the terms that drive it, like the flux through clay.
  if (parts.fitted && parts.fitted->traits().is_coupled) {
    least_scale_.of_neighbours = std::pow(epsilon_, 2.0 / 3);
  }
}

bool ErrorEstimator::wants_measurement() const {
  if (is_strong() || known_.is_dominant || known_.has_measured_amplification) return false;
  // Only CG's Ritz values show a spectrum that falls off faster than the steps are counted.
  return !is_cg(parts_.choice.method) || known_.amplification == 0 ||
         known_.amplification > well_conditioned;
}

// CG takes about sqrt(condition) / 2 steps to divide the residual by e, and no method takes fewer.
void ErrorEstimator::learn_from(const std::vector<double>& history,
                                std::optional<double> condition) {
  const double gain = std::log(history.front() / std::ranges::min(history));
  if (!(gain > 1)) return;
  const double products = (parts_.choice.method == linalg::Method::bicgstab ? 2.0 : 1.0) *
                          static_cast<double>(history.size() - 1);
  known_.amplification = std::max(
      {known_.amplification, 1.0, std::pow(2 * products / gain, 2), condition.value_or(0)});
}

void ErrorEstimator::learn_from(const Vector& correction) {
  if (largest_error_ == 0) return;
  const auto sizes = empty<double>(correction.size(), correction.device());
  accuracy::take_magnitudes(correction, sizes);
  const double measured = accuracy::largest_of(sizes, a().space()) / largest_error_;
  known_.amplification = std::max({known_.amplification, 1.0, measured});
  known_.has_measured_amplification = true;
}

double ErrorEstimator::amplification() const {
  if (has_factors()) return 1;
  if (has_levels()) return std::max(known_.amplification, usual_amplification_of_cycle);
  if (known_.is_dominant && parts_.choice.precond == linalg::Precond::jacobi) {
    return 1 / (1 - dominant_coupling);
  }
  // Without evidence, that of a chain of so many unknowns.
  const auto rows = static_cast<double>(a().whole_shape()[0]);
  return std::max(known_.amplification,
                  wants_measurement() ? rows * rows : 1 / (1 - dominant_coupling));
}

const LevelFacts& ErrorEstimator::levels() const {
  if (!known_.levels) known_.levels = parts_.fitted->impl().level_facts();
  return *known_.levels;
}

const accuracy::Subsystems& ErrorEstimator::subsystems() const {
  if (!known_.subsystems) {
    const Phase phase("subsystems");
    known_.subsystems.emplace(*matrix_);
  }
  return *known_.subsystems;
}

bool ErrorEstimator::has_jumps_below_rounding() const {
  return subsystems().contrast().ratio > std::min(1e9, 1e-3 / epsilon_);
}

Array<double> ErrorEstimator::scales_of(const Vector& x) const {
  return subsystems().scales(x, b_, least_scale_).of_unknowns;
}

auto ErrorEstimator::margin_for_fields() const -> std::optional<Margin> {
  if (!known_.connectivity) {
    const int64_t longest_row = known_.rows ? known_.rows->longest : 0;
    known_.connectivity = accuracy::connectivity_of(*matrix_, longest_row, 1);
  }
  if (!known_.connectivity->is_one_piece || levels().fields.may_hide_jumps) return std::nullopt;
  // No cycle follows a jump that nears the precision.
  if (std::ldexp(std::pow(epsilon_, 2.0 / 3), levels().fields.followed_span) > 1) {
    return std::nullopt;
  }
  const double margin = margin_of_coupled(levels().fields);
  return Margin{margin, margin <= well_conditioned};
}

// From the survey of the rows, which set-up has made anyway.
auto ErrorEstimator::margin_at_hand() const -> std::optional<Margin> {
  if (has_factors()) {
    // Factors see a mode below their own rounding only in proportion.
    const double sensitivity = sensitivity_.value_or(0);
    if (sensitivity * rounding_of_factors() <= 0.01) return Margin{margin_of_strong, true};
    const double noise = sensitivity * epsilon_ * epsilon_;
    return Margin{std::clamp(bound_ / (100 * noise), margin_of_strong, 1e10), true};
  }
  if (known_.is_dominant) return Margin{1, true};
  if (is_coupled()) return margin_for_fields();
  if (has_levels() && levels().is_rescaled) return std::nullopt;
  const int64_t known_null_vectors = parts_.projection ? parts_.projection->count() : 0;
  if (!has_levels() || !known_.rows ||
      levels().null_pivots > std::min<int64_t>(known_null_vectors, 1)) {
    return std::nullopt;
  }
  const RowSurvey& rows = *known_.rows;
  if (levels().may_be_scaled && rows.coupled_span <= 1) return std::nullopt;
  const double span = std::ldexp(1.0, std::max(rows.coupled_span, 0));
  // Scaling both sides to a unit diagonal leaves only the root of a jump in the entries.
  const double weakest =
      std::max(rows.weakest_entry, known_.connectivity ? known_.connectivity->weakest_link : 0);
  double contrast = std::max(span, 1 / (margin_of_strong * weakest * weakest));
  // A scalar coarsening follows the weak links of a diffusion.
  if (is_cg(parts_.choice.method) && levels().is_scalar && levels().follows_jumps &&
      !setup_.has_old_preconditioner()) {
    if (levels().constant || (!rows.has_negative_row_sum && rows.largest_coupling <= 2)) {
      return Margin{std::min(contrast, margin_of_strong), true};
    }
    // Finite elements have some entries of the other sign, and a diagonal that nobody has evened.
    if (rows.mean_coupling <= 2 && rows.coupled_span > 2) {
      contrast = std::min(contrast, std::max(span, margin_of_strong));
    }
  }
  return Margin{contrast, contrast <= well_conditioned};
}

void ErrorEstimator::precondition() {
  const Vector& r = method_.residual();

  const double norm = norm_of(method_.scratch(), r);
  factor_ = norm == 0 ? 1 : 1 / scale_towards_one(norm);
  scale(1 / factor_, r, method_.iterate());
  if (const auto& weights = method_.problem().row_weights) {
    multiply_elements(*weights, method_.iterate(), method_.iterate());
  }
  method_.problem().m.apply(method_.iterate(), method_.spare(0));
  if (has_fitted_m() || norm == 0) return;
  // Any other M may approximate any multiple of the inverse.
  parts_.fast.apply(method_.spare(0), method_.iterate());
  factor_ = norm / norm_of(method_.scratch(), method_.iterate());
}

void ErrorEstimator::write_preconditioned(const Vector& z) const {
  scale(factor_, method_.spare(0), z);
}

double ErrorEstimator::rounding_of_factors() const {
  return a().as_sparse() != nullptr ? epsilon_of<double> : epsilon_;
}

double ErrorEstimator::sensitivity(const Vector& x, double harmless, double of_neighbours) {
  if (!matrix_) return 0;
  const Vector& v = method_.iterate();
  const Vector& r = method_.residual();
  double largest = 0;
  // One draw may miss a slow mode.
  for (const int seed : {1, 3}) {
    fill_at_random(v, seed);
    multiply_elements(x, v, v);
    parts_.fast.apply(v, r);
    fill_at_random(v, seed + 1);
    multiply_elements(v, r, r);
    if (parts_.penalties) parts_.penalties->select(false, r, r);
    if (parts_.projection) parts_.projection->remove_from(r);
    double size = INFINITY;
    if (has_fitted_m()) {
      precondition();
      size = accuracy::relative_size(method_.scratch(), matrix_->entries(), method_.spare(0),
                                     factor_, x, harmless)
                 .local;
    }
    if (size > harmless) {
      const accuracy::Scales scales =
          subsystems().scales(x, b_, {of_neighbours, least_scale_.of_largest});
      size = accuracy::largest_ratio(errors(subsystems().row_sizes()), scales.of_unknowns,
                                     a().space());
    }
    largest = std::max(largest, size);
  }
  return largest;
}

// Returns whether the estimate must be made again. Another x of the same A is probed only if it
// could come near to trouble.
bool ErrorEstimator::probes_factors(const Vector& x) {
  const double harmless =
      std::min(0.01 / rounding_of_factors(), bound_ / (100 * epsilon_ * epsilon_));
  if (sensitivity_ || known_.sensitivity.value_or(INFINITY) < harmless / 1e4) return false;
  const Vector r = method_.residual().copy();
  known_.sensitivity = sensitivity_ = sensitivity(x, harmless, least_scale_.of_neighbours);
  method_.residual().assign(r);
  // The probes have overwritten M r too.
  return true;
}

ErrorEstimate ErrorEstimator::operator()(const Vector& x) {
  const Phase phase("error estimate");
  largest_error_ = 0;
  if (!matrix_) return estimate_for_function(x);
  const ErrorEstimate estimate = estimate_for_matrix(x);
  return estimate.passes() && has_factors() && probes_factors(x) ? estimate_for_matrix(x)
                                                                 : estimate;
}

// CG's own M r comes from its recurrence, which is compared with the true residual only in norm. So
// it serves only if every row is large enough to show in that norm, and no link is very weak.
std::optional<ErrorEstimate> ErrorEstimator::from_last_step(const Vector& x) {
  if (!has_levels() || is_coupled() || !known_.rows) return std::nullopt;
  const RowSurvey& rows = *known_.rows;
  if (rows.has_fixed_rows || rows.coupled_span > 16 || rows.weakest_entry < 1e-7) {
    return std::nullopt;
  }
  const Phase phase("error estimate");
  const std::optional<Margin> margin = margin_at_hand();
  if (!margin || !method_.recall_preconditioned()) return std::nullopt;
  const double enough = bound_ / (amplification() * margin->factor);
  const double size =
      accuracy::relative_size(method_.scratch(), matrix_->entries(), method_.spare(0), 1, x, enough)
          .local;
  return size <= enough ? std::optional(judged(size, enough)) : std::nullopt;
}

ErrorEstimate ErrorEstimator::estimate_for_matrix(const Vector& x) {
  if (!has_fitted_m()) return estimate_by_subsystem(x);
  precondition();
  if (is_coupled()) return estimate_by_field(x);
  // A hierarchical basis's higher unknowns are small corrections, which have no scale of their own.
  if (has_levels() && levels().constant) {
    multiply_elements(*levels().constant, method_.spare(0), method_.spare(0));
  }
  return estimate_with_margin(x);
}

// A few more steps cost less than the subsystems. Those are for a field or a part that is about
// zero, and so needs a scale from its neighbours.
ErrorEstimate ErrorEstimator::estimate_by_field(const Vector& x) {
  const std::optional<Margin> margin = margin_at_hand();
  if (!margin || !margin->is_final) return estimate_by_subsystem(x);
  const double enough = enough_with(margin);
  const accuracy::RelativeSize size =
      accuracy::relative_size_by_material(*matrix_, levels().fields, method_.spare(0), factor_, x);
  if (size.local <= 1000 * enough) return judged(size.local, enough);
  return size.overall > std::max(enough, epsilon_) ? judged(size.overall, enough)
                                                   : estimate_by_subsystem(x);
}

// Returns whether the margin at hand has shrunk.
bool ErrorEstimator::discounts_stray_entries(const Margin& margin) {
  if (margin.is_final || known_.connectivity ||
      known_.rows.value().weakest_entry >= accuracy::firm_link) {
    return false;
  }
  known_.connectivity = accuracy::connectivity_of(*matrix_, known_.rows.value().longest);
  return margin_at_hand().value().factor < margin.factor;
}

double ErrorEstimator::enough_with(const std::optional<Margin>& margin) const {
  const double at_hand = margin ? bound_ / (amplification() * margin->factor) : 0;
  const bool is_final = margin && margin->is_final;
  return is_final || !known_.subsystems ? at_hand
                                        : std::max(at_hand, enough_for(subsystems().contrast()));
}

ErrorEstimate ErrorEstimator::estimate_with_margin(const Vector& x) {
  const std::optional<Margin> margin = margin_at_hand();
  const bool is_final = margin && margin->is_final;
  if (wants_measurement() || (!margin && !known_.subsystems)) return estimate_by_subsystem(x);
  const double enough = enough_with(margin);
  const bool may_discount = margin && !has_factors();
  if (may_discount && enough < epsilon_ && discounts_stray_entries(*margin)) {
    return estimate_with_margin(x);
  }
  const accuracy::RelativeSize size = accuracy::relative_size(method_.scratch(), matrix_->entries(),
                                                              method_.spare(0), factor_, x, enough);
  if (size.local <= enough) return judged(size.local, enough);
  if (may_discount && discounts_stray_entries(*margin)) return estimate_with_margin(x);
  // Within one firmly linked body, only a jump can give a part its own scale, and by no more than
  // it.
  if (is_final && is_cg(parts_.choice.method) && known_.connectivity &&
      known_.connectivity->is_one_piece && size.overall * margin->factor <= enough) {
    return judged(size.overall * margin->factor, enough);
  }
  const bool is_far_off = size.overall > std::max(enough, epsilon_);
  return is_far_off && (is_final || known_.subsystems) ? judged(size.overall, enough)
                                                       : estimate_by_subsystem(x);
}

double ErrorEstimator::enough_for(const accuracy::Contrast& contrast) const {
  const double floor = deepest(contrast.weakest_hold);
  const double enough = std::max(bound_ / (amplification() * contrast.ratio), floor);
  if (!contrast.may_be_hidden && !(has_levels() && levels().is_rescaled_by_guess)) return enough;
  // On a mere suspicion, no deeper than a singular system can follow in double precision.
  return std::min(enough, std::max(floor, 10 * epsilon_of<double>));
}

// Few matrices have a mode much slower than the rounding of their entries, or than their weakest
// hold. For all others, a residual this far down bounds the error, whatever the contrast.
double ErrorEstimator::deepest(double weakest_hold) const {
  return std::min(bound_, 1e-4) * std::min(epsilon_, weakest_hold / 100);
}

// A weak M is in doubt where its margin nears the precision. A cycle is in doubt where it has taken
// more pivots for zero than A's null vectors explain, since it then leaves a mode to the smoother.
bool ErrorEstimator::may_miss_a_mode(double enough) const {
  if (has_factors() || known_.reaches_slow_modes || !known_.subsystems) return false;
  // A coupled kind's cycles each see one block, and not the weak links between parts.
  if (!has_levels() || is_coupled()) {
    return enough <= std::max(deepest(subsystems().contrast().weakest_hold), epsilon_of<double>);
  }
  const int64_t constants = known_.rows && known_.rows->annihilates_constant ? 1 : 0;
  const int64_t null_vectors = parts_.projection ? parts_.projection->count() : constants;
  return levels().null_pivots > null_vectors && has_jumps_below_rounding();
}

ErrorEstimate ErrorEstimator::estimate_by_subsystem(const Vector& x) {
  const accuracy::Subsystems& parts = subsystems();
  const accuracy::Scales scales = parts.scales(x, b_, least_scale_);

  const double floor = deepest(parts.contrast().weakest_hold);
  // The rounding in large rows would otherwise hide the small ones from the method. A singular
  // system would lose its consistency.
  const bool has_dropped =
      !parts_.projection && !has_factors() &&
      accuracy::drop_negligible(method_.residual(), scales.of_rows, floor / 100, a().space());
  if (has_dropped && has_fitted_m()) precondition();
  ErrorEstimate estimate =
      judged(accuracy::largest_ratio(errors(parts.row_sizes()), scales.of_unknowns, a().space()),
             enough_with(margin_at_hand()));
  estimate.is_lenient = true;
  return estimate;
}

// A function shows no links, so only the sizes of its rows tell of a contrast.
ErrorEstimate ErrorEstimator::estimate_for_function(const Vector& x) {
  if (!probed_rows_) probed_rows_ = accuracy::probe_row_sizes(parts_.fast);
  const Space& space = a().space();
  const auto sizes = empty<double>(x.size(), x.device());
  if (parts_.penalties) {
    // They would pass for a contrast.
    const Vector others = method_.iterate();
    others.fill(1);
    parts_.penalties->select(false, others, others);
    accuracy::take_magnitudes(others, sizes);
    multiply_elements(sizes, *probed_rows_, sizes);
  }
  // Rows of one size differ by about this much in the probes.
  constexpr double scatter = 100;
  const double margin =
      std::max(1.0, accuracy::span_of(parts_.penalties ? sizes : *probed_rows_, space) / scatter);
  const double error = accuracy::largest_of(errors(*probed_rows_), space);
  accuracy::take_magnitudes(x, sizes);
  return judged(error == 0 ? 0 : error / accuracy::largest_of(sizes, space),
                bound_ / (amplification() * margin));
}

Array<double> ErrorEstimator::errors(const Array<double>& row_sizes) {
  const auto errors = zeros<double>(row_sizes.size(), row_sizes.device());
  if (!has_fitted_m()) accuracy::raise_errors(errors, 1, method_.residual(), row_sizes);
  if (!has_fitted_m() && parts_.choice.precond == linalg::Precond::user) precondition();
  if (has_fitted_m() || parts_.choice.precond == linalg::Precond::user) {
    accuracy::raise_errors(errors, factor_, method_.spare(0));
  }
  if (wants_measurement()) largest_error_ = accuracy::largest_of(errors, a().space());
  return errors;
}

ErrorEstimate ErrorEstimator::judged(double size, double enough) const {
  // Even the residual of two words is rounded, and refinement settles on that noise.
  const double noise =
      epsilon_ * epsilon_ * (has_factors() ? 0.03 * sensitivity_.value_or(0) : 0.1);
  size = std::max(size, noise);
  const double error = size <= enough ? std::min(amplification() * size, bound_)
                                      : std::min(bound_ * (size / enough), std::max(bound_, 1.0));
  return {.size = size,
          .enough = enough,
          .error = std::max(error, epsilon_ / 2),
          .may_miss_a_mode = may_miss_a_mode(enough)};
}

}  // namespace cusk::detail
