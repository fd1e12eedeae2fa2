#include "amg/multigrid.hpp"

#include <algorithm>
#include <numeric>

#include <cusk/core/creation.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/trace.hpp>

#include "amg/blocks.hpp"
#include "amg/smoother.hpp"
#include "solver/stopwatch.hpp"

namespace cusk::detail::amg {
namespace {

using Figures = linalg::Hierarchy::Level;

// A smaller level's time goes to launches, not to memory.
constexpr int64_t least_entries_to_narrow = 100'000;
constexpr double least_coarsening = 0.8;

csr::Matrix symmetric_part_doubled(const csr::Matrix& a,
                                   const std::optional<UntypedArray>& mirrored) {
  return mirrored ? csr::combined(csr::Op::add, a, {a.data}, {*mirrored}) : a;
}

}  // namespace

/// The level in hand.
struct Multigrid::Descent {
  const Finest& finest;
  bool is_first;
  bool weighs;  ///< Otherwise the smoothers keep their weights.
  std::optional<NearNullSpace> near_null{};
  std::size_t depth = 0;
  csr::Matrix a = finest.a;
  std::optional<UntypedArray> mirrored{};
  Sizes sizes = Sizes();
  double radius = 0;
  Figures figures{};
  Stopwatch stopwatch{};

  const SlicedRows* sliced() const {
    return depth == 0 && finest.sliced ? &*finest.sliced : nullptr;
  }

  /// Adds the time since the last call to a stage.
  void charge(double Figures::*stage) {
    Stream::current(a.device()).synchronize();
    figures.*stage += std::exchange(stopwatch, {}).elapsed_ms();
  }
};

Multigrid::Multigrid(const Recipe& recipe, const Finest& finest,
                     std::optional<NearNullSpace> near_null)
    : recipe_(recipe) {
  Descent descent{finest, true, true, std::move(near_null)};
  descend(descent);
}

void Multigrid::update(const Finest& finest, bool estimates_again) {
  Descent descent{finest, false, estimates_again};
  descend(descent);
}

void Multigrid::descend(Descent& descent) {
  figures_.clear();
  for (bool goes_on = true; goes_on; ++descent.depth) {
    const Phase phase("multigrid level");
    descent.figures = {.rows = descent.a.rows(), .entries = descent.a.nnz()};
    if (descent.is_first) add_level(descent);
    fill_level(descent);
    descent.charge(&Figures::smoother_ms);
    goes_on = descent.is_first ? !levels_.back().inverse : descent.depth < transfers_.size();
    if (goes_on && !recipe_.is_symmetric) descent.mirrored = mirrored_values(descent.a);
    if (goes_on && descent.is_first) {
      goes_on = add_transfer(descent);
      descent.charge(&Figures::aggregation_ms);
    }
    if (goes_on) coarsen(descent);
    figures_.push_back(descent.figures);
  }
}

// Only the constant survives narrow values.
Format Multigrid::format_for(const Descent& descent) const {
  return {recipe_.precision, recipe_.precision.bytes == 4 && !descent.near_null &&
                                 descent.a.nnz() >= least_entries_to_narrow};
}

void Multigrid::add_level(const Descent& descent) {
  const csr::Matrix& a = descent.a;
  const auto vector = [&] { return allocate(recipe_.precision, a.rows(), a.device()); };
  // A second relaxation pays where it is cheap, and without symmetry its polynomial may grow.
  const bool is_cheap = 5 * a.nnz() < descent.finest.a.nnz() || a.nnz() < least_entries_to_narrow;
  const int degree = recipe_.degree.value_or(is_cheap && recipe_.is_symmetric ? 2 : 1);
  levels_.push_back({lay_out_system(a, format_for(descent), descent.sliced()), vector(), vector(),
                     vector(), vector(), empty<double>(degree, a.device())});
  if (a.rows() <= recipe_.coarsest_rows) {
    levels_.back().inverse = empty<double>({a.rows(), a.rows()}, a.device());
  }
}

void Multigrid::fill_level(Descent& descent) {
  Level& level = levels_[descent.depth];
  const bool is_chebyshev = recipe_.smoother == linalg::Smoother::chebyshev;
  fill_system(level.a, descent.a, descent.sliced(), descent.finest.scale(),
              is_chebyshev ? half_l1 : 1, level.m);
  if (descent.depth == 0) descent.sizes = {level.m, descent.finest.scale()};
  if (level.inverse) {
    invert_densely(descent.a, descent.sizes, descent.finest.tolerance, *level.inverse);
  }
  if (!descent.weighs) {
    descent.radius = level.radius;
    return;
  }
  if (!is_chebyshev || level.inverse) {
    descent.radius = 1;
    return level.weights.assign(1);
  }
  // A polynomial of higher degree grows fast just past an estimate.
  const bool estimates =
      recipe_.estimates_radius && recipe_.is_symmetric && level.weights.size() <= 2;
  descent.radius = estimates ? estimate_radius(level) : safe_radius;
  level.radius = descent.radius;
  const auto degree = static_cast<int>(level.weights.size());
  level.weights.assign(asarray(chebyshev_weights(descent.radius, degree), Device::cpu()));
}

bool Multigrid::add_transfer(Descent& descent) {
  auto& near_null = descent.near_null;
  const csr::Matrix graph = node_matrix(symmetric_part_doubled(descent.a, descent.mirrored),
                                        near_null ? near_null->block : 1);
  // Several vectors need larger aggregates, or the coarse matrix would outgrow this one.
  const bool has_several = near_null && near_null->vectors.shape(1) > 1;
  const bool is_decoupled = descent.depth == 0 && descent.finest.is_decoupled;
  const Links links = find_links(graph, (has_several    ? 0.3
                                         : is_decoupled ? 0.6
                                                        : 1) *
                                            recipe_.strength);
  const Aggregates aggregates = aggregate(graph, links);
  const int64_t coarse_rows = aggregates.count * (near_null ? near_null->vectors.shape(1) : 1);
  if (coarse_rows == 0 ||
      static_cast<double>(coarse_rows) > least_coarsening * static_cast<double>(descent.a.rows())) {
    return false;
  }
  if (near_null) {
    const Tentative fit = fit_vectors(descent.a, aggregates, near_null->block, near_null->vectors);
    transfers_.emplace_back(fit.t, recipe_.smooths_prolongators);
    near_null = {fit.coarse_vectors, static_cast<int>(fit.coarse_vectors.shape(1))};
  } else {
    transfers_.emplace_back(
        Prolongation{aggregates,
                     recipe_.smooths_prolongators ? std::optional(links.of_entries) : std::nullopt},
        format_for(descent).is_narrow);
  }
  return true;
}

void Multigrid::coarsen(Descent& descent) {
  Level& level = levels_[descent.depth];
  Transfer& transfer = transfers_[descent.depth];
  const Transfer::Operators operators = transfer.operators(
      {descent.a, descent.mirrored, level.m, descent.finest.scale(), descent.radius});
  descent.mirrored.reset();
  descent.charge(&Figures::prolongator_ms);
  const std::optional<csr::Matrix> coarse = transfer.galerkin_product(descent.a, operators);
  // The next P is not smoothed, and so needs no mirrored values.
  if (!coarse) return coarsen(descent);
  descent.a = *coarse;
  descent.sizes =
      settle_coarse_rows(descent.a, operators.r, transfer.has_vectors(), descent.sizes,
                         descent.finest.tolerance, descent.finest.rows.couples_negative);
  descent.charge(&Figures::galerkin_ms);
  if (descent.is_first) {
    const Format format{recipe_.precision, transfer.is_rounded()};
    level.p = lay_out_weights(operators.p, format);
    level.r = lay_out_weights(operators.r, format);
  }
  fill_weights(level.p, operators.p);
  fill_weights(level.r, operators.r);
  descent.charge(&Figures::prolongator_ms);
}

linalg::Hierarchy Multigrid::describe() const {
  linalg::Hierarchy hierarchy{.levels = figures_,
                              .ends_densely = levels_.back().inverse.has_value()};
  for (const Transfer& transfer : transfers_) hierarchy.plan_bytes += transfer.plan_bytes();
  return hierarchy;
}

std::vector<std::size_t> Multigrid::update_blocks() const {
  std::vector<std::size_t> most(5);
  for (std::size_t depth = 0; depth < transfers_.size(); ++depth) {
    const std::size_t of_a = sizeof(double) * figures_[depth].entries;
    const std::size_t of_p = sizeof(double) * levels_[depth].p.entries;
    const std::size_t of_coarse = sizeof(double) * figures_[depth + 1].entries;
    const std::size_t of_a_p = sizeof(double) * transfers_[depth].inner_entries();
    // Without symmetry, A's mirror image and a second P come and go before the products.
    const bool is_mirrored = !recipe_.is_symmetric;
    const std::vector<std::size_t> own{std::max(of_a_p, is_mirrored ? of_a : 0), of_p, of_p,
                                       std::max(of_coarse, is_mirrored ? of_p : 0),
                                       depth > 0 ? of_a : 0};
    const auto total = [](const auto& sizes) {
      return std::accumulate(sizes.begin(), sizes.end(), 0UL);
    };
    if (total(own) > total(most)) most = own;
  }
  return most;
}

}  // namespace cusk::detail::amg
