#include "multigrid/recipe.hpp"

namespace cusk::detail::amg {
namespace {

// Spans of the diagonal, in powers of two. Past the first, a float has no room for a solve's
// residuals and the condition number. Past the second, its rounding swamps the modes of stiff
// inclusions.
constexpr int widest_span_for_float = 120;
constexpr int widest_coupled_span_for_float = 34;

// CG multiplies A with the cycle's floats as they are, and that must not overflow.
constexpr int largest_exponent_for_float = 850;

// A smaller level's time goes to launches, not to memory.
constexpr int64_t least_entries_to_narrow = 100'000;

}  // namespace

Format Recipe::format_for(int64_t entries, int height, int width) const {
  if (kind.has_hubs) return {.precision = precision, .is_uneven = true};
  if (kind.is_complex || entries < least_entries_to_narrow) return {precision};
  // Only the constant survives narrow values.
  return {precision, precision.bytes == 4 && !kind.has_vectors, false, height, width};
}

// A second relaxation pays where it is cheap, or where the coarse space leaves it more to do.
// Upwind convection grows with each level, and needs it sooner.
int Recipe::degree_for(int64_t entries, int64_t finest_entries) const {
  // Fewer stages cannot damp the eigenvalues near the imaginary axis.
  if (has_stages) return 4;
  if (kind.is_hierarchical && entries == finest_entries) return degree.value_or(3);
  const bool pays = (is_symmetric ? 5 : 1) * entries < finest_entries ||
                    entries < least_entries_to_narrow || kind.has_vectors;
  return degree.value_or(pays ? 2 : 1);
}

DType Recipe::vector_type() const {
  if (!kind.is_complex) return precision;
  return precision.bytes == 4 ? dtype_of<std::complex<float>>() : dtype_of<std::complex<double>>();
}

// Below about so many rows, a level's exchanges take longer than one device's passes over all of
// it.
int64_t Recipe::most_rows_to_gather(Device device) const {
  // Most of a graph's links may cross ranks, where no aggregate can follow them.
  const int64_t usual = (device.is_cuda() ? 100'000 : 20'000) * int64_t{kind.has_hubs ? 20 : 1};
  return std::max(gather_rows.value_or(usual), coarsest_rows);
}

Thresholds Recipe::thresholds_for(const LevelSize& level) const {
  // Several vectors need larger aggregates, or the coarse matrix would outgrow this one.
  const double share = level.vectors > 1 ? 0.75 : level.is_finest && level.is_decoupled ? 0.6 : 1;
  // A coarse row's many small entries lengthen the next product, and spare no iteration.
  const bool keeps_p_short =
      !level.is_finest && !level.is_decoupled && level.entries >= least_entries_to_narrow;
  return {.strength = share * strength, .filter = keeps_p_short ? 0.3 : 0.2};
}

// Aggregates of under four rows follow a direction, and a P that also spread across it would give
// the next level more entries than the finest has.
bool wants_short_p(int64_t rows, int64_t entries, int64_t aggregates) {
  return entries >= least_entries_to_narrow && rows < 4 * aggregates;
}

Recipe recipe_for(const PreconditionerSpec& spec, SafetyLevel safety, const SystemKind& kind,
                  const RowSurvey& rows, bool is_symmetric) {
  const linalg::PrecondOptions& options = spec.options.precond_options;
  const bool is_safe = safety >= SafetyLevel::safe_smoother;
  const bool is_wide = options.double_precision || is_safe ||
                       rows.largest_exponent > largest_exponent_for_float ||
                       rows.largest_exponent - rows.least_exponent > widest_span_for_float ||
                       rows.coupled_span > widest_coupled_span_for_float;
  // A few steps from a random vector miss the large eigenvalues of a few distorted elements.
  const bool has_elements = kind.is_irregular && rows.mean_coupling > 1.02;
  const bool can_estimate = !has_elements && !kind.has_vectors && !kind.is_complex;
  return {.kind = kind,
          .precision = is_wide ? dtype_of<double>() : dtype_of<float>(),
          .is_symmetric = is_symmetric,
          .smoother = is_safe ? linalg::Smoother::l1_jacobi : options.smoother,
          .degree = is_safe ? std::max<int64_t>(2, options.sweeps.value_or(0)) : options.sweeps,
          .strength = options.strength,
          .coarsest_rows = options.coarsest_rows,
          .smooths_prolongators = safety < SafetyLevel::plain_aggregates,
          .radius = safety != SafetyLevel::none || !is_symmetric ? Recipe::Radius::bound
                    : can_estimate                               ? Recipe::Radius::estimated
                                                                 : Recipe::Radius::least_safe,
          .gather_rows = options.gather_rows,
          .has_stages = kind.upstream_share > 0 && !options.sweeps &&
                        (is_safe || !spec.may_be_rough) &&
                        options.smoother == linalg::Smoother::chebyshev};
}

bool coarsens_enough(int64_t rows, int64_t coarse_rows) {
  return coarse_rows > 0 && static_cast<double>(coarse_rows) <= 0.8 * static_cast<double>(rows);
}

}  // namespace cusk::detail::amg
