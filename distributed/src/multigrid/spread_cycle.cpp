// The passes of amg/cycle.cpp, each with its exchange.

#include "multigrid/spread_multigrid.hpp"

namespace cusk::detail::spread {

using amg::Action;

const UntypedArray* SpreadMultigrid::cycle_from(std::size_t depth, Result result) const {
  if (depth == levels_.size()) {
    gathered_.value().solve();
    return &gathered_->entry().x;
  }
  const SpreadLevel& level = levels_[depth];
  const amg::Level& own = level.own;
  const UntypedArray* x = &own.x;
  const UntypedArray* other = &own.other;
  const auto relax = [&](int64_t step, Result into) {
    level.run({Action::relax, &own.a, x, into.z != nullptr ? into.z : other, &own.b, &own.m,
               own.weights.data() + step, into.factor});
    std::swap(x, other);
  };
  for (int64_t step = 1; step < own.weights.size(); ++step) relax(step, {});
  if (depth < transfers_.size()) {
    const SpreadTransfer& transfer = transfers_[depth];
    const amg::Level& coarse =
        depth + 1 < levels_.size() ? levels_[depth + 1].own : gathered_.value().entry();
    level.run({Action::residual, &own.a, x, other, &own.b, &own.m});
    transfer.descend(
        {Action::descend, &own.r, other, &coarse.x, &coarse.b, &coarse.m, coarse.weights.data()});
    transfer.correct({Action::correct, &own.p, cycle_from(depth + 1, {}), x});
  }
  for (int64_t step = own.weights.size() - 1; step > 0; --step) relax(step, {});
  relax(0, result);
  return x;
}

void SpreadMultigrid::cycle(const UntypedArray& r, const UntypedArray& z,
                            const Array<double>& factors) const {
  const amg::Level& finest = levels_.front().own;
  amg::enter_cycle(r, factors.data(), finest.b, finest.m, finest.weights.data(), finest.x);
  cycle_from(0, {&z, factors.data() + 1});
}

}  // namespace cusk::detail::spread
