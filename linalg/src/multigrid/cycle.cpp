#include <utility>
#include <vector>

#include <cusk/core/creation.hpp>

#include "base/scalars.hpp"
#include "base/vector_kernels.hpp"
#include "multigrid/gathered.hpp"
#include "multigrid/level.hpp"
#include "multigrid/storage/passes.hpp"
#include "multigrid/storage/transposed.hpp"

namespace cusk::detail::amg {
namespace {

// A V-cycle from the finest level's first relaxation on. In one process its passes are collected
// first, so that small ones can share a launch.
class VCycle {
 public:
  // The last pass writes its result times `factor` into z. Without a z, it stays in the finest
  // level.
  static void run(std::span<const Level> levels, const UntypedArray* z, const double* factor,
                  const Array<double>* dots = nullptr) {
    VCycle cycle;
    cycle.visit(levels, z, factor);
    if (dots != nullptr) cycle.passes_.back().dots = dots;
    if (!cycle.passes_.empty()) run_passes(cycle.passes_);
  }

  // Each relaxation swaps a level's two vectors, and there is an odd number after the first.
  static const UntypedArray& result_of(const Level& level) {
    return level.inverse || level.gathered ? level.x : level.other;
  }

 private:
  void add(const Level& level, const Pass& pass) {
    if (level.off_diagonal) return level.run(pass);
    passes_.push_back(pass);
  }

  void visit(std::span<const Level> levels, const UntypedArray* z, const double* factor) {
    const Level& level = levels.front();
    if (level.gathered) return level.gathered->solve(level.b, level.x);
    if (level.inverse) {
      return add(level, {.action = Action::solve,
                         .matrix = nullptr,
                         .x = &level.b,
                         .out = z != nullptr ? z : &level.x,
                         .factor = factor,
                         .dense = &*level.inverse});
    }
    const UntypedArray* x = &level.x;
    const UntypedArray* other = &level.other;
    const auto relax = [&](int step, const UntypedArray* out = nullptr,
                           const double* times = nullptr) {
      add(level, {level.third ? Action::stage : Action::relax, &level.a, x,
                  out != nullptr ? out : other, &level.b, &level.m, level.weight(step), times});
      std::swap(x, other);
    };
    const int last = level.degree() - 1;
    for (int step = 1; step < last; ++step) relax(step);
    if (level.relaxes_once) return relax(last, z, factor);
    if (last > 0) relax(last);
    if (levels.size() > 1) {
      const Level& coarse = levels[1];
      const UntypedArray* m = last > 0 ? &level.m : nullptr;
      add(level, {Action::residual, &level.a, x, other, &level.b, m, level.weights.data()});
      add(level, {Action::descend, &level.r, other, &coarse.x, &coarse.b, &coarse.m,
                  coarse.weights.data()});
      visit(levels.subspan(1), nullptr, nullptr);
      add(level, {Action::correct, &level.p, &result_of(coarse), x});
    }
    if (level.third) return add_stages(level, z, factor);
    for (int step = last; step > 0; --step) relax(step);
    relax(0, z, factor);
  }

  // From the level's `other`, and back to it.
  void add_stages(const Level& level, const UntypedArray* z, const double* factor) {
    const UntypedArray* x = &level.other;
    for (int step = 0; step < level.degree(); ++step) {
      const bool is_last = step + 1 == level.degree();
      const UntypedArray* between = step % 2 == 0 ? &level.x : &level.third.value();
      const UntypedArray* out = !is_last ? between : z != nullptr ? z : &level.other;
      add(level, {Action::stage, &level.a, x, out, &level.b, &level.m, level.weight(step),
                  is_last ? factor : nullptr, nullptr, &level.other});
      x = out;
    }
  }

  std::vector<Pass> passes_;
};

}  // namespace

Level new_level(PackedRows a, DType vector_type, int degree, Device device) {
  const auto vector = [&, rows = a.rows] { return allocate(vector_type, rows, device); };
  return {std::move(a), vector(),
          vector(),     vector(),
          vector(),     zeros<double>({degree, is_complex_type(vector_type) ? 2 : 1}, device)};
}

void run_cycle(std::span<const Level> levels, const UntypedArray& r, const UntypedArray& z,
               const Array<double>& scales) {
  const Level& finest = levels.front();
  enter_cycle(r, scales.data(), finest.b, finest.m, finest.weights.data(), finest.x);
  VCycle::run(levels, &z, scales.data() + 1);
}

std::optional<FloatCycle> open_cycle(std::span<const Level> levels, const Array<double>& factor) {
  const Level& finest = levels.front();
  if (finest.m.dtype != dtype_of<float>() || finest.off_diagonal) return std::nullopt;
  const auto dots = empty<double>(finest.inverse ? 0 : count_of_dots(finest.a), factor.device());
  return FloatCycle{.weight = finest.weights,
                    .factor = factor,
                    .m = Array<float>(finest.m),
                    .b = Array<float>(finest.b),
                    .x = Array<float>(finest.x),
                    .z = Array<float>(VCycle::result_of(finest)),
                    .dots = dots,
                    .run = [levels, dots] {
                      VCycle::run(levels, nullptr, nullptr, dots.size() > 0 ? &dots : nullptr);
                    }};
}

// The relaxations after a correction repeat those before it in reverse, so the weights stay.
std::vector<Level> transposed_levels(std::span<const Level> levels) {
  std::vector<Level> turned(levels.begin(), levels.end());
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    const Level& level = levels[depth];
    turned[depth].a = transposed_rows(level.a, level.a.rows);
    if (is_complex_type(level.m.dtype)) {
      const Vector ones = Vector(level.m).empty_like();
      ones.fill(1);
      multiply_conjugates(level.m, ones, ones);
      turned[depth].m = ones;
      const Array<double> weights = turned[depth].weights = level.weights.copy();
      std::vector<double> parts = weights.to_vector();
      for (std::size_t n = 1; n < parts.size(); n += 2) parts[n] = -parts[n];
      weights.assign(asarray(parts, Device::cpu()).reshape(weights.shape()));
    }
    if (level.inverse) turned[depth].inverse = level.inverse->transpose().copy();
    if (depth + 1 == levels.size()) break;
    turned[depth].p = transposed_rows(level.r, level.a.rows);
    turned[depth].r = transposed_rows(level.p, level.r.rows);
  }
  return turned;
}

}  // namespace cusk::detail::amg
