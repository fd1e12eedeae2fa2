#include "multigrid/levels.hpp"

#include <algorithm>
#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/internal/trace.hpp>

#include "multigrid/gathered.hpp"
#include "multigrid/smoother/polynomial.hpp"
#include "multigrid/smoother/weights.hpp"
#include "multigrid/source/waves.hpp"
#include "operator/transposed_values.hpp"

namespace cusk::detail::amg {
namespace {

using Figures = linalg::Hierarchy::Level;

// The pool can join freed blocks only once the device has got that far, and until then it grows.
void let_pool_catch_up(Device device, int64_t entries) {
  if (entries >= 1'000'000) Stream::current(device).synchronize();
}

struct Counts {
  int64_t rows, entries, ranks;
  friend Counts operator+(Counts a, Counts b) {
    return {a.rows + b.rows, a.entries + b.entries, a.ranks + b.ranks};
  }
};

// A rank's messages on one level. operator+ takes the maximum, so allreduce finds the busiest rank.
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

const Halo* halo_of_a(const Level& level) {
  return level.off_diagonal ? &level.off_diagonal->halo_of_a() : nullptr;
}

}  // namespace

/// Where a set-up or an update has got to.
struct Levels::Walk {
  const Finest& finest;
  bool is_first;
  bool weighs;  ///< Otherwise the smoothers keep their weights.
  std::size_t depth = 0;
  LevelMatrix fine{.a = finest.a,
                   .imaginary = finest.imaginary,
                   .depth = finest.depth,
                   .is_decoupled = finest.is_decoupled,
                   .scale = finest.scale()};
  int block = finest.block;
  Numbering columns{};  ///< Of a coarse level, across ranks.
  std::optional<NearNullSpace> coarse_near_null{};
  Sizes sizes = Sizes();

  const SlicedRows* sliced() const {
    return depth == 0 && finest.sliced ? &*finest.sliced : nullptr;
  }
};

Levels::Levels(const Recipe& recipe, std::shared_ptr<const Coarsening> coarsening,
               const Finest& finest, std::optional<NearNullSpace> near_null)
    : recipe_(recipe), coarsening_(std::move(coarsening)), clock_(finest.a.device()) {
  Walk walk{finest, true, true};
  walk.fine.near_null = std::move(near_null);
  descend(walk);
}

void Levels::update(const Finest& finest, bool estimates_again) {
  Walk walk{finest, false, estimates_again};
  descend(walk);
}

void Levels::descend(Walk& walk) {
  const Device device = walk.finest.a.device();
  const Space space = space_of(walk.finest.halo);
  figures_.clear();
  clock_ = StageClock(device);
  for (bool goes_on = true; goes_on; ++walk.depth) {
    const Phase phase("multigrid level");
    const csr::Matrix& a = walk.fine.a;
    const int64_t own_entries = a.nnz();
    const Counts all = space.allreduce(Counts{a.rows(), own_entries, a.rows() > 0 ? 1 : 0});
    if (space.is_distributed() && walk.depth > 0 &&
        all.rows <= recipe_.most_rows_to_gather(device)) {
      gather(walk);
      break;
    }
    figures_.push_back({.rows = all.rows, .entries = all.entries, .ranks = all.ranks});
    walk.fine.whole_entries = all.entries;
    fill_level(walk);
    clock_.charge(walk.depth, &Figures::smoother_ms);
    goes_on = walk.is_first ? !levels_.back().inverse && !levels_.back().relaxes_once
                            : walk.depth < steps_.size();
    if (goes_on && !recipe_.is_symmetric) {
      // Sized so that the product A P can reuse this block, since growing the pool idles the GPU.
      const int64_t room = walk.is_first ? 0 : steps_[walk.depth].product.inner_entries();
      walk.fine.transposed = transposed_values(a, halo_of_a(levels_[walk.depth]), room);
    }
    if (goes_on && walk.is_first) {
      goes_on = add_step(walk);
      clock_.charge(walk.depth, &Figures::aggregation_ms);
    }
    if (goes_on) coarsen(walk);
    let_pool_catch_up(device, own_entries);
  }
  // The smoothers' weights come last, to keep the device busy while the host records the solver.
  fit_smoothers(walk);
  if (space.is_distributed()) count_traffic(space);
}

void Levels::fit_smoothers(const Walk& walk) {
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    const Level& level = levels_[depth];
    if (level.relaxes_once || level.third) {
      fit_polynomial(level);
    } else if (walk.weighs && !level.gathered) {
      weigh_relaxations(level, recipe_);
    }
    clock_.charge(depth, &Figures::smoother_ms);
  }
}

void Levels::add_level(Walk& walk, const csr::Matrix& own_block) {
  const int64_t entries = walk.fine.whole_entries;
  const LevelMatrix& fine = walk.fine;
  const Device device = own_block.device();
  const bool is_dense = walk.finest.halo == nullptr && own_block.rows() <= recipe_.coarsest_rows;
  const bool ends_wave = recipe_.kind.is_wave && recipe_.kind.is_complex && !is_dense &&
                         is_coarsest_for_wave(fine.a, space_of(walk.finest.halo));
  const int degree =
      recipe_.degree_for(entries, std::max(figures_.front().entries, walk.finest.finest_entries));
  Format format = recipe_.format_for(entries, walk.block, walk.block);
  format.precision = recipe_.vector_type();
  Level& level = levels_.emplace_back(new_level(lay_out_system(own_block, format, walk.sliced()),
                                                format.precision,
                                                ends_wave ? polynomial_degree : degree, device));
  level.relaxes_once = ends_wave;
  if (recipe_.has_stages && !ends_wave && !is_dense) level.third = Vector(level.x).empty_like();
  if (is_dense) {
    const int64_t rows = own_block.rows() * (fine.imaginary ? 2 : 1);
    level.inverse = empty<double>({rows, rows}, device);
  }
}

void Levels::fill_level(Walk& walk) {
  const csr::Matrix& a = walk.fine.a;
  const double scale = walk.fine.scale;
  std::optional<OffDiagonalParts> added;
  if (const Halo* finest = walk.finest.halo; finest != nullptr && walk.is_first) {
    added.emplace(walk.depth == 0 ? *finest : Halo(finest->ranks(), walk.columns), a,
                  recipe_.vector_type());
  }
  std::optional<OffDiagonalParts>& others =
      walk.is_first ? added : levels_[walk.depth].off_diagonal;
  const csr::Matrix own_block = others ? others->split(a, scale) : a;
  const Array<double> outside = others ? others->row_norms() : Array<double>();
  if (walk.is_first) {
    add_level(walk, own_block);
    levels_.back().off_diagonal = std::move(added);
  }
  Level& level = levels_[walk.depth];
  const double* of_others = level.off_diagonal ? outside.data() : nullptr;
  const std::optional<UntypedArray>& imaginary = walk.fine.imaginary;
  if (imaginary) {
    const UntypedArray own = level.off_diagonal
                                 ? level.off_diagonal->split_imaginary({a, *imaginary}, scale)
                                 : *imaginary;
    walk.fine.m = fill_complex_system(level.a, own_block, own, scale, l1_share_for(recipe_),
                                      level.m, of_others)
                      .untyped();
  } else {
    fill_system(level.a, own_block, walk.sliced(), scale, l1_share_for(recipe_), level.m,
                of_others);
    walk.fine.m = level.m;
  }
  if (walk.depth == 0) walk.sizes = walk.finest.sizes.value_or(Sizes{walk.fine.m, scale});
  if (level.inverse) {
    invert_densely(a, imaginary, walk.sizes, walk.finest.null_pivots, *level.inverse);
  }
}

bool Levels::add_step(Walk& walk) {
  Level& level = levels_.back();
  std::optional<Transfer> transfer = coarsening_->coarsen(walk.fine, halo_of_a(level));
  if (!transfer) return false;
  if (level.off_diagonal) level.off_diagonal->plan_transfer(transfer->columns.value());
  walk.coarse_near_null = std::move(transfer->near_null);
  steps_.push_back({std::move(transfer->interpolation)});
  return true;
}

void Levels::coarsen(Walk& walk) {
  Level& level = levels_[walk.depth];
  std::optional<OffDiagonalParts>& others = level.off_diagonal;
  Interpolation& interpolation = *steps_[walk.depth].interpolation;
  LevelMatrix& fine = walk.fine;
  Interpolation::Operators operators = interpolation.operators(fine);
  if (std::exchange(fine.transposed, std::nullopt)) {
    let_pool_catch_up(fine.a.device(), fine.a.nnz());
  }
  clock_.charge(walk.depth, &Figures::prolongator_ms);
  // The memory peaks at a coarse level that is nearly as large as the finest.
  const bool may_draft = walk.depth == 0 || 5 * fine.whole_entries <= 3 * figures_.front().entries;
  const auto product_of = [&](const UntypedArray& values) {
    return steps_[walk.depth].product.compute(
        {fine.a, values}, interpolation, operators,
        {halo_of_a(level), others ? others->halo_of_p() : nullptr}, may_draft);
  };
  const std::optional<LocalRows> coarse = product_of(fine.a.data);
  // The simpler P is not smoothed, and so needs no transposed values.
  if (!coarse) return coarsen(walk);
  if (fine.imaginary) fine.imaginary = product_of(*fine.imaginary).value().entries.data;
  fine.a = coarse->entries;
  fine.near_null = std::move(walk.coarse_near_null);
  ++fine.depth;
  const auto [of_fine, of_coarse] = interpolation.blocks();
  walk.block = of_coarse;
  walk.columns = coarse->columns;
  walk.sizes = coarse_sizes(operators.r, interpolation.is_orthonormal(), walk.sizes);
  if (others) walk.sizes.of_rows = others->add_to_owners(walk.sizes.of_rows);
  settle_coarse_rows(fine.a, fine.imaginary, walk.sizes, walk.finest.null_pivots,
                     walk.finest.rows.couples_negative);
  clock_.charge(walk.depth, &Figures::galerkin_ms);
  if (others) operators = others->split(operators);
  if (walk.is_first) {
    Format format = recipe_.format_for(operators.p.nnz(), of_fine, of_coarse);
    format.is_narrow = interpolation.is_rounded();
    level.p = lay_out_weights(operators.p, format);
    std::swap(format.height, format.width);
    level.r = lay_out_weights(operators.r, format);
  }
  fill_weights(level.p, operators.p);
  fill_weights(level.r, operators.r);
  clock_.charge(walk.depth, &Figures::prolongator_ms);
}

void Levels::gather(Walk& walk) {
  const csr::Matrix& a = walk.fine.a;
  if (walk.is_first) {
    // The pass that descends to it also makes a first relaxation, which ones keep finite.
    Level& level =
        levels_.emplace_back(new_level({a.rows(), 0, {}}, recipe_.vector_type(), 1, a.device()));
    Vector(level.m).fill(1);
    level.weights.assign(1);
    level.gathered = std::make_shared<Gathered>(walk.finest.halo->ranks(),
                                                LocalRows{a, walk.columns}, recipe_, coarsening_);
  }
  Gathered& gathered = *levels_.back().gathered;
  gathered.set_up({.a = a,
                   .imaginary = walk.fine.imaginary,
                   .block = walk.block,
                   .sliced = std::nullopt,
                   .rows = walk.finest.rows,
                   .null_pivots = walk.finest.null_pivots,
                   .is_decoupled = walk.finest.is_decoupled,
                   .sizes = walk.sizes,
                   .finest_entries = figures_.front().entries,
                   .depth = walk.fine.depth},
                  std::move(walk.fine.near_null), walk.weighs);
  figures_.insert(figures_.end(), gathered.description().levels.begin(),
                  gathered.description().levels.end());
}

void Levels::count_traffic(const Space& space) {
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    const Level& level = levels_[depth];
    Traffic own;
    if (level.gathered) own.add_both_ways(level.gathered->route());
    if (level.off_diagonal) {
      const Halo* of_p = level.off_diagonal->halo_of_p();
      own.add(halo_of_a(level)->route(),
              (level.relaxes_once ? 1 : 2) * level.degree() - (of_p != nullptr ? 0 : 1));
      if (of_p != nullptr) own.add_both_ways(of_p->route());
    }
    const Traffic most = space.allreduce(own);
    figures_[depth].messages = most.messages;
    figures_[depth].bytes = most.items * recipe_.vector_type().bytes;
  }
}

linalg::Hierarchy Levels::describe() const {
  const Level& last = levels_.back();
  linalg::Hierarchy hierarchy = last.gathered
                                    ? last.gathered->description()
                                    : linalg::Hierarchy{.ends_densely = last.inverse.has_value()};
  hierarchy.levels = figures_;
  clock_.add_times_to(hierarchy.levels);
  for (const Step& step : steps_) {
    hierarchy.plan_bytes +=
        step.interpolation->plan_bytes() + sizeof(int32_t) * step.product.inner_entries();
  }
  return hierarchy;
}

}  // namespace cusk::detail::amg
