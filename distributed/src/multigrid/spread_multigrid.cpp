#include "multigrid/spread_multigrid.hpp"

#include <cusk/internal/trace.hpp>

#include "amg/smoother.hpp"

namespace cusk::detail::spread {
namespace {

using Figures = linalg::Hierarchy::Level;

struct Counts {
  int64_t rows, entries, ranks;
  friend Counts operator+(Counts a, Counts b) {
    return {a.rows + b.rows, a.entries + b.entries, a.ranks + b.ranks};
  }
};

struct Traffic {
  int64_t messages = 0, items = 0;
  friend Traffic operator+(Traffic a, Traffic b) {
    return {std::max(a.messages, b.messages), std::max(a.items, b.items)};
  }

  void add(const Route& route, int64_t times) {
    messages += times * std::ssize(route.legs);
    items += times * route.items_out();
  }
  void add_both_ways(const Route& route) {
    add(route, 1);
    add(route.reversed(), 1);
  }
};

// Below about so many rows, a level's exchanges take longer than one device's passes over all of
// it.
int64_t most_rows_to_gather(const amg::Recipe& recipe, Device device) {
  return std::max(recipe.gather_rows.value_or(device.is_cuda() ? 100'000 : 20'000),
                  recipe.coarsest_rows);
}

}  // namespace

/// The level in hand.
struct SpreadMultigrid::Descent {
  const amg::Finest& finest;
  bool is_first;
  bool weighs;  ///< Otherwise the smoothers keep their weights.
  LocalRows a;
  std::optional<amg::NearNullSpace> near_null{};
  std::size_t depth = 0;
  amg::Sizes sizes = amg::Sizes();
};

SpreadMultigrid::SpreadMultigrid(const amg::Recipe& recipe, const amg::Finest& finest,
                                 const Halo& halo, std::optional<amg::NearNullSpace> near_null)
    : recipe_(recipe), finest_halo_(halo), among_{halo.ranks()}, clock_(finest.a.device()) {
  Descent descent{finest, true, true, LocalRows{finest.a, halo.numbering()}, std::move(near_null)};
  descend(descent);
}

void SpreadMultigrid::update(const amg::Finest& finest, bool estimates_again) {
  Descent descent{finest, false, estimates_again, LocalRows{finest.a, finest_halo_.numbering()}};
  descend(descent);
}

void SpreadMultigrid::descend(Descent& descent) {
  figures_.clear();
  clock_ = amg::StageClock(descent.finest.a.device());
  for (bool goes_on = true; goes_on; ++descent.depth) {
    const Phase phase("multigrid level");
    const csr::Matrix& own = descent.a.entries;
    const Counts all = among_.allreduce(Counts{own.rows(), own.nnz(), own.rows() > 0 ? 1 : 0});
    if (descent.depth > 0 && all.rows <= most_rows_to_gather(recipe_, own.device())) {
      gather(descent);
      break;
    }
    figures_.push_back({.rows = all.rows, .entries = all.entries, .ranks = all.ranks});
    fill_level(descent);
    clock_.charge(descent.depth, &Figures::smoother_ms);
    goes_on = (descent.is_first || descent.depth < transfers_.size()) && coarsen(descent);
  }
  count_traffic();
}

void SpreadMultigrid::fill_level(Descent& descent) {
  const csr::Matrix& a = descent.a.entries;
  const amg::Finest& finest = descent.finest;
  if (descent.is_first) {
    const Halo halo =
        descent.depth == 0 ? finest_halo_ : Halo(finest_halo_.ranks(), descent.a.columns);
    levels_.push_back(SpreadLevel{amg::Level(), halo, halo.buffers(recipe_.precision),
                                  find_border(a, 0, a.rows())});
  }
  SpreadLevel& level = levels_[descent.depth];
  const csr::Matrix block = own_block(a, level.border, a.rows());
  const amg::SlicedRows* sliced = descent.depth == 0 && finest.sliced ? &*finest.sliced : nullptr;
  if (descent.is_first) {
    const int64_t entries = figures_.back().entries;
    level.own = amg::new_level(
        amg::lay_out_system(block, recipe_.format_for(entries, descent.near_null.has_value()),
                            sliced),
        recipe_.precision, recipe_.degree_for(entries, figures_.front().entries), a.device());
  }
  level.ghost_entries = ghost_entries(a, level.border, a.rows());
  csr::scale_in_place(csr::Op::multiply, level.ghost_entries.entries,
                      csr::scalar_on(a.device(), finest.scale()));
  const Array<double> outside = strip_norms(level.ghost_entries, a.rows());
  amg::fill_system(level.own.a, block, sliced, finest.scale(), amg::l1_share_for(recipe_),
                   level.own.m, outside.data());
  if (descent.depth == 0) descent.sizes = {level.own.m, finest.scale()};
  if (!descent.weighs) return;
  amg::weigh_relaxations(level.own, recipe_, among_,
                         [&](const amg::Pass& pass) { level.run(pass); });
}

bool SpreadMultigrid::coarsen(Descent& descent) {
  SpreadLevel& level = levels_[descent.depth];
  const csr::Matrix a = descent.a.entries;
  const amg::Finest& finest = descent.finest;
  const auto mirrored =
      recipe_.is_symmetric ? std::nullopt : std::optional(mirrored_values(a, level.halo));
  if (descent.is_first) {
    const SpreadTransfer::Coarsening how{
        recipe_, amg::symmetric_part_doubled(a, mirrored),
        recipe_.thresholds_for(
            {.entries = figures_.back().entries,
             .vectors = descent.near_null ? descent.near_null->vectors.shape(1) : 1,
             .is_finest = descent.depth == 0,
             .is_decoupled = finest.is_decoupled}),
        recipe_.format_for(figures_.back().entries, false).is_narrow};
    auto planned = SpreadTransfer::plan(a, level, how, descent.near_null);
    clock_.charge(descent.depth, &Figures::aggregation_ms);
    if (!planned) return false;
    transfers_.push_back(*std::move(planned));
  }
  SpreadTransfer& transfer = transfers_[descent.depth];
  // A second round, if there is one, is with a P that is not smoothed.
  for (;;) {
    const amg::Transfer::Operators operators =
        transfer.operators({a, mirrored, level.own.m, finest.scale(), level.own.radius});
    clock_.charge(descent.depth, &Figures::prolongator_ms);
    const std::optional<LocalRows> coarse = transfer.galerkin_product(a, level.halo, operators);
    if (!coarse) continue;
    descent.a = *coarse;
    descent.sizes = transfer.coarse_sizes(operators.r, descent.sizes);
    amg::settle_coarse_rows(coarse->entries, descent.sizes, finest.null_pivots,
                            finest.rows.couples_negative);
    clock_.charge(descent.depth, &Figures::galerkin_ms);
    transfer.pack(operators, descent.is_first, level.own);
    clock_.charge(descent.depth, &Figures::prolongator_ms);
    return true;
  }
}

void SpreadMultigrid::gather(Descent& descent) {
  if (!gathered_) gathered_.emplace(finest_halo_.ranks(), descent.a, recipe_.precision);
  gathered_->take(recipe_,
                  {.a = descent.a.entries,
                   .sliced = std::nullopt,
                   .rows = descent.finest.rows,
                   .null_pivots = descent.finest.null_pivots,
                   .is_decoupled = descent.finest.is_decoupled,
                   .sizes = descent.sizes,
                   .finest_entries = figures_.front().entries},
                  std::move(descent.near_null), descent.weighs);
  const std::vector<Figures>& below = gathered_->description().levels;
  figures_.insert(figures_.end(), below.begin(), below.end());
}

void SpreadMultigrid::count_traffic() {
  for (std::size_t depth = 0; depth < levels_.size() + (gathered_ ? 1 : 0); ++depth) {
    Traffic own;
    if (depth == levels_.size()) {
      own.add_both_ways(gathered_->route());
    } else {
      const bool has_residual = depth < transfers_.size();
      own.add(levels_[depth].halo.route(),
              2 * levels_[depth].own.weights.size() - (has_residual ? 0 : 1));
      if (has_residual) own.add_both_ways(transfers_[depth].route());
    }
    const Traffic most = among_.allreduce(own);
    figures_[depth].messages = most.messages;
    figures_[depth].bytes = most.items * recipe_.precision.bytes;
  }
}

linalg::Hierarchy SpreadMultigrid::describe() const {
  linalg::Hierarchy hierarchy = gathered_ ? gathered_->description() : linalg::Hierarchy{};
  hierarchy.levels = figures_;
  clock_.add_times_to(hierarchy.levels);
  for (const SpreadTransfer& transfer : transfers_) hierarchy.plan_bytes += transfer.plan_bytes();
  return hierarchy;
}

}  // namespace cusk::detail::spread
