#include "amg/multigrid.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/internal/trace.hpp>

#include "amg/blocks.hpp"
#include "amg/smoother.hpp"

namespace cusk::detail::amg {

using Figures = linalg::Hierarchy::Level;

namespace {

// The pool can join freed blocks only once the device has got that far, and until then it grows.
void let_pool_catch_up(Device device, int64_t entries) {
  if (entries >= 1'000'000) Stream::current(device).synchronize();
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

  const SlicedRows* sliced() const {
    return depth == 0 && finest.sliced ? &*finest.sliced : nullptr;
  }
};

Multigrid::Multigrid(const Recipe& recipe, const Finest& finest,
                     std::optional<NearNullSpace> near_null)
    : recipe_(recipe), has_vectors_(near_null.has_value()), clock_(finest.a.device()) {
  Descent descent{finest, true, true, std::move(near_null)};
  descend(descent);
}

void Multigrid::update(const Finest& finest, bool estimates_again) {
  Descent descent{finest, false, estimates_again};
  descend(descent);
}

void Multigrid::descend(Descent& descent) {
  figures_.clear();
  clock_ = StageClock(descent.finest.a.device());
  for (bool goes_on = true; goes_on; ++descent.depth) {
    const Phase phase("multigrid level");
    figures_.push_back({.rows = descent.a.rows(), .entries = descent.a.nnz()});
    if (descent.is_first) add_level(descent);
    fill_level(descent);
    clock_.charge(descent.depth, &Figures::smoother_ms);
    goes_on = descent.is_first ? !levels_.back().inverse : descent.depth < transfers_.size();
    if (goes_on && !recipe_.is_symmetric) {
      // A P takes its place, and the GPU would idle while the pool made a larger one.
      const int64_t room = descent.is_first ? 0 : transfers_[descent.depth].inner_entries();
      descent.mirrored = mirrored_values(descent.a, room);
    }
    if (goes_on && descent.is_first) {
      goes_on = add_transfer(descent);
      clock_.charge(descent.depth, &Figures::aggregation_ms);
    }
    if (goes_on) coarsen(descent);
    let_pool_catch_up(descent.a.device(), figures_.back().entries);
  }
  // Last, so that the device has this to do while the host records the solver's loop.
  for (std::size_t depth = 0; descent.weighs && !has_vectors_ && depth < levels_.size(); ++depth) {
    weigh_relaxations(levels_[depth], recipe_);
    clock_.charge(depth, &Figures::smoother_ms);
  }
}

Format Multigrid::format_for(const Descent& descent) const {
  return recipe_.format_for(descent.a.nnz(), descent.near_null.has_value());
}

void Multigrid::add_level(const Descent& descent) {
  const csr::Matrix& a = descent.a;
  const Finest& finest = descent.finest;
  const int degree = recipe_.degree_for(a.nnz(), std::max(finest.a.nnz(), finest.finest_entries));
  levels_.push_back(new_level(lay_out_system(a, format_for(descent), descent.sliced()),
                              recipe_.precision, degree, a.device()));
  if (a.rows() <= recipe_.coarsest_rows) {
    levels_.back().inverse = empty<double>({a.rows(), a.rows()}, a.device());
  }
}

void Multigrid::fill_level(Descent& descent) {
  Level& level = levels_[descent.depth];
  const double scale = descent.finest.scale();
  fill_system(level.a, descent.a, descent.sliced(), scale, l1_share_for(recipe_), level.m);
  if (descent.depth == 0) descent.sizes = descent.finest.sizes.value_or(Sizes{level.m, scale});
  if (level.inverse) {
    invert_densely(descent.a, descent.sizes, descent.finest.null_pivots, *level.inverse);
  }
  // Their prolongator needs the radius.
  if (descent.weighs && has_vectors_) weigh_relaxations(level, recipe_);
}

bool Multigrid::add_transfer(Descent& descent) {
  auto& near_null = descent.near_null;
  const csr::Matrix graph = node_matrix(symmetric_part_doubled(descent.a, descent.mirrored),
                                        near_null ? near_null->block : 1);
  const int64_t vectors = near_null ? near_null->vectors.shape(1) : 1;
  const Thresholds thresholds =
      recipe_.thresholds_for({.entries = descent.a.nnz(),
                              .vectors = vectors,
                              .is_finest = descent.depth == 0 && !descent.finest.sizes,
                              .is_decoupled = descent.finest.is_decoupled});
  const Links links = find_links(graph, thresholds);
  const Aggregates aggregates = aggregate(graph, links);
  if (!coarsens_enough(descent.a.rows(), aggregates.count * vectors)) return false;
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
      {descent.a, descent.mirrored, level.m, descent.finest.scale(), level.radius});
  if (std::exchange(descent.mirrored, std::nullopt)) {
    let_pool_catch_up(descent.a.device(), descent.a.nnz());
  }
  clock_.charge(descent.depth, &Figures::prolongator_ms);
  const std::optional<csr::Matrix> coarse = transfer.galerkin_product(descent.a, operators);
  // The next P is not smoothed, and so needs no mirrored values.
  if (!coarse) return coarsen(descent);
  descent.a = *coarse;
  descent.sizes = coarse_sizes(operators.r, transfer.has_vectors(), descent.sizes);
  settle_coarse_rows(descent.a, descent.sizes, descent.finest.null_pivots,
                     descent.finest.rows.couples_negative);
  clock_.charge(descent.depth, &Figures::galerkin_ms);
  if (descent.is_first) {
    const Format format{recipe_.precision, transfer.is_rounded()};
    level.p = lay_out_weights(operators.p, format);
    level.r = lay_out_weights(operators.r, format);
  }
  fill_weights(level.p, operators.p);
  fill_weights(level.r, operators.r);
  clock_.charge(descent.depth, &Figures::prolongator_ms);
}

linalg::Hierarchy Multigrid::describe() const {
  linalg::Hierarchy hierarchy{.levels = figures_,
                              .ends_densely = levels_.back().inverse.has_value()};
  clock_.add_times_to(hierarchy.levels);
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
