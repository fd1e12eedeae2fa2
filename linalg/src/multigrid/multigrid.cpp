// Multigrid as a preconditioner: its options and hints, and when it is set up anew.

#include "multigrid/multigrid.hpp"

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/trace.hpp>

#include "base/scalars.hpp"
#include "base/validation.hpp"
#include "multigrid/coarsening/smoothed_aggregation.hpp"
#include "multigrid/input_scale.hpp"
#include "multigrid/source.hpp"

namespace cusk::detail::amg {
namespace {

void require_usable(const MatrixInfo& a) {
  if (is_complex_type(a.given().dtype())) {
    throw ValueError("amg takes real matrices, and this one is complex; try jacobi or ilu0");
  }
  if (!a.has_row_survey()) {
    throw ValueError(
        fmt::format("amg takes up to {} rows and entries, but the matrix has {} and {}", INT32_MAX,
                    a.entries().rows(), a.entries().nnz()));
  }
  if (const auto row = a.row_survey().not_finite) {
    throw linalg::LinAlgError(fmt::format(
        "amg cannot use row {}: it holds a NaN or an infinity, or its sum overflows", *row));
  }
  if (const auto row = a.row_survey().zero_diagonal) {
    refuse_pivot("amg", *row, "its diagonal entry is zero, missing or too small");
  }
}

// The coordinates of a solid, whose nodes each have one unknown for each dimension, side by side.
std::optional<UntypedArray> coordinates_of_solid(const linalg::SolverOptions& options,
                                                 const Operator& a) {
  const auto hint = options.hints.find("coordinates");
  if (hint == options.hints.end() || options.hints.contains("nodes") ||
      options.hints.contains("gradient") || !options.near_null_space.empty()) {
    return std::nullopt;
  }
  const UntypedArray& coordinates = hint->second.array().value();
  const int64_t dimensions = coordinates.shape[1];
  const bool fits = options.precond_options.block_size.value_or(dimensions) == dimensions &&
                    !a.space().any(coordinates.size() != a.shape()[0]);
  return fits ? std::optional(coordinates) : std::nullopt;
}

class Multigrid final : public PreconditionerImpl {
 public:
  explicit Multigrid(PreconditionerSpec spec)
      : spec_(std::move(spec)), policy_(options().rebuild_factor) {}

  Change set_up(const MatrixInfo& a) override {
    require_usable(a);
    adjoint_.clear();
    if (!follow_pattern(a)) {
      built_.reset();
      policy_ = RebuildPolicy(options().rebuild_factor);
    }
    if (a.given().whole_shape()[0] == 0) return Change::none;
    if (built_ && !policy_.take_rebuild() && update(a)) return Change::values;
    build(a);
    return Change::pattern;
  }

  void apply(const Vector& r, const Vector& z) const override {
    if (built_) cycle(built_->levels->levels(), r, z, false);
  }

  void apply_adjoint(const Vector& r, const Vector& z) const override {
    if (!built_ || built_->levels->recipe().is_symmetric) return apply(r, z);
    const std::span<const Level> levels = built_->levels->levels();
    if (levels.front().off_diagonal) {
      throw ValueError("across ranks, amg has an adjoint only if A is symmetric");
    }
    if (adjoint_.empty()) adjoint_ = transposed_levels(levels);
    cycle(adjoint_, r, z, true);
  }

  Traits traits() const override {
    return {.strength = Strength::multilevel, .crosses_ranks = true, .leaves_constant_alone = true};
  }

  void describe(Description& description) const override {
    if (built_ && built_->uses_coordinates) description.used.emplace_back("coordinates");
  }

  bool can_recover(Failure failure) const override {
    return built_ && policy_.can_recover(failure);
  }

  std::string recover(Failure failure) override {
    std::string change = policy_.recover(failure, built_->levels->recipe().is_symmetric);
    rebuild();
    return change;
  }

  std::vector<std::string> conclude(const Feedback& feedback) override {
    const SafetyLevel safety = policy_.safety();
    std::vector<std::string> changes = policy_.conclude(feedback);
    if (policy_.safety() != safety) rebuild();
    return changes;
  }

  bool has_aged() const override { return policy_.has_aged(); }

  const FloatCycle* as_float_cycle() const override {
    return built_ && built_->opened ? &*built_->opened : nullptr;
  }

  linalg::Hierarchy hierarchy() const override {
    if (!built_) return {};
    linalg::Hierarchy described = built_->levels->describe();
    described.block_size = built_->source.block();
    described.plan_bytes += built_->source.plan_bytes();
    return described;
  }

  LevelFacts level_facts() const override {
    const Source& source = built_->source;
    return {.is_rescaled = source.scaling().has_value(),
            .is_rescaled_by_guess = source.scaling() && !source.is_scaled_exactly(),
            .may_be_scaled = source.may_be_scaled(),
            .is_scalar = source.block() == 1 && !built_->has_vectors,
            .follows_jumps = built_->follows_jumps,
            .null_pivots = built_->space.allreduce(built_->null_pivots.value().count())};
  }

 private:
  // All that a rebuild replaces.
  struct Built {
    Source source;
    Space space;
    bool uses_coordinates, has_vectors;
    std::uint64_t weak_links;  // Of the values for which the aggregates were chosen.
    bool follows_jumps = true;
    double estimated_coupling = 0;  // A's mean coupling when the spectra were last estimated.
    std::unique_ptr<Levels> levels{};
    std::optional<NullPivots> null_pivots{};
    std::optional<FloatCycle> opened{};

    Array<double> scales{};                  // On the cycle's input and result; see find_scales.
    std::optional<VectorScratch> scratch{};  // If the input must be brought into a float's range.
    UntypedArray scaled{};                   // The input, if A was rescaled.
  };

  const linalg::PrecondOptions& options() const { return spec_.options.precond_options; }

  // Brings the packed matrix up to date, and returns whether it has the pattern that it had.
  bool follow_pattern(const MatrixInfo& a) {
    if (!a.packed() && own_packed_ && own_packed_->refresh(*a.matrix()) != Change::pattern) {
      return true;
    }
    own_packed_.reset();
    if (!a.packed()) own_packed_ = a.matrix()->pack();
    const std::shared_ptr<PackedMatrix>& now = a.packed() ? a.packed() : own_packed_;
    return std::exchange(packed_, now).lock() == now;
  }

  Source::Given given_by(const MatrixInfo& a) const {
    return {a.in_double_precision(), rows_of(packed_.lock()->slices()), a.row_survey(),
            a.is_hermitian(),        epsilon_for(spec_.dtype),          a.matrix()->halo()};
  }

  void take_scale(const Finest& finest) {
    built_->null_pivots = finest.null_pivots;
    built_->scales.assign(asarray({1.0, finest.scale(), finest.scale()}, Device::cpu()));
  }

  void build(const MatrixInfo& a) {
    built_.reset();
    const Space& space = a.given().space();
    const Device device = a.given().device();
    const int64_t rows = a.given().shape()[0];
    const Source::Given given = given_by(a);
    const auto coordinates = coordinates_of_solid(spec_.options, a.given());
    const linalg::NullSpace vectors =
        coordinates ? detail::rigid_body_modes(*coordinates, space) : spec_.options.near_null_space;
    built_ = std::make_unique<Built>(
        Built{Source(given, coordinates ? coordinates->shape[1] : options().block_size, vectors),
              space, coordinates.has_value(), !vectors.empty(), given.rows.weak_links});
    Built& built = *built_;
    const Finest finest = built.source.finest(given);
    const Recipe recipe = recipe_for(options(), policy_.safety(), finest.rows, given.is_symmetric);
    built.scales = empty<double>(3, device);
    take_scale(finest);
    built.levels = std::make_unique<Levels>(recipe, smoothed_aggregation(recipe), finest,
                                            built.source.take_vectors());
    built.estimated_coupling = finest.rows.mean_coupling;
    if (built.source.scaling()) built.scaled = allocate(dtype_of<double>(), rows, device);
    if (spec_.is_solvers_own && !built.source.scaling()) {
      built.opened = open_cycle(built.levels->levels(), built.scales(slice(1, none)));
    } else {
      built.scratch.emplace(device, rows, space);
    }
    policy_.note_set_up(true);
    log_event("multigrid", [&] { return to_string(hierarchy()); });
  }

  // From the packed copy, since the owner of A may have changed or freed it.
  void rebuild() {
    built_.reset();
    adjoint_.clear();
    build(MatrixInfo(*packed_.lock()->unpacked()));
  }

  // Redoes the numbers, or returns false if the new values call for another recipe.
  bool update(const MatrixInfo& a) {
    Built& built = *built_;
    if (a.is_hermitian() != built.levels->recipe().is_symmetric) return false;
    const Source::Given given = given_by(a);
    const Finest finest = built.source.finest(given);
    if (recipe_for(options(), policy_.safety(), finest.rows, given.is_symmetric) !=
        built.levels->recipe()) {
      return false;
    }
    take_scale(finest);
    // A solver notices a spectrum that has outgrown the smoothers. So for one it is estimated again
    // only where that is likely, as after a change of the time step.
    const bool estimates =
        !spec_.is_solvers_own || finest.rows.mean_coupling > 1.02 * built.estimated_coupling;
    built.levels->update(finest, estimates);
    if (estimates) built.estimated_coupling = finest.rows.mean_coupling;
    built.follows_jumps = given.rows.weak_links == built.weak_links;
    policy_.note_set_up(false);
    return true;
  }

  void cycle(std::span<const Level> levels, const Vector& r, const Vector& z,
             bool is_adjoint) const {
    const Built& built = *built_;
    const auto& scaling = built.source.scaling();
    if (scaling) scale_rows(is_adjoint ? scaling->right : scaling->left, false, r, built.scaled);
    const UntypedArray& input = scaling ? built.scaled : r;
    if (built.scratch) find_scales(*built.scratch, input, built.scales);
    run_cycle(levels, input, scaling ? built.scaled : z, built.scales);
    if (scaling) scale_rows(is_adjoint ? scaling->left : scaling->right, false, built.scaled, z);
  }

  PreconditionerSpec spec_;
  RebuildPolicy policy_;
  std::weak_ptr<PackedMatrix> packed_;  // The owner's copy of A, or else own_packed_.
  std::shared_ptr<PackedMatrix> own_packed_;
  std::unique_ptr<Built> built_;
  mutable std::vector<Level> adjoint_;
};

}  // namespace
}  // namespace cusk::detail::amg

std::unique_ptr<cusk::detail::PreconditionerImpl> cusk::detail::make_multigrid(
    const PreconditionerSpec& spec) {
  return std::make_unique<amg::Multigrid>(spec);
}
