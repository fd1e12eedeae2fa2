#include <utility>
#include <vector>

#include <cusk/core/creation.hpp>

#include "amg/level.hpp"
#include "amg/passes.hpp"

namespace cusk::detail::amg {
namespace {

// Lists the passes from a level's first relaxation on, and returns where they leave its solution.
const UntypedArray* list_passes(std::span<const Level> levels, std::vector<Pass>& passes) {
  const Level& level = levels.front();
  if (level.inverse) {
    passes.push_back({.action = Action::solve,
                      .matrix = nullptr,
                      .x = &level.b,
                      .out = &level.x,
                      .dense = &*level.inverse});
    return &level.x;
  }
  const UntypedArray* x = &level.x;
  const UntypedArray* other = &level.other;
  const auto relax = [&](std::int64_t step) {
    passes.push_back(
        {Action::relax, &level.a, x, other, &level.b, &level.m, level.weights.data() + step});
    std::swap(x, other);
  };
  for (std::int64_t step = 1; step < level.weights.size(); ++step) relax(step);
  if (levels.size() > 1) {
    const Level& coarse = levels[1];
    const UntypedArray* m = level.weights.size() > 1 ? &level.m : nullptr;
    passes.push_back({Action::residual, &level.a, x, other, &level.b, m, level.weights.data()});
    passes.push_back(
        {Action::descend, &level.r, other, &coarse.x, &coarse.b, &coarse.m, coarse.weights.data()});
    const UntypedArray* correction = list_passes(levels.subspan(1), passes);
    passes.push_back({Action::correct, &level.p, correction, x});
  }
  for (std::int64_t step = level.weights.size() - 1; step >= 0; --step) relax(step);
  return x;
}

}  // namespace

Level new_level(PackedRows a, DType precision, int degree, Device device) {
  const auto vector = [&, rows = a.rows] { return allocate(precision, rows, device); };
  return {std::move(a),
          vector(),
          vector(),
          vector(),
          vector(),
          empty<double>(degree, device),
          empty<double>(1, device)};
}

void run_cycle(std::span<const Level> levels, const UntypedArray& r, const UntypedArray& z,
               const Array<double>& factors) {
  const Level& finest = levels.front();
  enter_cycle(r, factors.data(), finest.b, finest.m, finest.weights.data(), finest.x);
  std::vector<Pass> passes;
  list_passes(levels, passes);
  passes.back().out = &z;
  passes.back().factor = factors.data() + 1;
  run_passes(passes);
}

std::optional<FloatCycle> open_cycle(std::span<const Level> levels, const Array<double>& factor) {
  const Level& finest = levels.front();
  if (finest.m.dtype != dtype_of<float>()) return std::nullopt;
  std::vector<Pass> passes;
  const UntypedArray* z = list_passes(levels, passes);
  return FloatCycle{.weight = finest.weights,
                    .factor = factor,
                    .m = Array<float>(finest.m),
                    .b = Array<float>(finest.b),
                    .x = Array<float>(finest.x),
                    .z = Array<float>(*z),
                    .run = [levels] {
                      // A pass holds addresses that must be noted by the recording under way.
                      std::vector<Pass> anew;
                      list_passes(levels, anew);
                      run_passes(anew);
                    }};
}

}  // namespace cusk::detail::amg
