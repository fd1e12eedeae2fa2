#include "multigrid/gathered.hpp"

#include <array>

namespace cusk::detail::spread {
namespace {

// Only the first rank has one, so a sum tells the others.
struct Description {
  std::array<linalg::Hierarchy::Level, 80> levels{};
  std::size_t count = 0;
  std::size_t plan_bytes = 0;
  bool ends_densely = false;

  friend Description operator+(const Description& a, const Description& b) {
    return a.count > 0 ? a : b;
  }
};

UntypedArray all_ones(DType dtype, int64_t count, Device device) {
  return csr::converted_values(ones<double>(count, device).untyped(), dtype);
}

}  // namespace

Route route_to_first(const Communicator& ranks, int64_t own) {
  std::vector<int64_t> counts(ranks.size());
  counts.front() = own;
  return ranks.route_for(counts);
}

Gathered::Gathered(SharedRanks ranks, const LocalRows& a, DType precision)
    : ranks_(std::move(ranks)),
      to_first_(route_to_first(*ranks_, a.entries.rows())),
      shipment_(ranks_, to_first_, a.entries, a.columns) {
  const Device device = a.entries.device();
  const int64_t own = a.entries.rows();
  const int64_t all = to_first_.items_in();
  shipment_.place(all, {}, Numbering::without_ghosts(0, all, device));
  entry_.m = all_ones(precision, own, device);
  entry_.b = allocate(precision, own, device);
  entry_.x = allocate(precision, own, device);
  entry_.weights = ones_ = ones<double>(2, device);
  b_ = allocate(precision, all, device);
  x_ = allocate(precision, all, device);
}

void Gathered::take(const amg::Recipe& recipe, amg::Finest finest,
                    std::optional<amg::NearNullSpace> near_null, bool estimates_again) {
  const csr::Pattern& pattern = shipment_.pattern();
  const csr::Matrix whole{pattern, allocate(dtype_of<double>(), pattern.nnz(), pattern.device())};
  shipment_.deliver(finest.a.data, whole.data);
  finest.a = whole;
  UntypedArray& sizes = finest.sizes.value().of_rows;
  sizes = ranks_->exchanged(to_first_, sizes);
  if (near_null) {
    near_null->vectors = Array<double>(ranks_->exchanged(to_first_, near_null->vectors.untyped()));
  }
  if (levels_) {
    levels_->update(finest, estimates_again);
  } else if (ranks_->rank() == 0) {
    levels_.emplace(recipe, finest, std::move(near_null));
  }
  share_description();
}

void Gathered::share_description() {
  Description own;
  if (levels_) {
    const linalg::Hierarchy all = levels_->describe();
    own = {{}, std::min(all.levels.size(), own.levels.size()), all.plan_bytes, all.ends_densely};
    std::copy_n(all.levels.begin(), own.count, own.levels.begin());
  }
  const Description shared = Space{ranks_}.allreduce(own);
  description_ = {.levels = {shared.levels.begin(), shared.levels.begin() + shared.count},
                  .ends_densely = shared.ends_densely,
                  .plan_bytes = own.plan_bytes};
}

void Gathered::solve() const {
  ranks_->exchange(to_first_, entry_.b, b_);
  if (levels_) levels_->cycle(b_, x_, ones_);
  ranks_->exchange(to_first_.reversed(), x_, entry_.x);
}

}  // namespace cusk::detail::spread
