// Multigrid as a preconditioner: its options and hints, and when it is set up anew.

#include "multigrid/multigrid.hpp"

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/trace.hpp>

#include "base/scalars.hpp"
#include "base/validation.hpp"
#include "multigrid/coarsening/lower_degree.hpp"
#include "multigrid/coarsening/smoothed_aggregation.hpp"
#include "multigrid/input_scale.hpp"
#include "multigrid/source/coordinate_search.hpp"
#include "multigrid/source/source.hpp"
#include "multigrid/source/waves.hpp"

namespace cusk::detail::amg {
namespace {

void require_usable(const MatrixInfo& a) {
  require_row_survey(a, "amg");
  if (const auto row = a.row_survey().not_finite) {
    throw linalg::LinAlgError(fmt::format(
        "amg cannot use row {}: it holds a NaN or an infinity, or its sum overflows", *row));
  }
  if (const auto row = a.row_survey().zero_diagonal) {
    refuse_pivot("amg", *row, "its diagonal entry is zero, missing or too small");
  }
}

// Beyond so many iterations, the report names the hints that would have spared some.
constexpr int64_t least_iterations_for_advice = 100;

class Multigrid final : public PreconditionerImpl {
 public:
  explicit Multigrid(PreconditionerSpec spec)
      : spec_(std::move(spec)), policy_(options().rebuild_factor) {}

  Change set_up(const MatrixInfo& a) override {
    require_usable(a);
    rows_ = a.given().shape()[0];
    adjoint_.clear();
    if (!follow_pattern(a)) {
      built_.reset();
      search_ = {};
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
    if (!built_ || built_->is_hermitian) return apply(r, z);
    const std::span<const Level> levels = built_->levels->levels();
    if (levels.front().off_diagonal) {
      throw ValueError("across ranks, amg has an adjoint only if A is symmetric or Hermitian");
    }
    if (adjoint_.empty()) adjoint_ = transposed_levels(levels);
    cycle(adjoint_, r, z, true);
  }

  Traits traits() const override {
    return {.strength = Strength::multilevel, .crosses_ranks = true, .leaves_constant_alone = true};
  }

  void describe(Description& description) const override {
    if (built_) {
      std::ranges::copy(built_->source.used_hints(), std::back_inserter(description.used));
    }
  }

  bool can_recover(Failure failure) const override {
    return built_ && (failure == Failure::slow ? may_search() : policy_.can_recover(failure));
  }

  std::string recover(Failure failure) override {
    if (failure == Failure::slow) return search();
    std::string change = policy_.recover(failure, built_->levels->recipe().is_symmetric);
    rebuild();
    return change;
  }

  std::vector<std::string> conclude(const Feedback& feedback) override {
    const SafetyLevel safety = policy_.safety();
    std::vector<std::string> changes = policy_.conclude(feedback);
    if (policy_.safety() != safety) rebuild();
    if (built_ && feedback.iterations >= least_iterations_for_advice && !search_.coordinates) {
      if (auto sentence = advice()) changes.push_back(*std::move(sentence));
    }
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
    return {
        .is_rescaled = source.is_rescaled(),
        .is_rescaled_by_guess = source.is_rescaled() && !source.is_scaled_exactly(),
        .may_be_scaled = source.may_be_scaled(),
        .is_scalar = source.block() == 1 && !source.kind().has_vectors && !source.kind().is_wave,
        .follows_jumps = built_->follows_jumps,
        .null_pivots = built_->space.allreduce(built_->null_pivots.value().count()),
        .constant = source.constant() ? std::optional<Vector>(
                                            csr::converted_values(*source.constant(), spec_.dtype))
                                      : std::nullopt};
  }

 private:
  // All that a rebuild replaces.
  struct Built {
    Source source;
    Space space;
    bool is_hermitian;
    std::uint64_t weak_links;  // Of the values for which the aggregates were chosen.
    bool follows_jumps = true;
    double estimated_coupling = 0;  // A's mean coupling when the spectra were last estimated.
    std::unique_ptr<Levels> levels{};
    std::optional<NullPivots> null_pivots{};
    std::optional<FloatCycle> opened{};

    Array<double> scales{};                  // On the cycle's input and result; see find_scales.
    std::optional<VectorScratch> scratch{};  // If the input must be brought into a float's range.
    UntypedArray inner{};                    // The input, unless the source is plain.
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
    const bool is_symmetric =
        a.is_hermitian() || (a.is_complex() && a.row_survey().is_surely_symmetric);
    return {a.in_double_precision(),
            a.is_complex() ? &a.complex_parts() : nullptr,
            rows_of(packed_.lock()->slices()),
            a.row_survey(),
            is_symmetric,
            a.is_hermitian(),
            is_wave(a, spec_.options.hints.contains("mass")),
            epsilon_for(spec_.dtype),
            a.matrix()->halo()};
  }

  Recipe recipe_of(const Finest& finest, const Source::Given& given) const {
    return recipe_for(spec_, policy_.safety(), built_->source.kind(), finest.rows,
                      given.is_symmetric);
  }

  void take_scale(const Finest& finest) {
    built_->null_pivots = finest.null_pivots;
    built_->scales.assign(asarray({1.0, finest.scale(), finest.scale()}, Device::cpu()));
  }

  void build(const MatrixInfo& a) {
    built_.reset();
    const Space& space = a.given().space();
    const Device device = a.given().device();
    const Source::Given given = given_by(a);
    built_ = std::make_unique<Built>(Built{Source(given, spec_.options, search_.coordinates), space,
                                           given.is_hermitian, given.rows.weak_links});
    Built& built = *built_;
    Source& source = built.source;
    const Finest finest = source.finest(given);
    const Recipe recipe = recipe_of(finest, given);
    built.scales = empty<double>(3, device);
    take_scale(finest);
    std::shared_ptr<const Coarsening> coarsening = smoothed_aggregation(recipe);
    if (auto first = source.take_lower_degree()) {
      coarsening = lower_degree_first(*std::move(first), std::move(coarsening));
    }
    built.levels = std::make_unique<Levels>(recipe, coarsening, finest, source.take_vectors());
    built.estimated_coupling = finest.rows.mean_coupling;
    const int64_t rows = finest.a.rows();
    if (!source.is_plain()) {
      built.inner = allocate(a.is_complex() ? dtype_of<std::complex<double>>() : dtype_of<double>(),
                             rows, device);
    }
    if (spec_.is_solvers_own && source.is_plain()) {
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
    const Source::Given given = given_by(a);
    if (given.is_hermitian != built.is_hermitian || given.is_wave != built.source.kind().is_wave ||
        given.is_symmetric != built.levels->recipe().is_symmetric ||
        (given.parts != nullptr && given.parts->is_turned != built.source.is_turned())) {
      return false;
    }
    const Finest finest = built.source.finest(given);
    if (recipe_of(finest, given) != built.levels->recipe()) return false;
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
    const Source& source = built.source;
    if (!source.is_plain()) source.map_of_input(is_adjoint).enter(r, built.inner);
    const UntypedArray& input = source.is_plain() ? r : built.inner;
    if (built.scratch) find_scales(*built.scratch, input, built.scales);
    run_cycle(levels, input, source.is_plain() ? z : built.inner, built.scales);
    if (!source.is_plain()) source.map_of_result(is_adjoint).leave(built.inner, z);
  }

  bool may_search() const {
    const Source& source = built_->source;
    return !search_.is_done && source.is_decoupled() && source.block() == 3 &&
           !source.is_rescaled() && !source.kind().is_complex && !source.kind().is_wave &&
           built_->is_hermitian;
  }

  std::string search() {
    const std::span<const Level> levels = built_->levels->levels();
    const std::shared_ptr<PackedMatrix> a = packed_.lock();
    const VectorMap map = built_->source.map_of_result(false);
    const Device device = built_->scales.device();
    const Vector x = Vector::empty(spec_.dtype, rows_, device);
    const Vector y = x.empty_like();
    const VectorScratch scratch(device, levels.front().a.rows, built_->space);
    const auto multiply = [&](const Vector& from, const Vector& to) {
      map.leave(from, x);
      a->apply(x, y);
      map.enter(y, to);
    };
    const auto run = [&](const Vector& r, const Vector& z) {
      find_scales(scratch, r, built_->scales);
      run_cycle(levels, r, z, built_->scales);
    };
    search_ = {true, search_for_coordinates(levels.front().a.rows / 3, device, built_->space,
                                            multiply, run)};
    rebuild();
    if (search_.coordinates) {
      return "Multigrid was slow, so it recovered the nodes' coordinates from A, and was set up "
             "anew with their rigid-body modes; the hint coordinates would spare that";
    }
    return "Multigrid was slow, and A did not show its nodes' coordinates; if A is of a solid, "
           "give them as the hint coordinates";
  }

  std::optional<std::string> advice() const {
    const Source& source = built_->source;
    const SystemKind& kind = source.kind();
    if (kind.has_vectors || kind.is_wave || kind.upstream_share > 0 || search_.is_done) {
      return std::nullopt;
    }
    if (source.block() > 1) {
      return "If A is of a solid or a shell, the hint coordinates would spare most iterations";
    }
    // A diffusion's couplings add up to about its diagonal.
    if (built_->estimated_coupling < 1.5) return std::nullopt;
    return "If A has several unknowns at each node, the hints nodes and coordinates may spare "
           "iterations; if it is of high order, the hint prolongator may";
  }

  // For a solid's coordinates, once for each pattern.
  struct Search {
    bool is_done = false;
    std::optional<Array<double>> coordinates{};
  };

  PreconditionerSpec spec_;
  RebuildPolicy policy_;
  Search search_;
  int64_t rows_ = 0;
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
