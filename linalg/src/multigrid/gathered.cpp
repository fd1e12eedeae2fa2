#include "multigrid/gathered.hpp"

#include <array>

namespace cusk::detail::amg {
namespace {

// Only the first rank knows its levels, and this sum hands them to the others.
struct LevelsOfFirst {
  std::array<linalg::Hierarchy::Level, 80> levels{};
  std::size_t count = 0;
  std::size_t plan_bytes = 0;
  bool ends_densely = false;

  friend LevelsOfFirst operator+(const LevelsOfFirst& a, const LevelsOfFirst& b) {
    return a.count > 0 ? a : b;
  }
};

Route route_to_first(const Ranks& ranks, int64_t own) {
  std::vector<int64_t> counts(ranks.size());
  counts.front() = own;
  return ranks.route_for(counts);
}

}  // namespace

Gathered::Gathered(SharedRanks ranks, const LocalRows& a, const Recipe& recipe,
                   std::shared_ptr<const Coarsening> coarsening)
    : ranks_(std::move(ranks)),
      recipe_(recipe),
      coarsening_(std::move(coarsening)),
      to_first_(route_to_first(*ranks_, a.entries.rows())),
      shipment_(ranks_, to_first_, a.entries, a.columns),
      b_(allocate(recipe.vector_type(), to_first_.items_in(), a.entries.device())),
      x_(allocate(recipe.vector_type(), b_.shape, a.entries.device())),
      ones_(ones<double>(2, a.entries.device())) {
  shipment_.place(b_.size(), {}, Numbering::without_ghosts(0, b_.size(), a.entries.device()));
}

void Gathered::set_up(Finest finest, std::optional<NearNullSpace> near_null, bool estimates_again) {
  const csr::Pattern& pattern = shipment_.pattern();
  const auto gathered = [&](const UntypedArray& values) {
    UntypedArray whole = allocate(dtype_of<double>(), pattern.nnz(), pattern.device());
    shipment_.deliver(values, whole);
    return whole;
  };
  finest.a = {pattern, gathered(finest.a.data)};
  if (finest.imaginary) finest.imaginary = gathered(*finest.imaginary);
  UntypedArray& sizes = finest.sizes.value().of_rows;
  sizes = ranks_->exchanged(to_first_, sizes);
  if (near_null) {
    near_null->vectors = Array<double>(ranks_->exchanged(to_first_, near_null->vectors.untyped()));
  }
  if (levels_) {
    levels_->update(finest, estimates_again);
  } else if (ranks_->rank() == 0) {
    levels_.emplace(recipe_, coarsening_, finest, std::move(near_null));
  }
  share_description();
}

void Gathered::share_description() {
  LevelsOfFirst own;
  if (levels_) {
    const linalg::Hierarchy all = levels_->describe();
    own = {{}, std::min(all.levels.size(), own.levels.size()), all.plan_bytes, all.ends_densely};
    std::copy_n(all.levels.begin(), own.count, own.levels.begin());
  }
  const LevelsOfFirst shared = Space{ranks_}.allreduce(own);
  description_ = {.levels = {shared.levels.begin(), shared.levels.begin() + shared.count},
                  .ends_densely = shared.ends_densely,
                  .plan_bytes = own.plan_bytes};
}

void Gathered::solve(const UntypedArray& b, const UntypedArray& x) const {
  ranks_->exchange(to_first_, b, b_, nullptr);
  if (levels_) run_cycle(levels_->levels(), b_, x_, ones_);
  ranks_->exchange(to_first_.reversed(), x_, x, nullptr);
}

}  // namespace cusk::detail::amg
